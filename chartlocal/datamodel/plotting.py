"""Drawing a chart's data with Matplotlib, to compare it with the original."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.dates import date2num

from chartlocal.datamodel.chart import ChartData, Series
from chartlocal.datamodel.point import Point

GROUP_WIDTH = 0.8
LINE_STYLES: dict[str, dict[str, Any]] = {
    "step": {"drawstyle": "steps-post"},
    "fit": {"linestyle": "--"},
    "reference": {"linestyle": ":"},
    **{name: {"linestyle": "", "marker": "o"} for name in ("scatter", "dots", "outliers")},
}


def plot_chart(data: ChartData, ax: Axes | None = None) -> Axes:
    """Draw `data` with its values on the vertical axis."""
    ax = ax or pyplot.subplots(layout="constrained")[1]
    ax.set_title(data.title or "", parse_math=False)
    series_types = {series.type for series in data.table_series}
    if series_types == {"pie"}:
        points = _get_points(data.table_series[0])
        labels = [point.label for point in points]
        ax.pie(_get_values(points, "value"), labels=labels, textprops={"parse_math": False})
    elif series_types == {"heatmap"}:
        ax.figure.colorbar(ax.imshow(np.array(data.table.values, float), aspect="auto"), ax=ax)
        ax.set_xticks(range(len(data.table.columns)), data.table.columns, parse_math=False)
        ax.set_yticks(range(len(data.rows)), data.table.rows, parse_math=False)
    elif data.series:
        _plot_cartesian(data, ax)
    return ax


def _plot_cartesian(data: ChartData, ax: Axes) -> None:
    grouped = [s for s in data.series if s.type in ("bar", "box") and not s.is_stacked]
    width = GROUP_WIDTH / max(1, len(grouped))
    value_axes: dict[str | None, Axes] = {}
    stack_tops: defaultdict[tuple[float, bool], float] = defaultdict(float)
    legend = []
    for index, series in enumerate(data.series):
        if series.value_axis_id not in value_axes:
            value_axes[series.value_axis_id] = _add_value_axis(data, series, ax, bool(value_axes))
        points = _get_points(series)
        positions = np.array([_get_position(data, point) for point in points], float)
        spacing = np.diff(np.unique(positions)).min(initial=np.inf)
        step = width * (spacing if np.isfinite(spacing) else 1)
        if series in grouped:
            positions += step * (grouped.index(series) - (len(grouped) - 1) / 2)
        bases = np.zeros(len(points))
        for point_index, point in enumerate(points if series.is_stacked else ()):
            key = positions[point_index], (point.value or 0) < 0
            bases[point_index] = stack_tops[key]
            stack_tops[key] += point.value or 0
        target, color = value_axes[series.value_axis_id], series.color or f"C{index}"
        handle = _draw_series(target, series, positions, bases, step, color)
        legend += [] if series.is_auxiliary else [(handle, series.name)]
    _configure_x_axis(data, ax)
    if len(legend) > 1:
        for text in ax.legend(*zip(*legend, strict=True)).get_texts():
            text.set_parse_math(False)


def _draw_series(
    ax: Axes, series: Series, positions: Any, bases: Any, width: float, color: str
) -> Any:
    """Return the artist for the legend."""
    points = _get_points(series)
    values, low, high = (_get_values(points, name) for name in ("value", "low", "high"))
    ax.vlines(positions, bases + np.fmin(low, values), bases + np.fmax(high, values), "black", lw=1)
    match series.type:
        case "bar":
            return ax.bar(positions, values, width, bases, color=color)
        case "histogram":
            widths = _get_values(points, "x_end") - _get_values(points, "x_start")
            return ax.bar(positions, values, widths, bases, color=color, edgecolor="white")
        case "box":
            q1, q3 = _get_values(points, "q1"), _get_values(points, "q3")
            ax.hlines(values, positions - width / 2, positions + width / 2, "black", zorder=4)
            return ax.bar(positions, q3 - q1, width, q1, color=color, zorder=3)
        case "area":
            return ax.fill_between(positions, bases, bases + values, color=color, alpha=0.7)
    style = LINE_STYLES.get(series.type, {"marker": "."})
    return ax.plot(positions, bases + values, color=color, **style)[0]


def _add_value_axis(data: ChartData, series: Series, ax: Axes, is_secondary: bool) -> Axes:
    target, axis = ax.twinx() if is_secondary else ax, data.get_axis(series.value_axis_id)
    default_title = data.x_axis if axis and axis.along == "x" else data.y_axis
    title = (axis and axis.title) or (None if is_secondary else default_title)
    target.set_ylabel(title or "", parse_math=False)
    if axis and axis.scale in ("log", "symlog"):
        target.set_yscale(axis.scale)
    return target


def _configure_x_axis(data: ChartData, ax: Axes) -> None:
    x_values = [point.x for _, point in data.iterate_points()]
    axis = data.get_axis(data.series[0].x_axis_id)
    ax.set_xlabel(data.corner, parse_math=False)
    if None in x_values:
        ax.set_xticks(range(len(data.rows)), data.table.rows, parse_math=False)
    elif any(isinstance(x, str) for x in x_values):
        ax.xaxis_date()
    elif axis and axis.scale == "log":
        ax.set_xscale("log")


def _get_points(series: Series) -> list[Point]:
    return [point for point in series.points if point.value is not None]


def _get_values(points: Sequence[Point], field_name: str) -> Any:
    return np.array([getattr(point, field_name) for point in points], float)


def _get_position(data: ChartData, point: Point) -> float:
    if isinstance(point.x, str):
        return float(date2num(datetime.fromisoformat(point.x)))  # type: ignore[no-untyped-call]
    if point.x is not None:
        return point.x
    if point.row_index is not None:
        return float(point.row_index)
    return float(data.table.rows.index(point.label)) if point.label in data.table.rows else np.nan
