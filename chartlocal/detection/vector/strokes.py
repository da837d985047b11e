"""Joins strokes that a program draws in parts: split lines, dashes and cross-shaped markers."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from chartlocal.datamodel.geometry import Array, union_boxes
from chartlocal.detection.vector.shapes import EPSILON_PX, Shape, make_rectangle, make_stroke

MAX_MARKER_SIZE_EM = 1.8
MAX_CENTER_OFFSET_PX = 0.3
MAX_ARM_RATIO = 1.06
"""Between the width and the height of a cross. Crossing error bars rarely agree so well."""
MIN_DASH_COUNT = 4
MAX_DASH_LENGTH_EM = 2
MAX_DASH_GAP_EM = 1.2
MIN_DASH_COSINE = 0.8
"""Between the direction of a gap and that of the dash before or after it."""
MIN_CORNER_SINE = 0.02
MAX_SEPARATE_RULE_COUNT = 4
INFERRED_DASH = (1.0, 1.0)


def join_strokes(shapes: Sequence[Shape], em_px: float) -> list[Shape]:
    shapes = [*_join_crosses(shapes, em_px)]
    shapes = [joined for run in _split_runs(shapes, _is_continued) for joined in _join_parts(run)]
    runs = _split_runs(shapes, lambda first, second: _is_next_dash(first, second, em_px))
    centers = KDTree(np.reshape([s.center for s in shapes if not s.is_open], (-1, 2)))
    return [
        joined
        for run in runs
        for joined in ([_join_dashes(run)] if _are_dashes(run, centers) else run)
    ]


def _are_dashes(run: Sequence[Shape], marker_centers: KDTree) -> bool:
    """Strokes with a marker in most gaps are the links of a line, not its dashes."""
    if len(run) < MIN_DASH_COUNT:
        return False
    gaps = np.array([(a.points[-1], b.points[0]) for a, b in itertools.pairwise(run)])
    distances, _ = marker_centers.query(gaps.mean(1))
    return bool((distances < np.linalg.norm(gaps[:, 0] - gaps[:, 1], axis=1)).mean() < 0.7)


def _split_runs(
    shapes: Sequence[Shape], is_linked: Callable[[Shape, Shape], bool]
) -> list[list[Shape]]:
    """Split `shapes` into runs of open strokes of one style in which neighbours are linked."""
    runs: list[list[Shape]] = []
    for previous, shape in zip([None, *shapes], shapes, strict=False):
        is_same = previous and previous.is_open and shape.is_open
        if previous and is_same and previous.stroke == shape.stroke and is_linked(previous, shape):
            runs[-1].append(shape)
        else:
            runs.append([shape])
    return runs


def _join_crosses(shapes: Sequence[Shape], em_px: float) -> Iterator[Shape]:
    def is_crossing(first: Shape, second: Shape) -> bool:
        return (
            first.kind == second.kind == "segment"
            and max(first.size_px, second.size_px) < MAX_MARKER_SIZE_EM * em_px
            and math.dist(first.center, second.center) < MAX_CENTER_OFFSET_PX
        )

    for run in _split_runs(shapes, is_crossing):
        if len(run) == 1:
            yield run[0]
            continue
        box = union_boxes(shape.box for shape in run)
        slopes = [np.sign((s.points[-1] - s.points[0]).round(1)).tolist() for s in run[:9]]
        arms = sorted({(dx * dy, abs(dx)) for dx, dy in slopes})
        short, long = sorted((box.width, box.height))
        if len(arms) < 2 or long > MAX_ARM_RATIO * short:
            yield from run
        else:
            marker = replace(run[0], kind="polygon", box=box, form=f"cross {arms}")
            yield from (replace(marker) for _ in range(len(run) // len(arms)))


def _is_continued(first: Shape, second: Shape) -> bool:
    return math.dist(first.points[-1], second.points[0]) < EPSILON_PX


def _join_parts(run: list[Shape]) -> list[Shape]:
    """Join the parts of a line, but not a few rules, such as an axis line and its tick."""
    if len(run) == 1:
        return run
    points = np.concatenate([run[0].points[:1], *(shape.points[1:] for shape in run)])
    joined = make_stroke(run[0], points)
    if len(run) <= MAX_SEPARATE_RULE_COUNT and joined.is_rectilinear:
        is_loop = len(points) == 5 and joined.kind == "curve" and _is_continued(joined, joined)
        return [make_rectangle(joined)] if is_loop else run
    if any(shape.nodes is not None for shape in run):
        parts = [shape.points if shape.nodes is None else shape.nodes for shape in run]
        joined = replace(joined, nodes=np.concatenate([points[:1], *(p[1:] for p in parts)]))
    return [joined]


def _get_direction(start: Array, end: Array) -> Array:
    return np.asarray((end - start) / max(math.dist(start, end), 1e-9))


def _is_next_dash(first: Shape, second: Shape, em_px: float) -> bool:
    end, start = first.points[-1], second.points[0]
    is_short = max(first.size_px, second.size_px) < MAX_DASH_LENGTH_EM * em_px
    if not is_short or not EPSILON_PX < math.dist(end, start) < MAX_DASH_GAP_EM * em_px:
        return False
    gap = _get_direction(end, start)
    cosines = gap @ _get_direction(*first.points[-2:]), gap @ _get_direction(*second.points[:2])
    return bool(max(cosines) > MIN_DASH_COSINE and min(cosines) > -MIN_DASH_COSINE)


def _join_dashes(dashes: Sequence[Shape]) -> Shape:
    """Return the line through `dashes`. Its vertices are their corners, and those in the gaps."""
    vertices = [dashes[0].points[0]]
    for first, second in itertools.pairwise(dashes):
        vertices += [*first.points[1:-1], *_find_gap_vertices(first.points, second.points)]
    points = np.array([*vertices, *dashes[-1].points[1:]])
    stroke = dashes[0].stroke and replace(dashes[0].stroke, dash=INFERRED_DASH)
    return make_stroke(replace(dashes[0], stroke=stroke), points)


def _find_gap_vertices(before: Array, after: Array) -> list[Array]:
    """Return no vertex for a straight gap, else its corner, or its ends if it has several."""
    incoming, outgoing = _get_direction(*before[-2:]), _get_direction(*after[:2])
    gap = after[0] - before[-1]

    def cross(first: Array, second: Array) -> float:
        return float(first[0] * second[1] - first[1] * second[0])

    if abs(sine := cross(incoming, outgoing)) < MIN_CORNER_SINE:
        return [] if abs(cross(incoming, gap)) < 3 * EPSILON_PX else [before[-1], after[0]]
    distances = cross(gap, outgoing) / sine, cross(incoming, gap) / sine
    if min(distances) > -EPSILON_PX and sum(distances) < 4 * math.hypot(*gap):
        return [before[-1] + distances[0] * incoming]
    return [before[-1], after[0]]
