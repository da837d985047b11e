"""The chart data of the page. It is stored as scripts, since a page on disk can't fetch JSON."""

import json
from typing import Any

from chartlocal.files import hash_json
from chartlocal.runs.chart_records import get_completeness
from chartlocal.runs.corrections import get_image_key
from chartlocal.runs.directory import get_chart_key
from chartlocal.runs.schema import ChartRecord, TableRecord, to_json_object
from chartlocal.runs.table_records import to_chart_data, to_table_record

LISTED_FIELDS = ("name", "title", "status", "confidence", "reviewed", "caption", "label")
VIEW_FIELDS = (*LISTED_FIELDS, "message", "page", "image_size")


def format_index_line(record: ChartRecord, file_label: str | None, has_image: bool) -> str:
    """A later line for a chart replaces an earlier one."""
    entry = {name: getattr(record, name) for name in LISTED_FIELDS}
    entry |= {
        "key": get_chart_key(record.name),
        "file": file_label,
        "columns": record.columns,
        "has_thumbnail": has_image,
    }
    return _format_call("listChart", entry)


def parse_index_line(line: str) -> str:
    """Return the chart's name. Raises `ValueError` for a truncated line."""
    return str(json.loads(line.removeprefix("listChart(").removesuffix(");\n"))["name"])


def build_chart_view(record: ChartRecord, file_label: str | None) -> dict[str, Any]:
    sheet = build_sheet(record)
    return {
        **{name: getattr(record, name) for name in VIEW_FIELDS},
        "file": file_label,
        "key": get_chart_key(record.name),
        "samples": len(record.samples),
        "sheet": sheet,
        "machine": build_sheet(record.machine) if record.machine else None,
        "revision": hash_json([sheet, record.image_sha256, record.box, record.reviewed]),
        "image_version": get_image_key(record),
    }


def build_sheet(record: TableRecord) -> dict[str, Any]:
    """Return the editable table, with `axes` and `series` also if `record` lacks them."""
    return to_json_object(to_table_record(to_chart_data(record), get_completeness(record)))


def format_chart_script(record: ChartRecord, file_label: str | None) -> str:
    return _format_call("chartLoaded", build_chart_view(record, file_label))


def _format_call(function_name: str, argument: object) -> str:
    return f"{function_name}({json.dumps(argument, separators=(',', ':'))});\n"
