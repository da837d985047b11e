"""`summary.csv`: a row per chart."""

import csv
import io

from chartlocal.datamodel.table import Field, format_csv
from chartlocal.files import append_text, read_text, write_text
from chartlocal.runs.schema import ChartRecord
from chartlocal.runs.store import ChartStore

SCORE_FIELDS = ("confidence", "u_med", "u_mean", "u_max")
SUMMARY_COLUMNS = (
    *("name", "source", "page", "status", "rows", "columns", "samples"),
    *(*SCORE_FIELDS, "seconds", "message", "reviewed"),
)


def get_summary_row(store: ChartStore, record: ChartRecord) -> tuple[Field, ...]:
    scores = (getattr(record, name) for name in SCORE_FIELDS)
    return (
        *(record.name, store.source_paths.get_label(record), record.page, record.status),
        *map(len, (record.rows, record.columns, record.samples)),
        *(None if score is None else float(f"{score:.4g}") for score in scores),
        *(record.seconds, record.message, record.reviewed),
    )


class SummaryWriter:
    """Appends a row as each chart finishes. `flush` sorts the rows and removes outdated ones."""

    def __init__(self, store: ChartStore) -> None:
        self._store = store
        self._lines: dict[str, str] = {}

    def add(self, record: ChartRecord) -> None:
        self._lines[record.name] = format_csv([get_summary_row(self._store, record)])

    def append(self, record: ChartRecord) -> None:
        self.add(record)
        append_text(self._store.directory.summary_path, self._lines[record.name])

    def remove(self, name: str) -> None:
        self._lines.pop(name, None)

    def flush(self) -> None:
        lines = "".join(self._lines[name] for name in sorted(self._lines))
        write_text(self._store.directory.summary_path, format_csv([SUMMARY_COLUMNS]) + lines)


def update_summary_row(store: ChartStore, record: ChartRecord) -> None:
    """Replace the row of `record` without reading the other records."""
    path = store.directory.summary_path
    old_text = read_text(path) if path.is_file() else ""
    _, *rows = [*csv.reader(io.StringIO(old_text))] or [[]]
    rows += csv.reader(io.StringIO(format_csv([get_summary_row(store, record)])))
    buffer = io.StringIO()
    unique_rows = {row[0]: row for row in rows if row}.values()
    csv.writer(buffer, lineterminator="\n").writerows([SUMMARY_COLUMNS, *unique_rows])
    write_text(path, buffer.getvalue())
