"""Copy a fixed subset of labelled sets, each with png/ and tables/, into OUT.

Each set is shuffled with a fixed seed, so disjoint index ranges share no chart.
"""

import random
import shutil
from pathlib import Path

import click


@click.command(help=__doc__)
@click.argument("sets", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", "output_directory", required=True, type=Path)
@click.option("--start", default=0)
@click.option("--count", default=20)
@click.option(
    "--third", type=click.Choice(["held", "rest"]), help="Every third by name, or the rest."
)
def main(
    sets: tuple[Path, ...], output_directory: Path, start: int, count: int, third: str | None
) -> None:
    for directory in sets:
        images = sorted((directory / "png").iterdir())
        if third:
            images = [
                path
                for number, path in enumerate(images, 1)
                if (number % 3 == 0) == (third == "held")
            ]
        else:
            random.Random(0).shuffle(images)
            images = images[start : start + count]
        for image in images:
            for path in (image, directory / "tables" / f"{image.stem}.csv"):
                target = output_directory / path.parent.name / directory.name
                target.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)
        if (metadata := directory / "metadata.json").exists():
            shutil.copy(metadata, output_directory / "tables" / directory.name)


if __name__ == "__main__":
    main()
