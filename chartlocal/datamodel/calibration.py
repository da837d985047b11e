"""The `calibration` of chart records and of `Extraction`: a summary of the value axes."""

from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from chartlocal.datamodel.axis import Axis, AxisTick
from chartlocal.datamodel.chart import ChartData


def describe_calibration(data: ChartData) -> dict[str, Any] | None:
    if data.fit is None:
        return None
    x_axis_ids = {series.x_axis_id for series in data.series}
    value_axes = [axis for axis in data.axes if axis.id not in x_axis_ids]
    axis_indices = {axis.id: index for index, axis in enumerate(value_axes)}
    return {
        "kind": data.kind,
        "fit": data.fit,
        "axes": [
            {
                "along": axis.along,
                "scale": axis.scale,
                "unit": axis.unit,
                "ticks": [{"value": tick.value, "pixel": tick.pixel} for tick in axis.ticks],
                "residual": axis.residual_px,
                "on_tick_marks": axis.on_tick_marks,
            }
            for axis in value_axes
        ],
        "series": [
            {"axis": axis_indices.get(series.value_axis_id or "", 0), "colour": series.color}
            if series.color
            else None
            for series in data.table_series
        ],
    }


def apply_calibration(data: ChartData, calibration: dict[str, Any]) -> ChartData:
    """Invert `describe_calibration`, for records that have no `axes` and `series`."""
    axes = tuple(
        Axis(
            f"value{index}",
            axis["along"],
            axis["scale"],
            tuple(AxisTick(tick["value"], tick["pixel"]) for tick in axis["ticks"]),
            unit=axis["unit"],
            residual_px=axis["residual"],
            on_tick_marks=axis["on_tick_marks"],
        )
        for index, axis in enumerate(calibration["axes"])
    )
    layout, _, series_type = calibration["kind"].rpartition("_")
    styles = chain(calibration["series"], repeat(None))
    series = tuple(
        replace(
            series,
            type=series_type or "unknown",
            is_stacked=layout == "stacked",
            value_axis_id=axes[style["axis"] if style else 0].id if axes else None,
            color=style["colour"] if style else None,
        )
        for series, style in zip(data.series, styles, strict=False)
    )
    return replace(data, series=series, axes=axes, fit=calibration["fit"])
