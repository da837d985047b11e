"""Conversion between `ChartData` and `TableRecord`."""

from dataclasses import replace
from typing import Any

from chartlocal.datamodel.axis import Axis, AxisTick
from chartlocal.datamodel.calibration import apply_calibration, describe_calibration
from chartlocal.datamodel.chart import AUXILIARY_TYPES, ChartData, Row, Series, collect_points
from chartlocal.datamodel.point import EMPTY_CELL, Cell
from chartlocal.datamodel.table import format_csv
from chartlocal.runs.schema import (
    AxisRecord,
    CellRecord,
    PointRecord,
    SeriesRecord,
    TableRecord,
    TickRecord,
)

# The keys that are also attributes of the public `Cell`.
CELL_KEYS = tuple(key for key in PointRecord.__struct_fields__ if key not in ("row", "support"))


def to_table_record(data: ChartData, completeness: float) -> TableRecord:
    return TableRecord(
        corner=data.corner,
        rows=data.table.rows,
        row_ids=tuple(row.id for row in data.rows),
        columns=data.table.columns,
        column_ids=tuple(series.id for series in data.table_series),
        cells=tuple(
            CellRecord(
                row=row.label,
                row_id=row.id,
                column=series.name,
                column_id=series.id,
                **_get_cell_fields(cell),
            )
            for row, cells in zip(data.rows, data.cells, strict=True)
            for series, cell in zip(data.table_series, cells, strict=True)
        ),
        axes=tuple(map(to_axis_record, data.axes)),
        series=tuple(_to_series_record(series, data.rows) for series in data.series),
        calibration=describe_calibration(data),
        geometry=data.geometry,
        completeness=completeness,
    )


def to_chart_data(record: TableRecord) -> ChartData:
    """Convert `record`, in which empty cells and the `series` of columns may be missing."""
    cell_records = {(cell.row_id, cell.column_id): cell for cell in record.cells}
    cells = tuple(
        tuple(_to_cell(cell_records.get((row_id, column_id))) for column_id in record.column_ids)
        for row_id in record.row_ids
    )
    series_records = {series.id: series for series in record.series or ()}
    series = []
    for index, (series_id, name) in enumerate(zip(record.column_ids, record.columns, strict=True)):
        series_record = series_records.pop(series_id, None) or SeriesRecord(id=series_id)
        ranks = {row_id: rank for rank, row_id in enumerate(series_record.row_order or ())}
        points = sorted(
            collect_points(record.rows, cells, index),
            key=lambda point: ranks.get(record.row_ids[point.row_index or 0], len(ranks)),
        )
        series.append(replace(_to_series(series_record), name=name, points=tuple(points)))
    series += [_to_series(item) for item in series_records.values() if item.type in AUXILIARY_TYPES]
    data = ChartData(
        tuple(series),
        tuple(map(Row, record.row_ids, record.rows, strict=True)),
        tuple(map(to_axis, record.axes)),
        record.corner,
        fit=record.calibration["fit"] if record.calibration else None,
        geometry=record.geometry,
    )
    if record.series is None and record.calibration:
        return apply_calibration(data, record.calibration)
    return data


def format_table_csv(record: TableRecord) -> str:
    """Return what `to_chart_data(record).table.to_csv()` does, without the conversion."""
    values = {(cell.row_id, cell.column_id): cell.value for cell in record.cells}
    rows = (
        (label, *(values.get((row_id, column_id)) for column_id in record.column_ids))
        for row_id, label in zip(record.row_ids, record.rows, strict=True)
    )
    return format_csv([(record.corner, *record.columns), *rows])


def to_axis_record(axis: Axis) -> AxisRecord:
    return AxisRecord(
        id=axis.id,
        along=axis.along,
        scale=axis.scale,
        ticks=tuple(TickRecord(tick.value, tick.pixel, tick.label) for tick in axis.ticks),
        title=axis.title,
        unit=axis.unit,
        residual=axis.residual_px,
        on_tick_marks=axis.on_tick_marks,
    )


def to_axis(record: AxisRecord) -> Axis:
    return Axis(
        id=record.id,
        along=record.along,
        scale=record.scale,
        ticks=tuple(AxisTick(tick.value, tick.pixel, tick.label) for tick in record.ticks),
        title=record.title,
        unit=record.unit,
        residual_px=record.residual,
        on_tick_marks=record.on_tick_marks,
    )


def _get_cell_fields(cell: Cell) -> dict[str, Any]:
    return {key: getattr(cell, key) for key in (*CELL_KEYS, "support")}


def _to_cell(record: PointRecord | None) -> Cell:
    return Cell(**{key: getattr(record, key) for key in CELL_KEYS}) if record else EMPTY_CELL


def _to_series_record(series: Series, rows: tuple[Row, ...]) -> SeriesRecord:
    record = SeriesRecord(
        id=series.id,
        name=series.name,
        type=series.type,
        x_axis_id=series.x_axis_id,
        value_axis_id=series.value_axis_id,
        color=series.color,
        stacked=series.is_stacked,
    )
    row_indices = [point.row_index or 0 for point in series.points]
    if series.is_auxiliary:
        record.points = tuple(
            PointRecord(row=point.label, **_get_cell_fields(point.to_cell()))
            for point in series.points
        )
    elif row_indices != sorted(row_indices):
        record.row_order = tuple(rows[index].id for index in row_indices)
    return record


def _to_series(record: SeriesRecord) -> Series:
    return Series(
        name=record.name,
        type=record.type,
        points=tuple(_to_cell(point).to_point(point.row, None) for point in record.points or ()),
        id=record.id,
        x_axis_id=record.x_axis_id,
        value_axis_id=record.value_axis_id,
        color=record.color,
        is_stacked=record.stacked,
    )
