"""Assembles strokes into curves, and relates them to the markers on their vertices."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from chartlocal.datamodel.geometry import Array, Box, find_true_runs
from chartlocal.datamodel.marks import PolylineRole
from chartlocal.detection.vector.markers import locate_marker
from chartlocal.detection.vector.shapes import EPSILON_PX, Shape
from chartlocal.detection.vector.signatures import compute_signature

CLIP_MARGIN_PX = 0.5
MAX_VERTEX_OFFSET = 0.3
"""Between a marker and its vertex, in marker sizes."""
MIN_MARKED_FRACTION = 0.5
"""Of a connector's vertices; or of the markers of one style, if only some vertices have one."""
MAX_LINK_GAP_EM = 1.5
MAX_LINK_OFFSET_PX = 0.5
MAX_SPACING_VARIATION = 0.1
MAX_SMOOTH_TURN_DEGREES = 20
MIN_SMOOTH_VERTEX_COUNT = 12
MAX_STRAIGHT_DEVIATION_PX = 0.3
MIN_FITTED_MARKER_COUNT = 3


@dataclass(eq=False)
class Curve:
    shape: Shape
    """The first stroke, which gives the appearance."""
    pieces: list[Array]
    markers: dict[Shape, Array] = field(default_factory=dict)
    """The markers that the curve connects, each with its vertex."""

    @property
    def vertices(self) -> Array:
        return np.concatenate(self.pieces)


def build_curves(
    strokes: Sequence[Shape], markers: Sequence[Shape], box: Box, em_px: float
) -> list[Curve]:
    """Strokes of one style that follow each other along x are pieces of one curve."""
    centers = np.reshape([*map(locate_marker, markers)], (-1, 2))
    curves: list[Curve] = []
    for shape in strokes:
        vertices = _extend_link(_choose_vertices(shape, centers), centers, em_px)
        pieces = _clip_vertices(vertices, shape.clip)
        last = curves[-1] if curves else None
        if not pieces:
            continue
        if last and last.shape.stroke == shape.stroke and _follows(last.pieces[-1], pieces[0]):
            if math.dist(last.pieces[-1][-1], pieces[0][0]) < EPSILON_PX:
                last.pieces[-1] = np.concatenate([last.pieces[-1], pieces.pop(0)[1:]])
            last.pieces += pieces
        else:
            curves.append(Curve(shape, pieces))
    if markers:
        _attach_markers(curves, markers, KDTree(centers))
    return curves


def _follows(first: Array, second: Array) -> bool:
    is_level = min(np.ptp(first[:, 0]), np.ptp(second[:, 0])) < EPSILON_PX
    is_joined = math.dist(first[-1], second[0]) < EPSILON_PX
    is_separate = is_level or len(first) == len(second) == 2
    return is_joined or (not is_separate and second[:, 0].min() > first[:, 0].max() - EPSILON_PX)


def _choose_vertices(shape: Shape, centers: Array) -> Array:
    """A spline's data points are its nodes, if they are evenly spaced or have markers."""
    vertices = shape.points
    if shape.nodes is not None and len(shape.nodes) > 2:
        steps = np.diff(shape.nodes[:, 0])
        is_even = np.ptp(steps) < MAX_SPACING_VARIATION * abs(steps.mean())
        is_marked = len(centers) and np.median(KDTree(centers).query(shape.nodes)[0]) < 1
        vertices = shape.nodes if is_even or is_marked else vertices
    is_new = np.r_[True, np.diff(vertices, axis=0).any(1)]
    return np.asarray(vertices[is_new])


def _extend_link(vertices: Array, centers: Array, em_px: float) -> Array:
    """Extend a segment that stops equally short of a marker at both ends."""
    if len(vertices) != 2 or not len(centers):
        return vertices
    direction = (vertices[1] - vertices[0]) / math.dist(*vertices)
    offsets = centers - vertices[:, None]
    gaps = offsets @ direction * [[-1], [1]]
    is_collinear = abs(offsets @ (direction[1], -direction[0])) < MAX_LINK_OFFSET_PX
    gaps = np.where(is_collinear & (gaps > -EPSILON_PX), gaps, np.inf)
    nearest = gaps.min(1)
    is_link = nearest.max() < MAX_LINK_GAP_EM * em_px and np.ptp(nearest) < 1
    return centers[gaps.argmin(1)] if is_link else vertices


def _clip_vertices(vertices: Array, clip: Box | None) -> list[Array]:
    """Return the runs of vertices within `clip`. A straight line is cut at `clip` instead."""
    if clip is None or len(vertices) < 2:
        return [vertices] if len(vertices) > 1 else []
    if len(vertices) == 2:
        return _cut_segment(vertices, clip)
    reach = clip.expand(CLIP_MARGIN_PX)
    is_inside = ((vertices >= reach[:2]) & (vertices <= reach[2:])).all(1)
    return [vertices[start:end] for start, end in find_true_runs(is_inside)]


def _cut_segment(ends: Array, clip: Box) -> list[Array]:
    step = ends[1] - ends[0]
    limits = (np.reshape(clip, (2, 2)) - ends[0]) / np.where(abs(step) < 1e-9, 1e-9, step)
    start, end = max(0, limits.min(0).max()), min(1, limits.max(0).min())
    return [ends[0] + np.outer([start, end], step)] if start < end else []


def _attach_markers(curves: Sequence[Curve], markers: Sequence[Shape], tree: KDTree) -> None:
    signatures = [*map(compute_signature, markers)]
    totals = Counter(signatures)
    radius = MAX_VERTEX_OFFSET * float(np.median([marker.size_px for marker in markers]))
    claimed: set[int] = set()
    for curve in curves:
        vertices = curve.vertices
        neighbors = tree.query_ball_point(vertices, radius)
        votes = Counter(s for indices in neighbors for s in {signatures[i] for i in indices})
        if not votes:
            continue
        best = max(votes, key=lambda s: (votes[s], s.color == curve.shape.color))
        matches: set[int] = set()
        for vertex, indices in zip(vertices, neighbors, strict=True):
            free = (
                i for i in indices if signatures[i] == best and not (i in claimed or i in matches)
            )
            index = min(free, key=lambda i: math.dist(markers[i].center, vertex), default=None)
            if index is not None:
                matches.add(index)
        is_subset = len(matches) == totals[best] > MIN_FITTED_MARKER_COUNT
        if len(matches) > MIN_MARKED_FRACTION * len(vertices) or is_subset:
            claimed.update(matches)
            _, nearest = KDTree(vertices).query(tree.data[[*matches]])
            curve.markers = dict(zip((markers[i] for i in matches), vertices[nearest], strict=True))


def choose_role(curve: Curve, free_marker_count: int, *, is_listed: bool) -> PolylineRole:
    """`is_listed` tells whether the legend has an entry for the curve and for no markers."""
    vertices = curve.vertices
    if curve.markers:
        return "connector"
    if min(np.ptp(vertices, axis=0)) < EPSILON_PX:
        return "data" if is_listed and len(vertices) > 2 else "reference"
    if free_marker_count < MIN_FITTED_MARKER_COUNT:
        return "data"
    return "fit" if is_straight(vertices) or (_is_smooth(vertices) and not is_listed) else "data"


def is_straight(vertices: Array) -> bool:
    dx, dy = vertices[-1] - vertices[0]
    deviations = abs((vertices - vertices[0]) @ (dy, -dx))
    return bool(deviations.max() < MAX_STRAIGHT_DEVIATION_PX * math.hypot(dx, dy))


def _is_smooth(vertices: Array) -> bool:
    steps = np.diff(vertices, axis=0)
    turns = abs(np.diff(np.degrees(np.arctan2(steps[:, 1], abs(steps[:, 0])))))
    return len(vertices) >= MIN_SMOOTH_VERTEX_COUNT and bool(
        np.percentile(turns, 90) < MAX_SMOOTH_TURN_DEGREES
    )
