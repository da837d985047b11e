"""Build the result's `ChartData` from a `MergePlan`."""

from dataclasses import replace

from chartlocal.datamodel.chart import ChartData, Row, Series
from chartlocal.datamodel.point import EMPTY_CELL, Cell, Point
from chartlocal.reconcile.confidence import (
    compute_features,
    explain_low_confidence,
    predict_confidence,
)
from chartlocal.reconcile.evidence import Evidence
from chartlocal.reconcile.naming import (
    choose_captions,
    choose_corner,
    choose_row_label,
    choose_series_name,
    choose_unit,
)
from chartlocal.reconcile.policy import Link, MergePlan, prefers_model_value


def merge_data(evidence: Evidence, plan: MergePlan) -> ChartData:
    """Measured series keep their type, axes, positions and intervals. Auxiliary ones are copied."""
    labels = [choose_row_label(evidence, plan, row) for row in plan.rows]
    members = [_merge_series(evidence, plan, index, labels) for index in range(len(plan.columns))]
    members += [series for series in evidence.measured.series if series.is_auxiliary]
    captions = choose_captions(evidence)
    return replace(
        evidence.measured,
        series=tuple(replace(series, id=f"c{index}") for index, series in enumerate(members)),
        rows=tuple(Row(f"r{index}", label) for index, label in enumerate(labels)),
        corner=choose_corner(evidence, captions),
        **captions,  # type: ignore[arg-type]
    )


def _merge_series(
    evidence: Evidence, plan: MergePlan, column_index: int, labels: list[str]
) -> Series:
    column = plan.columns[column_index]
    series = Series("")
    if column.measured_index is not None:
        series = evidence.measured.table_series[column.measured_index]
    axis = evidence.measured.get_axis(series.value_axis_id)
    measured_unit = axis.unit if axis else None
    points = {}
    for row_index, row in enumerate(plan.rows):
        cell = EMPTY_CELL
        if row.model_index is not None and column.model_index is not None:
            cell = evidence.model.cells[row.model_index][column.model_index]
        mark = evidence.marks.get((row.measured_index, column.measured_index))
        if mark is None and cell is EMPTY_CELL:
            continue
        point = _merge_point(evidence, plan, cell, mark, row, column)
        unit = choose_unit(evidence, (mark and mark.unit) or measured_unit, cell.unit)
        if point.origin == "read" and point.value == cell.value:
            unit = choose_unit(evidence, None, cell.unit) or unit
        unit = None if point.value is None else unit
        points[row] = replace(point, label=labels[row_index], row_index=row_index, unit=unit)
    order = [*points]
    if plan.is_measured and all(row.measured_index is not None for row in order):
        # A curve may revisit an x, so its drawing order differs from the row order.
        ranks = {point.row_index: rank for rank, point in enumerate(series.points)}
        order.sort(key=lambda row: ranks.get(row.measured_index, len(ranks)))
    name = choose_series_name(evidence, plan, column_index)
    return replace(series, name=name, points=tuple(points[row] for row in order))


def _merge_point(
    evidence: Evidence, plan: MergePlan, cell: Cell, mark: Point | None, row: Link, column: Link
) -> Point:
    if mark is None:
        # In a measured row of a measured table, a value without a mark or a label is invented.
        is_measured = plan.is_measured and row.measured_index is not None
        if cell.value is None or (is_measured and not evidence.is_printed(cell.value)):
            return Point(None, readings=cell.readings)
        return _set_confidence(evidence, cell.to_point("", None), None, None)

    assert column.measured_index is not None
    point = replace(
        mark,
        readings=cell.readings,
        relative_mad=cell.relative_mad,
        agreement=cell.agreement,
        measured=mark.value if mark.measured is None else mark.measured,
        x=mark.x if plan.is_measured or cell.x_value is None else cell.x_value,
    )
    if cell.value is None:
        if (
            plan.is_measured
            or (mark.confidence or 0) >= evidence.parameters.min_override_confidence
        ):
            return point
        return Point(None, readings=cell.readings, measured=point.measured)
    if not prefers_model_value(evidence, plan, cell.value, mark, column.measured_index):
        return point
    is_on_mark = evidence.is_on_mark(cell.value, mark, column.measured_index)
    point = replace(point, value=cell.value, origin="read")
    if cell.low is not None or not is_on_mark:
        point = replace(point, low=cell.low, high=cell.high, q1=None, q3=None)
    return _set_confidence(evidence, point, mark, is_on_mark)


def _set_confidence(
    evidence: Evidence, point: Point, mark: Point | None, is_on_mark: bool | None
) -> Point:
    features = compute_features(evidence, point, mark, is_on_mark)
    return replace(
        point, confidence=predict_confidence(features), doubt=explain_low_confidence(features)
    )
