"""Finds numeric axes that have neither tick marks nor grid lines."""

from collections.abc import Iterable, Sequence

import numpy as np

from chartlocal.datamodel.geometry import union_boxes
from chartlocal.datamodel.layout import Text
from chartlocal.detection.vector.scales import (
    MAX_LABEL_GAP_EM,
    MAX_SHIFT_SPREAD_EM,
    Scale,
    estimate_value,
    is_number,
    list_aligned_rows,
)
from chartlocal.detection.vector.shapes import Rule, get_middle, get_span

MIN_LABEL_COUNT = 3
MIN_COVERED_FRACTION = 0.5
"""Of an axis line, between its first and last labels."""
DIGIT_CENTER_SHIFT_EM = 0.06
"""The center of a digit lies this far above the center of its line."""


def find_unticked_scales(
    texts: Sequence[Text],
    edges: Sequence[Rule],
    rules: Sequence[Rule],
    sides: Iterable[tuple[int, int]],
) -> list[Scale]:
    """Return the rows of numbers that are linear in their positions, beside one of `edges`.

    `sides` are pairs of `Scale.axis` and `Scale.inward`.
    """
    numbers = [text for text in texts if is_number(text) and text.angle_degrees == 0]
    scales: list[Scale] = []
    for axis, inward in sides:
        for row in sorted(list_aligned_rows(numbers, axis), key=len, reverse=True):
            is_new = all(set(scale.labels).isdisjoint(row) for scale in scales)
            if is_new and (scale := _build_scale(row, edges, rules, axis, inward)):
                scales.append(scale)
    return scales


def _build_scale(
    row: list[Text], edges: Sequence[Rule], rules: Sequence[Rule], axis: int, inward: int
) -> Scale | None:
    em = row[0].height_px
    positions = [get_middle(text.box, axis) - DIGIT_CENTER_SHIFT_EM * em * axis for text in row]
    values = [estimate_value(text.text) for text in row]
    inner = get_span(union_boxes(text.box for text in row), 1 - axis)[::inward][1]
    lines = [
        edge
        for edge in edges
        if edge.axis == axis
        and 0 < inward * (edge.offset - inner) < MAX_LABEL_GAP_EM * em
        and edge.start - em < positions[0] < positions[-1] < edge.end + em
        and positions[-1] - positions[0] > MIN_COVERED_FRACTION * edge.length
    ]
    if not lines or len(set(values)) < max(MIN_LABEL_COUNT, len(values)):
        return None
    fitted = np.polyval(np.polyfit(values, positions, 1), values)
    if abs(fitted - positions).max() > MAX_SHIFT_SPREAD_EM * em:
        return None
    # The first and last labels are often at the ends of the axis, which are exact.
    offsets = [lines[0].start, lines[0].end, *(r.offset for r in rules if r.axis != axis)]
    ends = [min(offsets, key=lambda offset: abs(offset - positions[index])) for index in (0, -1)]
    is_exact = bool(abs(fitted[[0, -1]] - ends).max() < MAX_SHIFT_SPREAD_EM * em / 2)
    if is_exact:
        fitted = np.polyval(np.polyfit([values[0], values[-1]], ends, 1), values)
    start, end = sorted((inner, lines[0].offset))
    ticks = [Rule(1 - axis, position, start, end, lines[0].shape) for position in fitted.tolist()]
    return Scale(axis, row, fitted.tolist(), ticks, inward, 0, is_drawn=is_exact)
