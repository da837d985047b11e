"""Bars: plain, grouped, stacked, diverging and floating."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from chartlocal.datamodel.marks import Rectangle, Style
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.grouping import (
    Column,
    find_columns,
    group_columns,
    merge_category_styles,
)
from chartlocal.measure.series.plot import Plot

BASELINE_TOLERANCE = 2.5
"""In units of `Plot.tolerance_px`: an axis line hides the foot of a bar."""
MIN_BASELINE_SUPPORT = 0.5
"""Bars at zero, relative to bars at the most frequent edge, for zero to be the baseline."""


def get_bars(plot: Plot) -> list[Rectangle]:
    return [rectangle for rectangle in plot.marks.rectangles if rectangle.role == "bar"]


def extract_bars(plot: Plot) -> list[DraftSeries]:
    bars = get_bars(plot)
    if not bars:
        return []
    baseline = find_baseline(plot, bars)
    points: dict[Style, list[DraftPoint]] = defaultdict(list)
    for group in merge_category_styles(plot, group_columns(plot, find_columns(bars))):
        for column in group.columns:
            for style, point in measure_column(plot, column, baseline):
                point.row_position = group.center
                points[style].append(point)
    is_stacked = len(points) > 1 and any(
        point.start is not None for members in points.values() for point in members
    )
    return [
        DraftSeries("bar", style, members, [*bars], baseline, is_stacked)
        for style, members in points.items()
        if plot.is_exact
        or plot.is_listed(style)
        or len(points) == 1
        or not _are_flat(plot, members, baseline)
    ]


def _are_flat(plot: Plot, points: list[DraftPoint], baseline: float) -> bool:
    """Whether all `points` lie on the baseline, as pieces of the axis line do."""
    return all(
        abs(point.end - baseline) < BASELINE_TOLERANCE * plot.tolerance_px for point in points
    )


def get_zero_pixel(plot: Plot) -> float | None:
    """Return the pixel of 0 on the primary value axis, if the plot shows it."""
    if not plot.value_axes:
        return None
    zero = plot.value_axes[0].axis.to_pixel(0)
    margin = BASELINE_TOLERANCE * plot.tolerance_px
    return zero if plot.box.top - margin < zero < plot.box.bottom + margin else None


def find_baseline(plot: Plot, bars: Sequence[Rectangle]) -> float:
    """Return the pixel from which `bars` grow: zero, or else the edge that most of them share."""
    edges = np.array([bar.box[1::2] for bar in bars])
    tolerance = BASELINE_TOLERANCE * plot.tolerance_px

    def count_bars_at(pixel: float) -> int:
        return int((abs(edges - pixel) < tolerance).any(1).sum())

    def get_support(pixel: float) -> float:
        return count_bars_at(pixel) * (2 if abs(pixel - plot.floor) < tolerance else 1)

    candidates = sorted({*edges.round().ravel().tolist()}, key=lambda edge: abs(edge - plot.floor))
    shared = max(candidates, key=get_support)
    zero = get_zero_pixel(plot)
    if zero is not None and count_bars_at(zero) >= MIN_BASELINE_SUPPORT * count_bars_at(shared):
        return zero
    if count_bars_at(shared) < 2 and zero is not None:
        return zero
    return float(np.median(edges[abs(edges - shared) < tolerance]))


def measure_column(
    plot: Plot, column: Column, baseline: float
) -> Iterator[tuple[Style, DraftPoint]]:
    """Yield a point for each segment, outward from `baseline` on either side.

    A segment starts where the previous one ends. Neighbouring segments of one style are merged.
    """
    tolerance = BASELINE_TOLERANCE * plot.tolerance_px
    for sign in (-1, 1):
        segments = [
            segment
            for segment in column.rectangles
            if math.copysign(1, segment.box.center_y - baseline) == sign
        ]
        segments.sort(key=lambda segment: sign * segment.box.center_y)
        points: dict[Style, DraftPoint] = {}
        previous_end = None
        for segment in segments:
            start, end = segment.box[1::2][::sign]
            if previous_end is not None and sign * (end - previous_end) < 0:
                continue
            point = DraftPoint.from_mark(segment, column.center, end)
            point.half_width_px = segment.box.width / 2
            if abs(start - (previous_end or baseline)) > tolerance:
                point.start = None if abs(start - baseline) < tolerance else start
            else:
                point.start = previous_end
            if earlier := points.get(segment.style):
                point.start = earlier.start
            points[segment.style], previous_end = point, end
        yield from points.items()
