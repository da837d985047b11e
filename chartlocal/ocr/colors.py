"""Comparisons of RGB colors."""

from typing import Any

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array

MAX_SAMPLE_COUNT = 60_000


def compute_contrast(image: Array, color: Array) -> Array:
    """Return each pixel's largest difference from `color` in any channel."""
    scalar: Any = (*map(float, color), 0.0)
    red, green, blue = cv2.split(cv2.absdiff(image, scalar))
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def find_dominant_color(pixels: Array) -> Array:
    """Return the median of the fullest bin of a histogram with 32 levels per channel."""
    pixels = pixels.reshape(-1, 3)
    pixels = pixels[:: 1 + len(pixels) // MAX_SAMPLE_COUNT]
    bins = (pixels.astype(np.int32) >> 3) @ np.array([1 << 10, 1 << 5, 1], np.int32)
    return np.asarray(np.median(pixels[bins == np.bincount(bins).argmax()], axis=0), np.float32)


def project_onto_color_line(pixels: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Return how far each pixel lies from `start` toward `end`, and its distance from that line."""
    direction = np.subtract(end, start, dtype=np.float32)
    offsets = np.subtract(pixels, start, dtype=np.float32)
    squared_length = np.maximum((direction * direction).sum(-1), 1)
    fractions = np.einsum("...c,...c->...", offsets, direction) / squared_length
    residuals = offsets - fractions[..., None] * direction
    return fractions, np.sqrt(np.einsum("...c,...c->...", residuals, residuals))
