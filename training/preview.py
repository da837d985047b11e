"""Draws a contact sheet of training examples: python -m training.preview SHEET.png [--targets]."""

import argparse

import cv2
import numpy as np
from matplotlib import colormaps

from training.examples import Example, make_example
from training.outputs import SAMPLE_GROUPS, STRIDE
from training.synthesis.sampling import seed_generators

OFFSET_COLUMNS = {"whisker": 3, "text": 7}
"""The column at which each group's (dx, dy) starts in a sample."""


def draw_targets(example: Example) -> np.ndarray:
    """Overlay ridges in red, text in green, masks in blue, keypoints and offsets."""
    planes = example.planes
    masks = np.where(planes[-1] > 1, 255, 60 * planes[-1]).astype(np.uint8)
    overlay = np.stack([planes[:3].max(0), planes[3], masks], -1)
    overlay = cv2.resize(overlay, example.image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    image = cv2.addWeighted(example.image, 0.6, overlay, 0.4, 0)

    def to_pixel(cell: np.ndarray) -> list[int]:
        return ((cell + 0.5) * STRIDE).astype(int).tolist()

    ends = np.cumsum([group.sample_count for group in SAMPLE_GROUPS.values()])
    blocks = dict(zip(SAMPLE_GROUPS, np.split(example.samples, ends[:-1]), strict=True))
    for name, column in OFFSET_COLUMNS.items():
        for row in blocks[name][:60]:
            anchor = row[:2] + row[column : column + 2]
            cv2.line(image, to_pixel(row[:2]), to_pixel(anchor), (255, 255, 0))
    for row in example.keypoints[example.keypoints[:, 2] >= 0]:
        color = 255 * np.array(colormaps["hsv"](row[2] / 12)[:3])
        cv2.circle(image, to_pixel(row[:2]), 2, color.tolist(), -1)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_path")
    parser.add_argument("--targets", action="store_true", help="overlay the targets")
    parser.add_argument("--kind", help="a key of CHART_KINDS, 'pie' or 'none'")
    parser.add_argument("--columns", type=int, default=4, help="the sheet's columns and rows")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seed_generators(arguments.seed)

    def make_tile() -> np.ndarray:
        example = make_example(kind=arguments.kind)
        image = draw_targets(example) if arguments.targets else example.image
        return cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT)

    indices = range(arguments.columns)
    sheet = np.vstack([np.hstack([make_tile() for _ in indices]) for _ in indices])
    cv2.imwrite(arguments.output_path, cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR))


if __name__ == "__main__":
    main()
