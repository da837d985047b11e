"""Normalizes paths to shapes, so that later stages don't depend on how a program draws."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from chartlocal.datamodel.drawing import Glyph, Paint, Path, Stroke, compute_bounds
from chartlocal.datamodel.geometry import Array, Box, cluster_by_gap
from chartlocal.datamodel.marks import Color, Position

EPSILON_PX = 0.1
"""Coordinates that differ by less are equal."""
MAX_RULE_THICKNESS_EM = 0.2
MIN_RULE_ASPECT_RATIO = 1.3
MIN_RECTANGLE_FILL = 0.93
"""The fraction of its bounds that a rectangle with rounded corners covers."""
MIN_EDGE_FRACTION = 0.3
"""Of the bounds' side, for the straight part of a rounded rectangle's edge."""
MAX_OUTLINE_OFFSET_PX = 0.6
MAX_SPAN_DIFFERENCE_PX = 0.5
MAX_MASK_AREA_RATIO = 0.25
"""An opaque rectangle that covers more of the image erases what lies under it."""

ShapeKind = Literal["segment", "curve", "rectangle", "polygon"]


class UnsupportedFigureError(Exception):
    """The paths don't determine the chart. The message names the cause."""


@dataclass(frozen=True, eq=False)
class Shape:
    kind: ShapeKind
    """A `segment` or a `curve` is an open stroke. The others are closed."""
    points: Array
    box: Box
    fill: Paint | None = None
    stroke: Stroke | None = None
    nodes: Array | None = None
    """The segment ends of a shape that has Bézier curves."""
    clip: Box | None = None
    object_index: int = 0
    form: str = ""
    """Identifies a glyph or a marker made of several paths."""

    @cached_property
    def center(self) -> Position:
        return self.box.center_x, self.box.center_y

    @cached_property
    def size_px(self) -> float:
        return max(self.box.width, self.box.height)

    @cached_property
    def visible_box(self) -> Box:
        return self.box.clip(self.clip) if self.clip else self.box

    @property
    def is_open(self) -> bool:
        return self.kind in ("segment", "curve")

    @property
    def color(self) -> Color:
        """The fill color, or the stroke color if the fill is white or absent."""
        if self.stroke and (not self.fill or self.fill.color == (255, 255, 255)):
            return self.stroke.paint.color
        return self.fill.color if self.fill else (0, 0, 0)

    @cached_property
    def is_rectilinear(self) -> bool:
        return bool((abs(np.diff(self.points, axis=0)).min(1) < EPSILON_PX).all())


class Rule(NamedTuple):
    """A stroke that is parallel to an image axis."""

    axis: int
    """The coordinate that varies along the rule: 0 for x, 1 for y."""
    offset: float
    """The other coordinate."""
    start: float
    end: float
    shape: Shape

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def get_point(self, position: float) -> Position:
        return (self.offset, position) if self.axis else (position, self.offset)


def list_rules(shapes: Iterable[Shape]) -> list[Rule]:
    """Return the edges of the stroked rectangles and of the open rectilinear `shapes`."""
    rules = []
    for shape in shapes:
        if shape.stroke and shape.kind != "polygon" and shape.is_rectilinear:
            is_straight = shape.kind == "segment"
            corners = [shape.box[:2], shape.box[2:]] if is_straight else shape.points.tolist()
            for first, second in itertools.pairwise(corners):
                if math.dist(first, second) < EPSILON_PX:
                    continue
                axis = int(abs(second[1] - first[1]) > abs(second[0] - first[0]))
                start, end = sorted((first[axis], second[axis]))
                rules.append(Rule(axis, first[1 - axis], start, end, shape))
    return rules


def group_rules(rules: Iterable[Rule]) -> list[list[Rule]]:
    """Return the families of `rules`: parallel, with one stroke and one span, as ticks are."""
    by_stroke = defaultdict(list)
    for rule in rules:
        by_stroke[rule.axis, rule.shape.stroke].append(rule)
    return [
        family
        for members in by_stroke.values()
        for cluster in cluster_by_gap(members, lambda rule: rule.start, MAX_SPAN_DIFFERENCE_PX)
        for family in cluster_by_gap(cluster, lambda rule: rule.end, MAX_SPAN_DIFFERENCE_PX)
    ]


def get_span(box: Box, axis: int) -> tuple[float, float]:
    return box[axis], box[axis + 2]


def get_middle(box: Box, axis: int) -> float:
    return (box[axis] + box[axis + 2]) / 2


def get_extent(box: Box, axis: int) -> float:
    return box[axis + 2] - box[axis]


def contains_box(outer: Box, inner: Box) -> bool:
    return outer.contains_point(*inner[:2]) and outer.contains_point(*inner[2:])


def build_shapes(paths: Iterable[Path], bounds: Box, em_px: float) -> list[Shape]:
    """Return the shapes that are visible within `bounds`, in painting order."""
    shapes = [shape for shape in map(_classify_path, paths) if shape and _is_shown(shape, bounds)]
    shapes = _merge_outlines(_remove_masked(shapes, bounds))
    return [*_convert_thin_rectangles(shapes, em_px)]


def convert_glyph(glyph: Glyph) -> Shape:
    """Return a glyph that serves as a marker or a legend key as a shape."""
    corners = _list_corners(glyph.box)
    return Shape("polygon", corners, glyph.box, Paint(glyph.color), form=glyph.character)


def make_stroke(model: Shape, points: Array) -> Shape:
    """Return an open shape through `points` with the stroke of `model`."""
    box = compute_bounds(points)
    is_straight = len(points) == 2 or min(box.width, box.height) < EPSILON_PX
    kind: ShapeKind = "segment" if is_straight else "curve"
    return Shape(kind, points, box, None, model.stroke, None, model.clip, model.object_index)


def make_rectangle(model: Shape) -> Shape:
    return replace(model, kind="rectangle", points=_list_corners(model.box))


def compute_area(points: Array) -> float:
    x, y = (points - points[0]).T
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)


def _list_corners(box: Box) -> Array:
    return np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]]


def _classify_path(path: Path) -> Shape | None:
    points, box = path.points, path.box
    nodes = None if path.node_indices is None else path.nodes
    shape = Shape(
        "polygon", points, box, path.fill, path.stroke, nodes, path.clip, path.object_index
    )
    is_flat = min(box.width, box.height) < EPSILON_PX
    is_loop = len(points) > 3 and abs(points[0] - points[-1]).max() < EPSILON_PX
    if shape.size_px < EPSILON_PX:
        return _convert_dot(shape)
    if is_loop or (len(points) > 2 and (path.is_closed or (path.fill and not is_flat))):
        if _is_rectangle(shape):
            return make_rectangle(shape)
        return shape if is_loop else replace(shape, points=np.concatenate([points, points[:1]]))
    if not path.stroke:
        return None
    stroke = make_stroke(shape, points)
    return replace(stroke, nodes=nodes) if nodes is not None and not is_flat else stroke


def _convert_dot(shape: Shape) -> Shape | None:
    """A stroke of length 0 with round caps shows as a dot."""
    if not shape.stroke or len(shape.points) > 2:
        return None
    box = shape.box.expand(shape.stroke.width_px / 2)
    return replace(shape, box=box, fill=shape.stroke.paint, stroke=None, form="dot")


def _is_rectangle(shape: Shape) -> bool:
    box = shape.box
    if min(box.width, box.height) < EPSILON_PX:
        return len(shape.points) <= 6
    if compute_area(shape.points) < MIN_RECTANGLE_FILL * box.area:
        return False
    if shape.nodes is None:
        return shape.is_rectilinear and compute_area(shape.points) > 0.999 * box.area
    edge_lengths = abs(np.diff(shape.nodes, axis=0)).max(0)
    return len(shape.nodes) < 16 and bool(edge_lengths.max() > MIN_EDGE_FRACTION * shape.size_px)


def _is_shown(shape: Shape, bounds: Box) -> bool:
    visible = shape.visible_box.clip(bounds)
    return min(visible.width, visible.height) > -EPSILON_PX


def _remove_masked(shapes: list[Shape], bounds: Box) -> list[Shape]:
    """Drop the shapes under a large opaque rectangle, such as an earlier version of the plot."""
    for index, mask in reversed([*enumerate(shapes)]):
        is_opaque = mask.kind == "rectangle" and mask.fill == Paint((255, 255, 255))
        if is_opaque and mask.visible_box.area > MAX_MASK_AREA_RATIO * bounds.area:
            interior = mask.visible_box.expand(-1)
            visible = [s for s in shapes[:index] if not contains_box(interior, s.visible_box)]
            return visible + shapes[index:]
    return shapes


def _merge_outlines(shapes: Sequence[Shape]) -> list[Shape]:
    """Merge each outline or hatch into the earlier fill that has the same bounds."""
    merged: list[Shape] = []
    unstroked: dict[tuple[int, ...], list[int]] = {}
    for shape in shapes:
        key = tuple(round(edge / MAX_OUTLINE_OFFSET_PX) for edge in shape.box)
        is_hatch = shape.fill and shape.fill.pattern_id
        if not shape.is_open and (is_hatch or not shape.fill) and unstroked.get(key):
            index = unstroked[key].pop() if shape.stroke else unstroked[key][-1]
            fill = merged[index].fill
            if fill and shape.fill:
                fill = replace(fill, pattern_id=shape.fill.pattern_id)
            merged[index] = replace(merged[index], fill=fill, stroke=shape.stroke)
            continue
        if shape.fill and not shape.stroke:
            unstroked.setdefault(key, []).append(len(merged))
        merged.append(shape)
    return merged


def _convert_thin_rectangles(shapes: Sequence[Shape], em_px: float) -> Iterator[Shape]:
    """Turn thin filled rectangles into segments, unless they are short bars among taller ones."""

    def is_thin(box: Box) -> bool:
        thickness, length = sorted((box.width, box.height))
        return thickness < min(MAX_RULE_THICKNESS_EM * em_px, length / MIN_RULE_ASPECT_RATIO)

    bar_sides = {
        (shape.fill, axis, round(get_extent(shape.box, axis)) + step)
        for shape in shapes
        if shape.kind == "rectangle"
        and not is_thin(shape.box)
        and abs(shape.box.width - shape.box.height) > MAX_SPAN_DIFFERENCE_PX
        for axis in (0, 1)
        for step in (-1, 0, 1)
    }
    for shape in shapes:
        box, axis = shape.box, int(shape.box.height > shape.box.width)
        is_rule = shape.kind == "rectangle" and not shape.stroke and is_thin(box)
        if is_rule and shape.fill and (shape.fill, axis, round(shape.size_px)) not in bar_sides:
            points = np.reshape(box, (2, 2))
            points[:, 1 - axis] = get_middle(box, 1 - axis)
            if shape.nodes is not None:  # the outline of a stroke with round caps
                points[:, axis] += np.array([0.5, -0.5]) * get_extent(box, 1 - axis)
            stroke = Stroke(shape.fill, round(get_extent(box, 1 - axis), 1))
            if stroke.width_px:
                yield make_stroke(replace(shape, stroke=stroke), points)
        else:
            yield shape
