"""Score an ensemble over resolutions and padding, as an alternative to temperature sampling.

Each view is decoded greedily. DATA has png/ and tables/, as `subset.py` writes them.
"""

from pathlib import Path
from statistics import fmean

import click
from PIL import ImageOps

import chartlocal
from chartlocal.evaluate.bootstrap import compute_paired_difference
from chartlocal.evaluate.display import format_difference, format_table
from chartlocal.evaluate.ground_truth import find_truths
from chartlocal.evaluate.score import compute_f1_scores
from chartlocal.inputs.images import read_image

MARGIN_FRACTION = 0.04


def write_padded_images(images: Path, directory: Path) -> Path:
    for path in images.rglob("*.png"):
        image, target = read_image(path), directory / path.relative_to(images)
        target.parent.mkdir(parents=True, exist_ok=True)
        ImageOps.expand(image, round(MARGIN_FRACTION * image.width), image.getpixel((2, 2))).save(
            target
        )
    return directory


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", "output_directory", default="chartlocal-views", type=Path, help="Keeps the samples."
)
def main(data: Path, output_directory: Path) -> None:
    images = data / "png"
    options = {
        "4096 patches": (images, {}),
        "2048 patches": (images, {"max_patches": 2048}),
        "6144 patches": (images, {"max_patches": 6144}),
        "4096 patches, padded": (write_padded_images(images, output_directory / "padded"), {}),
    }
    views = {
        name: chartlocal.extract(
            directory, k=1, measure=False, out=output_directory / f"view-{number}", **view_options
        )
        for number, (name, (directory, view_options)) in enumerate(options.items())
    }
    tables = {name: [result.table for result in results] for name, results in views.items()}
    tables["ensemble of these views"] = [
        chartlocal.ensemble([result.samples[0] for result in chart]).table
        if any(result.table.rows for result in chart)
        else chartlocal.Table()
        for chart in zip(*views.values(), strict=True)
    ]
    names = [result.name for result in views["4096 patches"]]
    truths = [truth.read_table() for truth in find_truths(names, data)]
    scores = {
        name: [compute_f1_scores(*pair)["rms_f1"] for pair in zip(values, truths, strict=True)]
        for name, values in tables.items()
    }
    baseline = scores["4096 patches"]
    rows = [
        (name, fmean(values), format_difference(compute_paired_difference(values, baseline)))
        for name, values in scores.items()
    ]
    print(format_table(["View", "RMS F1", "Difference (95% interval)"], rows))


if __name__ == "__main__":
    main()
