"""The long table as Parquet."""

import itertools
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from chartlocal.datamodel.point import INTERVAL_FIELDS
from chartlocal.datamodel.table import Field, format_number
from chartlocal.export.rows import COLUMNS, ChartSelection, iterate_rows
from chartlocal.files import encode

ROW_GROUP_SIZE = 100_000
NUMERIC_TYPES = dict.fromkeys(("value", "confidence", *INTERVAL_FIELDS), pa.float64()) | {
    "page": pa.int32()
}


def write_parquet(charts: ChartSelection, path: Path) -> None:
    """A column has one type, so `x_value` is text if any chart has dates, and else a float."""
    has_dates = any(
        isinstance(cell.x_value, str)
        for record in charts.iterate_records()
        for cell in record.cells
    )
    types = NUMERIC_TYPES if has_dates else NUMERIC_TYPES | {"x_value": pa.float64()}
    schema = pa.schema([(name, types.get(name, pa.string())) for name in COLUMNS])
    with ParquetWriter(path, schema) as writer:
        for rows in itertools.batched(iterate_rows(charts), ROW_GROUP_SIZE, strict=False):
            columns = [
                values if name in types else [*map(_encode_text, values)]
                for name, values in zip(COLUMNS, zip(*rows, strict=True), strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))


def _encode_text(value: Field) -> bytes | None:
    if value is None:
        return None
    return encode(value if isinstance(value, str) else format_number(value))
