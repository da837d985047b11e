"""Keypoints from heat maps."""

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array

DEFAULT_PEAK_THRESHOLD = 0.3


def find_peaks(heat_map: Array, threshold: float = DEFAULT_PEAK_THRESHOLD) -> tuple[Array, Array]:
    """Return the [N, 2] cell coordinates (x, y) and the [N] scores of the local maxima.

    Each position is refined by fitting a Gaussian to the maximum and its two neighbors.
    """
    is_peak = (heat_map >= cv2.dilate(heat_map, np.ones((3, 3)))) & (heat_map > threshold)
    _, labels = cv2.connectedComponents(is_peak.astype(np.uint8))
    rows, columns = np.nonzero(is_peak)
    _, first_of_plateau = np.unique(labels[rows, columns], return_index=True)
    rows, columns = rows[first_of_plateau], columns[first_of_plateau]
    padded = np.pad(heat_map, 1, mode="edge")

    def get_shift(dx: int, dy: int) -> Array:
        before, center, after = (
            np.log(padded[rows + 1 + step * dy, columns + 1 + step * dx] + 1e-4)
            for step in (-1, 0, 1)
        )
        return np.asarray((after - before) / np.maximum(2 * (2 * center - before - after), 1e-6))

    cells = np.column_stack([columns + get_shift(1, 0), rows + get_shift(0, 1)])
    return cells, heat_map[rows, columns]
