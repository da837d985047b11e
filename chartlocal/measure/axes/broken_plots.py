"""Joins plot areas that are the segments of one broken axis."""

from collections.abc import Sequence
from itertools import permutations

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box, union_boxes
from chartlocal.datamodel.layout import Direction
from chartlocal.datamodel.marks import Position
from chartlocal.measure.axes.numbers import parse_quantity
from chartlocal.measure.axes.tick_labels import (
    LabelRow,
    find_label_rows,
    get_cross_span,
    get_span,
)
from chartlocal.parse.numbers import NumberFormat

MAX_GAP_EM = 2.5
MAX_MISALIGNMENT_EM = 1


def join_broken_plots(
    elements: ChartElements, boxes: Sequence[Box]
) -> tuple[list[Box], list[Position]]:
    """Return `boxes` with the segments joined, and the breaks in `elements` and between segments.

    Two areas are segments if they are adjacent and the values of one continue beyond the other's.
    """
    boxes, breaks = list(boxes), list(elements.axis_breaks)
    directions: tuple[Direction, ...] = ("y", "x")
    for along in directions:
        while len(boxes) > 1 and (pair := _find_segments(elements, boxes, along)):
            first, second = pair
            joined = union_boxes(pair)
            boxes = [box for box in boxes if box not in pair] + [joined]
            middle = (get_span(first, along)[1] + get_span(second, along)[0]) / 2
            point = (middle, joined.bottom) if along == "x" else (joined.left, middle)
            breaks.append(point)
    return sorted(boxes, key=lambda box: -box.area), breaks


def _find_segments(
    elements: ChartElements, boxes: Sequence[Box], along: Direction
) -> tuple[Box, Box] | None:
    rows = find_label_rows(elements, boxes, along)
    labeled = [(box, box_rows[0]) for box, box_rows in zip(boxes, rows, strict=True) if box_rows]
    for (first, first_row), (second, second_row) in permutations(labeled, 2):
        em = first_row.font_size_px
        gap = get_span(second, along)[0] - get_span(first, along)[1]
        edges = zip(get_cross_span(first, along), get_cross_span(second, along), strict=True)
        is_aligned = all(abs(a - b) < MAX_MISALIGNMENT_EM * em for a, b in edges)
        low, high = [*map(_get_values, (first_row, second_row))][:: first_row.direction]
        if (
            is_aligned
            and -MAX_GAP_EM * em < gap < MAX_GAP_EM * em
            and low
            and high
            and max(low) < min(high)
        ):
            return first, second
    return None


def _get_values(row: LabelRow) -> list[float]:
    quantities = (parse_quantity(label.text.text, NumberFormat()) for label in row.labels)
    return [quantity.value for quantity in quantities if quantity]
