"""Lines of text, with their roles and anchors, from the detector's maps."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from scipy.ndimage import value_indices

from chartlocal.datamodel.geometry import Array
from chartlocal.datamodel.layout import TextRole
from chartlocal.detection.learned.network import CLASS_NAMES, DetectorMaps
from chartlocal.ocr.region import TextRegion

MASK_THRESHOLD = 0.35
MIN_PEAK_PROBABILITY = 0.5
MIN_MEAN_PROBABILITY = 0.05
MIN_CELL_COUNT = 2
MASK_END_INSET_EM = 0.2
MAX_SNAP_DEGREES = 10
"""A direction this close to horizontal or vertical is rounded to it."""
MIN_LENGTH_FOR_SLOPE_EM = 4
"""In a longer line, the mask's principal axis is more precise than the predicted direction."""


@dataclass(frozen=True, eq=False)
class DetectedLine:
    region: TextRegion
    role: TextRole
    anchor: Array
    """The point that the line labels, in image coordinates."""


def decode_text_lines(maps: DetectorMaps) -> list[DetectedLine]:
    mask = (maps["text"] > MASK_THRESHOLD).astype(np.uint8)
    _, labels = cv2.connectedComponents(mask, connectivity=4)
    components = (
        np.column_stack(indices[::-1]) for indices in value_indices(labels, ignore_value=0).values()
    )
    return [
        _describe_line(maps, cells)
        for cells in components
        if len(cells) >= MIN_CELL_COUNT and maps.sample("text", cells).max() > MIN_PEAK_PROBABILITY
    ]


def _describe_line(maps: DetectorMaps, cells: Array) -> DetectedLine:
    weights = maps.sample("text", cells)
    return DetectedLine(_fit_region(maps, cells, weights), *_classify_cells(maps, cells, weights))


def classify_region(maps: DetectorMaps, region: TextRegion) -> tuple[TextRole, Array]:
    """Return the role and the anchor of the text in `region`, found by another detector."""
    count = math.ceil(region.length_px / maps.cell_size)
    along = np.linspace(-0.5, 0.5, count + 2)[1:-1, None, None] * region.length_px
    across = np.array([[-0.2], [0], [0.2]]) * region.height_px
    points = region.center + along * region.direction + across * region.normal
    cells = np.rint(maps.to_cells(points.reshape(-1, 2)))
    weights = maps.sample("text", cells)
    if weights.mean() < MIN_MEAN_PROBABILITY:
        return "other", region.center
    return _classify_cells(maps, cells, weights)


def _classify_cells(maps: DetectorMaps, cells: Array, weights: Array) -> tuple[TextRole, Array]:
    role_index = int((weights @ maps.sample("text_role", cells)).argmax())
    offsets = maps.sample("text_offset", cells)
    anchor_weights = weights / (1 + np.hypot(*offsets.T)) ** 2
    anchor = np.average(cells + offsets, axis=0, weights=anchor_weights)
    return cast(TextRole, CLASS_NAMES["text_role"][role_index]), maps.to_image(anchor)


def _fit_region(maps: DetectorMaps, cells: Array, weights: Array) -> TextRegion:
    """Return the line's em box, which is larger than its mask."""
    height = float(np.average(maps.sample("text_height", cells), weights=weights))
    angle = _estimate_angle(cells, weights @ maps.sample("text_direction", cells), height)
    direction = np.array([math.cos(math.radians(angle)), -math.sin(math.radians(angle))])
    centroid = np.average(cells, axis=0, weights=weights)
    along = (cells - centroid) @ direction
    center = centroid + direction * (along.min() + along.max()) / 2
    length = float(np.ptp(along)) + 1 + 2 * MASK_END_INSET_EM * height
    x, y = maps.to_image(center).tolist()
    return TextRegion(x, y, length * maps.cell_size, max(height, 1) * maps.cell_size, angle)


def _estimate_angle(cells: Array, direction: Array, height: float) -> float:
    """Return the reading direction in degrees, in (-180, 180]."""
    angle = math.degrees(math.atan2(-direction[1], direction[0]))
    if np.hypot(*np.ptp(cells, axis=0)) > MIN_LENGTH_FOR_SLOPE_EM * height:
        dx, dy = np.linalg.eigh(np.cov(cells.T))[1][:, -1]
        angle += (math.degrees(math.atan2(-dy, dx)) - angle + 90) % 180 - 90
    right_angle = 90 * round(angle / 90)
    angle = right_angle if abs(angle - right_angle) < MAX_SNAP_DEGREES else angle
    return 180 - (180 - angle) % 360
