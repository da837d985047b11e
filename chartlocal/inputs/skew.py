"""Estimating the skew of a scan from its projection profiles."""

import math

import cv2
import numpy as np
from PIL import Image

from chartlocal.datamodel.geometry import Array
from chartlocal.inputs.components import estimate_background_color

MAX_SIDE_PX = 900
MAX_EDGE_POINT_COUNT = 12_000
MIN_EDGE_POINT_COUNT = 200
CANNY_THRESHOLDS = 40, 120
MAX_SKEW_DEGREES = 6
MIN_SKEW_DEGREES = 0.15
SEARCH_STEPS_DEGREES = 0.25, 0.025
MIN_SHARPNESS_GAIN = 1.08
"""Required of both profiles. A sloping data line sharpens only one of them."""


def estimate_skew(image: Image.Image) -> float:
    """Return the counter-clockwise rotation in degrees that straightens `image`, or 0."""
    grey = np.asarray(image.reduce(math.ceil(max(image.size) / MAX_SIDE_PX)).convert("L"))
    points = np.argwhere(cv2.Canny(grey, *CANNY_THRESHOLDS)[2:-2, 2:-2])[:, ::-1]
    if len(points) < MIN_EDGE_POINT_COUNT:
        return 0
    rng = np.random.default_rng(0)
    points = points[rng.permutation(len(points))[:MAX_EDGE_POINT_COUNT]]
    jittered = points + rng.random(points.shape)  # the pixel grid would otherwise favour 0 degrees
    angle, search_range = 0.0, float(MAX_SKEW_DEGREES)
    for step in SEARCH_STEPS_DEGREES:
        candidates = np.arange(angle - search_range, angle + search_range + step / 2, step)
        angle = float(max(candidates, key=lambda a: _compute_sharpness(jittered, a).prod()))
        search_range = step
    gains = _compute_sharpness(jittered, angle) / _compute_sharpness(jittered, 0)
    is_skewed = abs(angle) >= MIN_SKEW_DEGREES and gains.min() > MIN_SHARPNESS_GAIN
    return round(angle, 3) if is_skewed else 0


def rotate_image(image: Image.Image, degrees: float) -> Image.Image:
    """Rotate counter-clockwise, and fill the new corners with the background colour."""
    if not degrees:
        return image
    background = tuple(map(int, estimate_background_color(np.asarray(image))))
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=background)


def _compute_sharpness(points: Array, degrees: float) -> Array:
    """Return the energy of the derivative of the x and y profiles after rotating `points`."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    energies = []
    for direction in ((cos, sin), (-sin, cos)):
        positions = 2 * (points @ direction)
        profile = np.bincount((positions - positions.min()).astype(np.intp)).astype(float)
        smoothed = np.convolve(profile, (1, 2, 2, 1))
        energies.append(np.square(smoothed[3:] - smoothed[:-3]).sum())
    return np.array(energies)
