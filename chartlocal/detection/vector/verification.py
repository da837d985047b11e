"""Checks that the rendering shows the shapes from which the data is read."""

from collections.abc import Sequence

import numpy as np

from chartlocal.datamodel.geometry import Array
from chartlocal.detection.vector.shapes import Shape, UnsupportedFigureError

MAX_SAMPLED_SHAPE_COUNT = 60
MAX_SAMPLED_POINT_COUNT = 8
MAX_COLOR_DIFFERENCE = 40
"""In one channel, between a shape's opaque color and a pixel that shows it."""
MIN_CONTRAST = 8
SAMPLE_RADIUS_PX = 3
MIN_VISIBLE_FRACTION = 0.6


def verify_rendering(shapes: Sequence[Shape], image: Array) -> None:
    """Raise UnsupportedFigureError if many of `shapes` are masked or in a hidden layer."""
    sample = shapes[:: 1 + len(shapes) // MAX_SAMPLED_SHAPE_COUNT]
    visible_count = sum(_is_visible(shape, image) for shape in sample)
    if visible_count < MIN_VISIBLE_FRACTION * len(sample):
        hidden_count = len(sample) - visible_count
        raise UnsupportedFigureError(f"{hidden_count} of {len(sample)} shapes are not visible")


def _is_visible(shape: Shape, image: Array) -> bool:
    """Whether the shape's color, or any edge, shows near one of its points."""
    points = shape.points[:: 1 + len(shape.points) // MAX_SAMPLED_POINT_COUNT]
    for x, y in np.rint([shape.center, *points]).astype(int).clip(SAMPLE_RADIUS_PX).tolist():
        window = image[
            y - SAMPLE_RADIUS_PX : y + SAMPLE_RADIUS_PX, x - SAMPLE_RADIUS_PX : x + SAMPLE_RADIUS_PX
        ]
        pixels = window.reshape(-1, 3).astype(int)
        if len(pixels) and (
            np.ptp(pixels, axis=0).max() > MIN_CONTRAST
            or abs(pixels[0] - shape.color).max() < MAX_COLOR_DIFFERENCE
            or 255 - pixels.min() > MAX_COLOR_DIFFERENCE
        ):
            return True
    return False
