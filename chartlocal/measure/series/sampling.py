"""Infers the positions of the data points of traced curves that have no markers."""

import datetime
import math
from collections.abc import Iterator, Sequence

import numpy as np

from chartlocal.datamodel.axis import Axis
from chartlocal.datamodel.geometry import Array
from chartlocal.measure.series.curves import compute_misfits, fit_knots, interpolate_y, simplify
from chartlocal.measure.series.plot import Plot

MIN_CALENDAR_PITCH_PX = 2.5
MIN_PITCH_PX = 8
MAX_GRID_SIZE = 600
MAX_MISFIT = 0.6
"""In units of `Plot.tolerance_px`: the 95th percentile of a curve's distance from its fit."""
MAX_CALENDAR_MISFIT = 2.5
"""The same for yearly points, which are so common that a spline through them is accepted."""
SIMPLIFICATION_TOLERANCE = 0.6
"""In units of `Plot.tolerance_px`."""
COARSER_YEAR_STEPS = (10, 5, 4, 2)
MIN_BEND_PX = 0.6
MAX_SPLINE_PIECE_PX = 25


def find_grid(plot: Plot, traces: Sequence[Array]) -> Array | None:
    """Return the ascending pixels of a regular grid on which all `traces` have their data points,
    or None if there is none."""
    if not traces or not plot.position_axis:
        return None
    start = min(trace[:, 0].min() for trace in traces)
    end = max(trace[:, 0].max() for trace in traces)
    if not plot.has_continuous_positions:
        return _find_category_grid(plot, traces)
    axis = plot.position_axis.axis
    shared = _get_marker_positions(plot)
    is_shared = len(shared) > 2 and max(abs(shared[[0, -1]] - (start, end))) < np.diff(shared).min()
    if (
        is_shared
        and not plot.position_axis.date_step
        and _fits(plot, traces, shared, MIN_PITCH_PX, MAX_CALENDAR_MISFIT)
    ):
        return shared
    low, high = sorted((axis.to_value(start), axis.to_value(end)))
    if plot.position_axis.has_year_labels:
        years = _to_pixels(axis, _get_multiples(low, high, 1))
        if _fits(plot, traces, years, MIN_CALENDAR_PITCH_PX, MAX_CALENDAR_MISFIT):
            return _coarsen(years, traces)
        return None
    min_pitch = MIN_CALENDAR_PITCH_PX if axis.scale == "date" else MIN_PITCH_PX
    for values in _list_candidate_values(axis, low, high):
        grid = _to_pixels(axis, values)
        is_spanned = len(grid) and max(abs(grid[[0, -1]] - (start, end))) < 3 * plot.tolerance_px
        if is_spanned and _fits(plot, traces, grid, min_pitch, MAX_MISFIT):
            return grid
    return None


def _get_marker_positions(plot: Plot) -> Array:
    """Return the x of the largest series with markers. Other lines' markers may be undetected."""
    marked = [draft.points for draft in plot.extracted if draft.type == "line"]
    return np.unique([point.position for point in max(marked, key=len, default=[])])


def _to_pixels(axis: Axis, values: Sequence[float]) -> Array:
    return np.sort([axis.to_pixel(value) for value in values])


def _get_multiples(low: float, high: float, step: float) -> list[float]:
    first, last = round(low / step), round(high / step)
    return (
        [index * step for index in range(first, last + 1)] if last - first < MAX_GRID_SIZE else []
    )


def _list_candidate_values(axis: Axis, low: float, high: float) -> Iterator[list[float]]:
    """Yield grids of axis values, the coarsest first."""
    ticks = [tick.value for tick in axis.ticks]
    yield ticks
    if axis.scale == "date" and 400 < low < high < datetime.date.max.toordinal() - 400:
        first, last = (datetime.date.fromordinal(round(day)) for day in (low, high))
        months = [12 * day.year + day.month - 1 + day.day / 31 for day in (first, last)]
        for month_count in (12, 3, 1):
            indices = map(int, _get_multiples(months[0], months[1], month_count))
            yield [datetime.date(index // 12, index % 12 + 1, 1).toordinal() for index in indices]
        yield _get_multiples(low, high, 1)
    elif axis.scale == "linear" and (tick_step := float(np.diff(ticks).min())) > 0:
        power = 10 ** math.floor(math.log10(tick_step) + 1e-9)
        for step in sorted({tick_step, tick_step / 2, power, min(1, power)}, reverse=True):
            yield _get_multiples(low, high, step)


def _find_category_grid(plot: Plot, traces: Sequence[Array]) -> Array | None:
    labels = np.array(plot.category_pixels)
    if len(labels) < 2:
        return None
    for parts in (2, 3, 4):  # only every n-th category may have a label
        indices = np.arange(parts * (len(labels) - 1) + 1) / parts
        grid = np.interp(indices, range(len(labels)), labels)
        if not _fits(plot, traces, labels, 0, 2 * MAX_CALENDAR_MISFIT) and _fits(
            plot, traces, grid, MIN_PITCH_PX, MAX_MISFIT
        ):
            return grid
    return labels


def _fits(
    plot: Plot, traces: Sequence[Array], grid: Array, min_pitch_px: float, max_misfit: float
) -> bool:
    if len(grid) < 2 or np.diff(grid).min() < min_pitch_px:
        return False
    misfits = []
    for trace in traces:
        knots = get_spanned_knots(grid, trace)
        misfits.append(compute_misfits(trace, knots, fit_knots(trace, knots)))
    return bool(np.percentile(np.concatenate(misfits), 95) < max_misfit * plot.tolerance_px)


def _coarsen(grid: Array, traces: Sequence[Array]) -> Array:
    """Keep every n-th knot if the curves bend only there."""
    bends = np.zeros(len(grid))
    for trace in traces:
        knots = get_spanned_knots(grid, trace)
        bends[np.searchsorted(grid, knots[1:-1])] += abs(np.diff(fit_knots(trace, knots), 2))
    for step in COARSER_YEAR_STEPS:
        is_kept = np.arange(len(grid)) % step == 0
        if is_kept[-1] and is_kept.sum() > 3:
            threshold = max(MIN_BEND_PX, 3 * np.percentile(bends[~is_kept], 75))
            if np.median(bends[is_kept][1:-1]) > threshold:
                return np.asarray(grid[is_kept])
    return grid


def get_spanned_knots(grid: Array, trace: Array) -> Array:
    """Return the knots from the one nearest to the start of `trace` to the one nearest its end."""
    first, last = (abs(grid - x).argmin() for x in (trace[:, 0].min(), trace[:, 0].max()))
    return grid[first : last + 1]


def sample_trace(plot: Plot, trace: Array, grid: Array | None) -> Array:
    """Return the data points [n, 2] of `trace`: on `grid`, or else its vertices."""
    if grid is None:
        return np.asarray(trace[simplify(trace, SIMPLIFICATION_TOLERANCE * plot.tolerance_px)])
    knots = get_spanned_knots(grid, trace)
    return np.stack([knots, measure_heights(plot, trace, knots)], 1)


def measure_heights(plot: Plot, trace: Array, knots: Array) -> Array:
    """Return the y of `trace` at `knots`, whether straight segments or a spline join them."""
    heights = fit_knots(trace, knots)
    misfit = np.percentile(compute_misfits(trace, knots, heights), 80)
    is_sparse = len(knots) > 1 and np.median(np.diff(knots)) > MAX_SPLINE_PIECE_PX
    is_spline = is_sparse and misfit > MAX_MISFIT * plot.tolerance_px
    return interpolate_y(trace, knots) if is_spline else heights
