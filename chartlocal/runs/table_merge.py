"""Carrying the changes in an edited table over to a chart's data."""

import contextlib
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from chartlocal.datamodel.chart import ChartData, Row, Series
from chartlocal.datamodel.point import Point
from chartlocal.datamodel.table import Table

RELATIVE_TOLERANCE = 1e-9
"""Spreadsheets save about ten significant digits."""


def merge_edited_table(data: ChartData, table: Table) -> ChartData:
    """Return `data` with the labels and values of `table`. Unchanged points keep their fields."""
    row_matches = _match_labels(table.rows, data.table.rows)
    row_ids = _assign_ids(row_matches, [row.id for row in data.rows], "r")
    labels = _keep_spelling(table.rows, data.table.rows, row_matches)
    column_matches = _match_labels(table.columns, data.table.columns)
    auxiliary = [series for series in data.series if series.is_auxiliary]
    series_ids = [series.id for series in (*data.table_series, *auxiliary)]
    column_ids = _assign_ids(column_matches, series_ids, "c")
    names = _keep_spelling(table.columns, data.table.columns, column_matches)
    has_x = any(point.x is not None for _, point in data.iterate_points())
    merged = []
    for column_index, match in enumerate(column_matches):
        series = Series("") if match is None else data.table_series[match]
        ranked = {point.row_index: (rank, point) for rank, point in enumerate(series.points)}
        points = []
        for row_index, (label, row_match) in enumerate(zip(labels, row_matches, strict=True)):
            rank, point = ranked.get(row_match, (len(ranked), Point(None)))
            value = table.values[row_index][column_index]
            if value is not None or row_match in ranked:
                if has_x and label != point.label:
                    point = replace(point, x=_parse_x(label, point.x))
                point = _set_value(replace(point, label=label, row_index=row_index), value)
                points.append((rank, point))
        if [*ranked] != sorted(ranked, key=lambda index: index or 0):  # a curve that turns back
            points.sort(key=lambda item: item[0])
        merged.append(
            replace(
                series,
                name=names[column_index],
                id=column_ids[column_index],
                points=tuple(point for _, point in points),
            )
        )
    return replace(
        data,
        series=(*merged, *auxiliary),
        rows=tuple(map(Row, row_ids, labels, strict=True)),
        corner=table.corner,
    )


def _match_labels(labels: Sequence[str], stored: Sequence[str]) -> list[int | None]:
    """Return each label's index in `stored`: by equal text, or else by equal index if renamed."""
    indices: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, label in enumerate(stored):
        indices[_normalize_label(label)].append(index)
    matches = [
        queue.popleft() if (queue := indices[_normalize_label(label)]) else None for label in labels
    ]
    unmatched = {*range(len(stored))} - {*matches} if len(labels) == len(stored) else set()
    return [
        index if match is None and index in unmatched else match
        for index, match in enumerate(matches)
    ]


def _normalize_label(label: str) -> str:
    """Undo what a spreadsheet does to a label that looks like a number, such as 1.50 to 1,5."""
    with contextlib.suppress(ValueError):
        return repr(float(label.replace(",", ".")))
    return label.strip()


def _keep_spelling(
    labels: Sequence[str], stored: Sequence[str], matches: Sequence[int | None]
) -> list[str]:
    return [
        stored[match]
        if match is not None and _normalize_label(label) == _normalize_label(stored[match])
        else label
        for label, match in zip(labels, matches, strict=True)
    ]


def _assign_ids(matches: Iterable[int | None], stored_ids: Sequence[str], prefix: str) -> list[str]:
    used_ids = {*stored_ids}
    new_ids = (name for index in itertools.count() if (name := f"{prefix}{index}") not in used_ids)
    return [next(new_ids) if match is None else stored_ids[match] for match in matches]


def _parse_x(label: str, default: float | str | None) -> float | str | None:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(label.replace(",", "."))):
            return number
    with contextlib.suppress(ValueError):
        return date.fromisoformat(label).isoformat()
    return default


def _set_value(point: Point, value: float | None) -> Point:
    if value is None or point.value is None:
        is_unchanged = value == point.value
    else:
        is_unchanged = math.isclose(value, point.value, rel_tol=RELATIVE_TOLERANCE)
    if is_unchanged:
        return point
    return replace(
        point,
        value=value,
        origin="edited",
        confidence=None if value is None else 1.0,
        doubt=None,
        typed_fields=tuple(sorted({*point.typed_fields, "value"})),
    )
