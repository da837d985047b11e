"""The text formats. Each function yields its file in chunks."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.frames import format_flags
from chartlocal.datamodel.point import INTERVAL_FIELDS, Cell
from chartlocal.datamodel.table import CAPTIONS, format_csv, format_markdown_row, format_number
from chartlocal.export.rows import COLUMNS, iterate_rows

MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|#&~$!]")
ONECHART_CAPTION_KEYS = ("title", "source", "x_title", "y_title")


def generate_csv(results: Iterable[Extraction], delimiter: str = ",") -> Iterator[str]:
    yield format_csv([COLUMNS], delimiter)
    for result in results:
        yield format_csv(iterate_rows([result]), delimiter)


def generate_tsv(results: Iterable[Extraction]) -> Iterator[str]:
    return generate_csv(results, "\t")


def generate_markdown(results: Iterable[Extraction]) -> Iterator[str]:
    for result in results:
        table = result.table
        if not table.rows:
            continue
        yield f"## {_escape_markdown(result.name)}\n\n"
        status = "" if result.status == "ok" else f"Status: {result.status}. {result.message}"
        for text in filter(None, (table.title, result.caption, status)):
            yield f"{_escape_markdown(text)}\n\n"
        yield format_markdown_row(map(_escape_markdown, (table.corner, *table.columns)))
        yield format_markdown_row(["---", *["---:"] * len(table.columns)])
        for label, cells in zip(table.rows, result.cells, strict=True):
            yield format_markdown_row([_escape_markdown(label), *map(_format_cell, cells)])
        yield "\n"


def generate_onechart(results: Iterable[Extraction]) -> Iterator[str]:
    """Yield the list that OneChart's scoring script reads. It ignores `status` and `intervals`."""
    yield "["
    for index, result in enumerate(result for result in results if result.table.rows):
        table = result.table
        values: dict[str, dict[str, str]] = {}
        intervals = []
        for column_index, name in enumerate(_deduplicate_labels(table.columns)):
            values[name] = {}
            for label, cells in zip(_deduplicate_labels(table.rows), result.cells, strict=True):
                if (cell := cells[column_index]).value is not None:
                    values[name][label] = format_number(cell.value)
                    if bounds := _get_interval_fields(cell):
                        intervals.append({"series": name, "row": label, **bounds})
        answer = {
            key: getattr(table, name) or "None"
            for key, name in zip(ONECHART_CAPTION_KEYS, CAPTIONS, strict=True)
        }
        answer["values"] = values if len(values) != 1 else next(iter(values.values()))
        entry = {
            "imagename": result.name,
            "answer": json.dumps(answer, ensure_ascii=False),
            "status": result.status,
            "intervals": intervals,
        }
        yield "," * (index > 0) + "\n" + json.dumps(entry, ensure_ascii=False)
    yield "\n]\n"


def _get_interval_fields(cell: Cell) -> dict[str, float]:
    return {name: value for name in INTERVAL_FIELDS if (value := getattr(cell, name)) is not None}


def _format_cell(cell: Cell) -> str:
    notes = [f"{name} {format_number(value)}" for name, value in _get_interval_fields(cell).items()]
    notes += filter(None, [format_flags(cell)])
    has_notes = notes and cell.value is not None
    return format_number(cell.value) + (f" ({', '.join(notes)})" if has_notes else "")


def _escape_markdown(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _deduplicate_labels(labels: Iterable[str]) -> Iterator[str]:
    """Number repeated labels, since a dict would keep only the last of them."""
    counts: Counter[str] = Counter()
    for label in labels:
        counts[label] += 1
        yield label if counts[label] == 1 else f"{label} ({counts[label]})"
