"""A chart's data: axes, and series that each have their own points."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from chartlocal.datamodel.axis import Axis
from chartlocal.datamodel.point import EMPTY_CELL, Cell, Point
from chartlocal.datamodel.table import CAPTIONS, Grid, Table, format_number

SeriesType = Literal[
    "unknown",
    "bar",
    "line",
    "scatter",
    "area",
    "pie",
    "box",
    "histogram",
    "step",
    "heatmap",
    "fit",
    "reference",
    "outliers",
    "dots",
]
Geometry = Literal["raster", "vector"]
AUXILIARY_TYPES = ("fit", "reference", "outliers", "dots")
"""Series of these types are not part of the table."""


@dataclass(frozen=True)
class Row:
    """A line of the table. Labels may repeat, so edits refer to `id`."""

    id: str
    label: str


@dataclass(frozen=True)
class Series:
    name: str
    type: SeriesType = "unknown"
    points: tuple[Point, ...] = ()
    """In drawing order. A point whose `value` is None only keeps the evidence of an empty cell."""
    id: str = ""
    """Unique in its chart. `ChartData.from_series` assigns it."""
    x_axis_id: str | None = None
    value_axis_id: str | None = None
    color: str | None = None
    """As `#rrggbb`."""
    is_stacked: bool = False
    """Whether each value starts where the one below it ends."""

    @property
    def is_auxiliary(self) -> bool:
        return self.type in AUXILIARY_TYPES


@dataclass(frozen=True)
class ChartData:
    series: tuple[Series, ...] = ()
    rows: tuple[Row, ...] = ()
    axes: tuple[Axis, ...] = ()
    corner: str = ""
    """The header of the column of labels."""
    title: str | None = None
    source: str | None = None
    x_axis: str | None = None
    y_axis: str | None = None
    """The titles of the horizontal and the vertical axis."""
    fit: float | None = None
    """The fraction of the marks that the series explain. None if the chart was not measured."""
    geometry: Geometry | None = None
    """Whether the marks were detected in pixels or read from vector paths."""

    @classmethod
    def from_series(
        cls, series: Iterable[Series], categories: Sequence[str] = (), **attributes: Any
    ) -> ChartData:
        """Assign series ids, rows and labels.

        With `categories`, each point's `row_index` must index them. Without, the rows are the
        sorted union of the points' `x`; an `x` that repeats within a series gets several rows.
        """
        members = [replace(member, id=f"c{index}") for index, member in enumerate(series)]
        labels = categories
        if not categories:
            members, labels = _assign_rows_by_x(members)
        members = [_assign_labels(member, labels) for member in members]
        return cls(tuple(members), _make_rows(labels), **attributes)

    @classmethod
    def from_table(cls, table: Table, cells: Grid[Cell] | None = None) -> ChartData:
        """Convert a table. `cells`, if given, replace its values."""
        if cells is None:
            units = table.cell_units or [(None,) * len(table.columns)] * len(table.rows)
            cells = tuple(
                tuple(map(Cell, *row, strict=True)) for row in zip(table.values, units, strict=True)
            )
        series = tuple(
            Series(name, points=collect_points(table.rows, cells, index), id=f"c{index}")
            for index, name in enumerate(table.columns)
        )
        captions = {name: getattr(table, name) for name in CAPTIONS}
        return cls(series, _make_rows(table.rows), corner=table.corner, **captions)

    @property
    def table_series(self) -> tuple[Series, ...]:
        """The series that are the table's columns."""
        return tuple(series for series in self.series if not series.is_auxiliary)

    @cached_property
    def cells(self) -> Grid[Cell]:
        columns = [
            {point.row_index: point.to_cell() for point in series.points}
            for series in self.table_series
        ]
        return tuple(
            tuple(column.get(row_index, EMPTY_CELL) for column in columns)
            for row_index in range(len(self.rows))
        )

    @cached_property
    def table(self) -> Table:
        return Table(
            rows=tuple(row.label for row in self.rows),
            columns=tuple(series.name for series in self.table_series),
            values=tuple(tuple(cell.value for cell in row) for row in self.cells),
            cell_units=tuple(tuple(cell.unit for cell in row) for row in self.cells),
            corner=self.corner,
            **{name: getattr(self, name) for name in CAPTIONS},
        )

    @property
    def kind(self) -> str:
        """The most frequent series type, with the prefix `stacked_` or `grouped_` if it applies."""
        counts = Counter((series.type, series.is_stacked) for series in self.table_series)
        counts.pop(("unknown", False), None)
        for (series_type, is_stacked), count in counts.most_common(1):
            if is_stacked:
                return f"stacked_{series_type}"
            return "grouped_bar" if series_type == "bar" and count > 1 else series_type
        return ""

    def get_axis(self, axis_id: str | None) -> Axis | None:
        return next((axis for axis in self.axes if axis.id == axis_id), None)

    def iterate_points(self) -> Iterator[tuple[Series, Point]]:
        """Yield each point that has a value, with its series. Auxiliary series are included."""
        for series in self.series:
            yield from ((series, point) for point in series.points if point.value is not None)


def collect_points(
    labels: Sequence[str], cells: Grid[Cell], column_index: int
) -> tuple[Point, ...]:
    """Convert the non-empty cells of one column to points."""
    return tuple(
        row[column_index].to_point(label, row_index)
        for row_index, (label, row) in enumerate(zip(labels, cells, strict=True))
        if row[column_index] != EMPTY_CELL
    )


def format_x(x: float | str | None) -> str:
    return x if isinstance(x, str) else format_number(x)


def _make_rows(labels: Iterable[str]) -> tuple[Row, ...]:
    return tuple(Row(f"r{index}", label) for index, label in enumerate(labels))


def _assign_labels(series: Series, labels: Sequence[str]) -> Series:
    points = []
    for point in series.points:
        if point.row_index is None:
            points.append(replace(point, label=point.label or format_x(point.x)))
        else:
            row_index = None if series.is_auxiliary else point.row_index
            points.append(replace(point, label=labels[point.row_index], row_index=row_index))
    return replace(series, points=tuple(points))


def _assign_rows_by_x(members: list[Series]) -> tuple[list[Series], list[str]]:
    """Return the series with `row_index` set, and the row labels."""
    row_keys = {series.id: _get_row_keys(series) for series in members if not series.is_auxiliary}
    labels = {
        key: point.label or format_x(point.x)
        for series in reversed(members)
        for key, point in zip(row_keys.get(series.id, ()), series.points, strict=False)
    }
    row_indices = {key: index for index, key in enumerate(sorted(labels))}
    for index, series in enumerate(members):
        if series.id in row_keys:
            pairs = zip(series.points, row_keys[series.id], strict=True)
            points = tuple(replace(point, row_index=row_indices[key]) for point, key in pairs)
            members[index] = replace(series, points=points)
    return members, [labels[key] for key in row_indices]


def _get_row_keys(series: Series) -> list[tuple[float | str | None, int]]:
    """Return each point's `x`, and the number of earlier points with that `x`."""
    counts: Counter[float | str | None] = Counter()
    keys = []
    for point in series.points:
        keys.append((point.x, counts[point.x]))
        counts[point.x] += 1
    return keys
