"""Carrying a corrected table over to a new crop of its page."""

import cmath
import math
from dataclasses import replace

from chartlocal.datamodel.axis import Axis
from chartlocal.datamodel.geometry import union_boxes
from chartlocal.datamodel.point import Point
from chartlocal.inputs.pages import Page
from chartlocal.runs.chart_records import get_completeness, get_region, remove_correction
from chartlocal.runs.schema import ChartRecord, TableRecord
from chartlocal.runs.table_records import to_chart_data, to_table_record


def transfer_correction(page: Page, old: ChartRecord, new: ChartRecord) -> TableRecord | None:
    """Return the table of `old` in the pixels of `new`, or None if nobody has changed it.

    Both records must have the same rotation.
    """
    data = to_chart_data(old)
    if old.reviewed != "accepted" and data == to_chart_data(remove_correction(old)):
        return None
    if old.image_size:
        (old_scale, old_origin), (new_scale, new_origin) = (
            _get_projection(page, record) for record in (old, new)
        )
        scale = new_scale / old_scale
        offset = new_origin - scale * old_origin
        series = tuple(
            replace(item, points=tuple(_move_point(point, scale, offset) for point in item.points))
            for item in data.series
        )
        axes = tuple(_move_axis(axis, scale, offset) for axis in data.axes)
        data = replace(data, series=series, axes=axes)
    return to_table_record(data, get_completeness(old))


def _get_projection(page: Page, record: ChartRecord) -> tuple[float, complex]:
    """Return the image's pixels per page unit, and the pixel of the page's origin as x + iy."""
    region, (width, height) = get_region(record), record.image_size or (0, 0)
    box = region.box or page.bounds
    extent = union_boxes([box, *(attachment.target for attachment in region.attachments)])
    scale = page.choose_scale(box)[0] if region.rotation_degrees else width / extent.width
    rotation = cmath.rect(1, -math.radians(region.rotation_degrees))
    center = complex(extent.center_x, extent.center_y)
    return scale, complex(width, height) / 2 - scale * rotation * center


def _move_point(point: Point, scale: float, offset: complex) -> Point:
    if point.pixel_x is None or point.pixel_y is None:
        return point
    pixel = scale * complex(point.pixel_x, point.pixel_y) + offset
    return replace(point, pixel_x=pixel.real, pixel_y=pixel.imag)


def _move_axis(axis: Axis, scale: float, offset: complex) -> Axis:
    shift = offset.real if axis.along == "x" else offset.imag
    ticks = (replace(tick, pixel=scale * tick.pixel + shift) for tick in axis.ticks)
    return replace(axis, ticks=tuple(ticks))
