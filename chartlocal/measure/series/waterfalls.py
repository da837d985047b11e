"""Waterfall charts: each floating bar is the change from the previous bar's level."""

from chartlocal.measure.series.bars import BASELINE_TOLERANCE, get_bars, get_zero_pixel
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.grouping import find_columns
from chartlocal.measure.series.plot import Plot

MIN_FLOATING_BARS = 2


def extract_waterfall(plot: Plot) -> list[DraftSeries]:
    bars = sorted(get_bars(plot), key=lambda bar: bar.box.center_x)
    if not bars or len(find_columns(bars)) < len(bars):
        return []
    tolerance = BASELINE_TOLERANCE * plot.tolerance_px
    level = baseline = get_zero_pixel(plot) or plot.floor
    points = []
    for bar in bars:
        start, end = sorted(bar.box[1::2], key=lambda edge: abs(edge - level))
        point = DraftPoint.from_mark(bar, bar.box.center_x, end)
        point.half_width_px = bar.box.width / 2
        foot, top = sorted(bar.box[1::2], key=lambda edge: abs(edge - baseline))
        if abs(foot - baseline) < tolerance:  # a total
            point.end = top
        elif abs(start - level) < tolerance:
            point.start = level
        else:
            return []
        points.append(point)
        level = point.end
    if sum(point.start is not None for point in points) < MIN_FLOATING_BARS:
        return []
    return [DraftSeries("bar", bars[0].style, points, [*bars], baseline)]
