"""Time `chartlocal eval` on a synthetic benchmark of PlotQA-SE's size and form."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click


@click.command(help=__doc__)
@click.option("--charts", default=33_657)
def main(charts: int) -> None:
    rng, truths, answers = random.Random(0), [], []
    captions = dict.fromkeys(["title", "source", "x_title", "y_title"], "Exports by region")
    for number in range(charts):
        years = range(2000, 2000 + rng.randint(3, 12))
        names = [f"Region {rng.getrandbits(32):x}" for _ in range(rng.randint(1, 6))]
        expected = {name: {year: rng.uniform(1, 100) for year in years} for name in names}
        predicted = {
            n: {y: x * rng.gauss(1, 0.05) for y, x in v.items()} for n, v in expected.items()
        }
        truths.append({"images": f"{number}.png", "gts": captions | {"values": expected}})
        answer = json.dumps(captions | {"values": predicted})
        answers.append({"imagename": f"{number}.png", "answer": answer})
    with tempfile.TemporaryDirectory() as directory:
        truth, predictions = Path(directory, "truth.json"), Path(directory, "predictions.json")
        truth.write_text(json.dumps(truths))
        predictions.write_text(json.dumps(answers))
        started_at = time.perf_counter()
        command = [sys.executable, "-m", "chartlocal", "eval", predictions, "--truth", truth]
        subprocess.run(command, check=True)
        print(f"{charts} charts in {time.perf_counter() - started_at:.1f} s")


if __name__ == "__main__":
    main()
