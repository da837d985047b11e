"""Finds room inside a plot for legends, insets and annotations."""

import random

import cv2
import numpy as np

from training.synthesis.annotation import Box
from training.synthesis.canvas import Canvas

CANDIDATE_COUNT = 24
CLEARANCE = 3


class FreeSpace:
    """Create it before drawing the marks: what changes in `box` afterwards counts as occupied."""

    def __init__(self, canvas: Canvas, box: Box) -> None:
        self._canvas, self._box = canvas, Box(*np.maximum(0, box))
        self._empty_pixels = self._read_pixels().copy()
        self._first_rectangle = len(canvas.annotation.rectangles)
        self._reserved: list[Box] = []

    def _read_pixels(self) -> np.ndarray:
        step = self._canvas.oversampling
        left, top, right, bottom = (round(side) * step for side in self._box)
        return self._canvas.pixels.view(np.uint32)[top:bottom:step, left:right:step, 0]

    def reserve(self, width: float, height: float, max_occupancy: float = 0) -> Box | None:
        """Return a box of that size with at most the fraction `max_occupancy` drawn on, or None."""
        is_occupied = (self._read_pixels() != self._empty_pixels).astype(np.uint8)
        origin = np.array(self._box[:2])
        rectangles = self._canvas.annotation.rectangles[self._first_rectangle :]
        for box in self._reserved + [rectangle.box for rectangle in rectangles]:
            left, top, right, bottom = (box - np.tile(origin, 2)).clip(0).astype(int)
            is_occupied[top:bottom, left:right] = 1
        size = np.ceil([width, height]).astype(int) + 2 * CLEARANCE
        slack = is_occupied.shape[::-1] - size
        if (slack < 0).any():
            return None
        margin = random.uniform(0, 0.12)
        choices = [margin, 1 - margin] * 3 + [0.5, *np.random.rand(3)]
        starts = (np.random.choice(choices, (CANDIDATE_COUNT, 2)) * slack).astype(int)
        (left, top), (right, bottom) = starts.T, (starts + size).T
        sums = cv2.integral(is_occupied)
        counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        if counts.min() > max_occupancy * size.prod():
            return None
        corner = origin + starts[counts.argmin()] + CLEARANCE
        self._reserved.append(Box(*corner, corner[0] + width, corner[1] + height))
        return self._reserved[-1]
