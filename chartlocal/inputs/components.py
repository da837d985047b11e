"""Foreground masks and their connected components, for layout analysis."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array, Box, union_boxes

MIN_FOREGROUND_CONTRAST = 12
"""In 8-bit levels of any channel."""


def compute_foreground_mask(pixels: Array) -> Array:
    background = tuple(map(float, estimate_background_color(pixels)))
    lower, upper = (
        np.add(background, offset) for offset in (-MIN_FOREGROUND_CONTRAST, MIN_FOREGROUND_CONTRAST)
    )
    return np.asarray(cv2.inRange(pixels, lower, upper) == 0).astype(np.uint8)


def estimate_background_color(pixels: Array) -> Array:
    """Return the most frequent colour near the edges, but inside any frame."""
    lines = []
    for axis, size in enumerate(pixels.shape[:2]):
        indices = [size // 200 + 1, size // 80, -2 - size // 200, -1 - size // 80]
        lines.append(pixels.take(indices, axis, mode="wrap").reshape(-1, 3))
    border = np.concatenate(lines)
    bins = (border >> 3).astype(np.int32) @ (1024, 32, 1)
    return np.asarray(np.median(border[bins == np.bincount(bins).argmax()], axis=0))


def find_connected_components(mask: Array) -> tuple[Array, list[Box]]:
    """Return each pixel's component label, counted from 1, and each component's box."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    return labels, [Box(x, y, x + w, y + h) for x, y, w, h, _ in stats[1:].tolist()]


def apply_morphology(mask: Array, operation: int, width: float, height: float) -> Array:
    kernel = np.ones((round(height) | 1, round(width) | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(mask, operation, kernel))


def merge_boxes(
    boxes: Iterable[Box], should_merge: Callable[[Box, Box], bool] = Box.intersects
) -> list[Box]:
    """Replace pairs of boxes by their union until `should_merge` holds for no pair."""
    merged: list[Box] = []
    for box in boxes:
        while partner := next((other for other in merged if should_merge(box, other)), None):
            merged.remove(partner)
            box = union_boxes([box, partner])
        merged.append(box)
    return merged
