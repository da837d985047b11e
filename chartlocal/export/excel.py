"""A workbook: the long table, the summary, and for a small run a sheet per chart."""

import contextlib
import io
import itertools
import re
import tempfile
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from chartlocal.datamodel.table import Field
from chartlocal.export.rows import COLUMNS, ChartSelection, iterate_rows
from chartlocal.files import encode
from chartlocal.runs.summary import SUMMARY_COLUMNS, get_summary_row

MAX_SHEET_ROWS = 1_048_575
MAX_CHART_SHEETS = 200
MAX_SHEET_NAME_LENGTH = 31


def write_workbook(charts: ChartSelection, path: Path) -> None:
    # The archive is built in memory: after a failed write, XlsxWriter leaves its ZipFile open.
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as directory:
        book = Workbook(
            buffer,
            {"constant_memory": True, "use_zip64": len(charts.run) > 10_000, "tmpdir": directory},
        )
        try:
            _add_tables(book, charts)
            book.close()
        except FileCreateError as error:
            cause: OSError = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # closes the ZipFile before `buffer`
            raise cause from None
        finally:
            for sheet in book.worksheets():
                with contextlib.suppress(OSError):  # it fails again after a failed write
                    sheet.row_data_fh.close()
    path.write_bytes(buffer.getbuffer())


def _add_tables(book: Any, charts: ChartSelection) -> None:
    _add_table(book, "values", COLUMNS, iterate_rows(charts))
    summary = [get_summary_row(charts.run.store, record) for record in charts.iterate_records()]
    _add_table(book, "summary", SUMMARY_COLUMNS, summary)
    for result in charts if len(summary) <= MAX_CHART_SHEETS else ():
        if (table := result.table).rows:
            rows = ((label, *row) for label, row in zip(table.rows, table.values, strict=True))
            _add_table(book, result.name, (table.corner, *table.columns), rows)


def _add_table(
    book: Any, name: str, header: Sequence[str], rows: Iterable[Sequence[Field]]
) -> None:
    """Rows beyond `MAX_SHEET_ROWS` continue on further sheets."""
    sheet = _add_sheet(book, name, header)
    for index, row in enumerate(rows):
        if index and index % MAX_SHEET_ROWS == 0:
            sheet = _add_sheet(book, name, header)
        _write_row(sheet, 1 + index % MAX_SHEET_ROWS, row)


def _add_sheet(book: Any, name: str, header: Sequence[str]) -> Any:
    name = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", encode(name).decode())
    used_names = {"history", *map(str.lower, book.sheetnames)}  # Excel reserves "History"
    suffixes = itertools.chain([""], (f" {number}" for number in itertools.count(2)))
    names = ((name + suffix)[-MAX_SHEET_NAME_LENGTH:] for suffix in suffixes)
    sheet = book.add_worksheet(next(name for name in names if name.lower() not in used_names))
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 16)
    _write_row(sheet, 0, header, book.add_format({"bold": True}))
    return sheet


def _write_row(sheet: Any, row_index: int, row: Iterable[Field], cell_format: Any = None) -> None:
    for column_index, value in enumerate(row):
        if isinstance(value, str):  # `write` would turn it into a formula or a link
            sheet.write_string(row_index, column_index, encode(value).decode(), cell_format)
        elif value is not None:
            sheet.write_number(row_index, column_index, value)
