"""The appearance of shapes, which tells series apart."""

import weakref
from typing import Literal, NamedTuple

from chartlocal.datamodel.drawing import Paint
from chartlocal.datamodel.marks import Color
from chartlocal.detection.vector.shapes import Shape, compute_area

MAX_POLYGON_POINT_COUNT = 13
"""A marker with more points is compared by area only, because circles vary in point count."""


class Signature(NamedTuple):
    kind: Literal["line", "rectangle", "polygon"]
    color: Color
    fill: Paint | None
    outline: Paint | None
    form: tuple[object, ...]
    """The width and the dash of a line, or the outline of a marker at any size."""


_cache: weakref.WeakKeyDictionary[Shape, Signature] = weakref.WeakKeyDictionary()


def compute_signature(shape: Shape) -> Signature:
    if shape not in _cache:
        _cache[shape] = _describe_shape(shape)
    return _cache[shape]


def _describe_shape(shape: Shape) -> Signature:
    outline = shape.stroke.paint if shape.stroke else None
    if shape.stroke and shape.is_open:
        form = shape.stroke.dash, round(shape.stroke.width_px, 1)
        return Signature("line", shape.color, None, outline, form)
    outline = None if outline == shape.fill else outline
    if shape.kind == "rectangle":
        return Signature("rectangle", shape.color, shape.fill, outline, ())
    return Signature("polygon", shape.color, shape.fill, outline, _describe_outline(shape))


def _describe_outline(shape: Shape) -> tuple[object, ...]:
    if shape.form:
        return (shape.form,)
    box, points = shape.box, shape.points
    if len(points) > MAX_POLYGON_POINT_COUNT:
        return ("round", compute_area(points) > 0.7 * box.area)
    offsets = (points[:-1].mean(0) - shape.center) / shape.size_px
    leaning = tuple(int(offset > 0.08) - int(offset < -0.08) for offset in offsets.tolist())
    return (
        len(points),
        leaning,
        compute_area(points) > 0.62 * box.area,
        box.width < 0.7 * box.height,
    )
