"""The long table: a row per value."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.frames import format_flags
from chartlocal.datamodel.point import INTERVAL_FIELDS
from chartlocal.datamodel.table import Field
from chartlocal.runs.chart_records import to_extraction
from chartlocal.runs.reader import Run
from chartlocal.runs.schema import ChartRecord

COLUMNS = (
    *("chart", "row", "series", "value", "unit", "confidence", "origin", "source", "page"),
    *("x_value", *INTERVAL_FIELDS, "flags", "status", "x_axis", "y_axis", "caption"),
)


class ChartSelection:
    """The charts of `run` that have one of `statuses`; without any, all. Iterable repeatedly."""

    def __init__(self, run: Run, statuses: Iterable[str] = ()) -> None:
        self.run, self._statuses = run, {*statuses}

    def __iter__(self) -> Iterator[Extraction]:
        for record in self.iterate_records():
            yield replace(to_extraction(record), file=self.run.store.source_paths.get_label(record))

    def iterate_records(self) -> Iterator[ChartRecord]:
        records = self.run.iterate_records()
        return (item for item in records if not self._statuses or item.status in self._statuses)


def iterate_rows(results: Iterable[Extraction]) -> Iterator[tuple[Field, ...]]:
    """Yield the `COLUMNS` of each cell that has a value."""
    for result in results:
        table, units = result.table, result.table.units
        for label, cells in zip(table.rows, result.cells, strict=True):
            for series_name, unit, cell in zip(table.columns, units, cells, strict=True):
                if cell.value is not None:
                    yield (
                        *(result.name, label, series_name, cell.value, cell.unit or unit),
                        *(cell.confidence, cell.origin, result.file, result.page, cell.x_value),
                        *(getattr(cell, name) for name in INTERVAL_FIELDS),
                        *(format_flags(cell) or None, result.status),
                        *(table.x_axis, table.y_axis, result.caption),
                    )
