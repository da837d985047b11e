"""Tells markers from bars and fills, and locates the point that each marker shows."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from chartlocal.datamodel.marks import Position
from chartlocal.detection.vector.shapes import Shape
from chartlocal.detection.vector.signatures import Signature, compute_signature
from chartlocal.detection.vector.strokes import MAX_CENTER_OFFSET_PX, MAX_MARKER_SIZE_EM

MAX_SQUARE_RATIO = 1.06
MAX_POLYGON_RATIO = 1.8
MAX_BUBBLE_SIZE_EM = 12
MAX_SQUARE_SIZE_EM = 3
MIN_MARKER_FRACTION = 0.8
"""Of the shapes that share a fill, for those that must look like markers."""
MAX_LAYER_OFFSET = 0.08
"""Between the parts of one marker, in marker sizes."""
MAX_LAYER_GROUP_COUNT = 100
REGULAR_POINT_COUNTS = 4, 6, 11
"""Of a closed triangle, pentagon and five-pointed star, whose bounds are off center."""


def split_markers(shapes: Sequence[Shape], em_px: float) -> tuple[list[Shape], list[Shape]]:
    """Return the markers and the other shapes."""
    groups = defaultdict(list)
    for shape in shapes:
        if not shape.is_open:
            groups[shape.kind, shape.fill or shape.stroke].append(shape)
    markers = {shape for group in groups.values() for shape in _select_markers(group, em_px)}
    bars = [shape for shape in shapes if shape.kind == "rectangle" and shape not in markers]
    widths = {round(side) for bar in bars for side in (bar.box.width, bar.box.height)}
    for (kind, _), group in groups.items():
        if kind == "rectangle" and len(group) == 1 and round(group[0].size_px) in widths:
            markers.discard(group[0])
    return (
        _merge_layers([shape for shape in shapes if shape in markers]),
        [shape for shape in shapes if shape not in markers],
    )


def _select_markers(group: Sequence[Shape], em_px: float) -> list[Shape]:
    candidates = [shape for shape in group if _is_marker_like(shape, em_px)]
    if len(candidates) >= MIN_MARKER_FRACTION * len(group):
        return candidates
    sizes = Counter((round(s.box.width, 1), round(s.box.height, 1)) for s in candidates)
    return [
        shape
        for shape in candidates
        if shape.form
        or shape.nodes is not None
        or sizes[round(shape.box.width, 1), round(shape.box.height, 1)] > max(2, len(group) / 3)
    ]


def _is_marker_like(shape: Shape, em_px: float) -> bool:
    short, long = sorted((shape.box.width, shape.box.height))
    is_square = long < MAX_SQUARE_RATIO * short
    if shape.kind == "rectangle":
        return is_square and long < MAX_SQUARE_SIZE_EM * em_px
    if is_square and compute_signature(shape).form == ("round", True):
        return long < MAX_BUBBLE_SIZE_EM * em_px
    return long < min(MAX_POLYGON_RATIO * short, MAX_MARKER_SIZE_EM * em_px)


def _merge_layers(markers: Sequence[Shape]) -> list[Shape]:
    """Merge the concentric parts of one marker, such as a ring or a cross in a circle."""
    groups: dict[Signature, list[Shape]] = defaultdict(list)
    previous = None
    for marker in markers:
        if previous and _is_ring(previous, marker):
            group = groups[compute_signature(previous)]
            ring = replace(group.pop(), form="ring")
            groups[compute_signature(ring)].append(ring)
            previous = None
        else:
            groups[compute_signature(marker)].append(previous := marker)
    layers: list[list[Shape]] = []
    for group in filter(None, groups.values()):
        is_checked = len(groups) < MAX_LAYER_GROUP_COUNT
        if not (is_checked and any(_are_layers(layer, group) for layer in layers)):
            layers.append(group)
    return [marker for layer in layers for marker in layer]


def _is_ring(outer: Shape, inner: Shape) -> bool:
    return (
        outer.object_index == inner.object_index
        and math.dist(outer.center, inner.center) < MAX_CENTER_OFFSET_PX
        and abs(outer.size_px - inner.size_px) > MAX_CENTER_OFFSET_PX
    )


def _are_layers(first: Sequence[Shape], second: Sequence[Shape]) -> bool:
    """Whether two groups of markers, each of one appearance, are at the same positions."""
    if not len(first) == len(second) > 1:
        return False
    distances, _ = KDTree([shape.center for shape in first]).query([s.center for s in second])
    return bool(distances.max() < MAX_LAYER_OFFSET * first[0].size_px)


def locate_marker(shape: Shape) -> Position:
    """A triangle as wide as it is tall is centered by its bounds, any other by its centroid."""
    short, long = sorted((shape.box.width, shape.box.height))
    is_inscribed = len(shape.points) == 4 and long < MAX_SQUARE_RATIO * short
    if shape.form or len(shape.points) not in REGULAR_POINT_COUNTS or is_inscribed:
        return shape.center
    x, y = np.mean(shape.points[:-1], axis=0).tolist()
    return x, y
