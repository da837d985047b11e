"""Parsing a `tables/<name>.csv` that a spreadsheet or an editor has saved."""

import csv
import io
import math
import re
from collections.abc import Sequence

from chartlocal.datamodel.table import FORMULA, Grid, Table
from chartlocal.errors import ChartlocalError

DELIMITERS = ",;\t|"
SEPARATOR_HINT = re.compile(r"\Asep=.\r?\n")
MISSING_VALUES = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"}
DIGIT_SPACING = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3})")
NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{decimal}]\d*)?(?:e[-+]?\d+)?",
        re.ASCII,
    )
    for decimal, group in (".,", ",.")
}


def parse_table_csv(content: bytes, stored: Table) -> Table:
    """Parse `content`, an edited copy of `stored`. The stored values settle the number format."""
    try:
        text = SEPARATOR_HINT.sub("", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ChartlocalError('it is not UTF-8 text; save it as "CSV UTF-8"') from error
    candidates = {delimiter: _split_rows(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(candidates, key=lambda key: _score_rows(candidates[key], stored))
    header, *rows = candidates[delimiter] or [[]]
    if len(header) < 2:
        raise ChartlocalError("it needs a header, a column of labels and a column of values")
    for row in rows:
        if len(row) > len(header):
            raise ChartlocalError(
                f"the row {row[0]!r} has {len(row)} fields, but the header has {len(header)}"
            )
    fields = [[*row[1:], *[""] * (len(header) - len(row))] for row in rows]
    return Table(
        rows=tuple(_unescape_label(row[0]) for row in rows),
        columns=tuple(map(_unescape_label, header[1:])),
        values=_parse_values(fields, delimiter, stored),
        corner=_unescape_label(header[0]),
    )


def _split_rows(text: str, delimiter: str) -> list[list[str]]:
    """Return the rows from the header on, without empty rows, empty columns or trailing fields."""
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        rows = [[field.strip() for field in row] for row in reader]
    except csv.Error:
        return []
    rows = [row for row in rows if any(row)]
    while rows and not any(row[0] for row in rows) and any(len(row) > 2 for row in rows):
        rows = [row[1:] for row in rows]
    for row in rows:
        while not row[-1]:
            row.pop()
    # A title above the header has a single field.
    return rows[next((index for index, row in enumerate(rows) if len(row) > 1), len(rows)) :]


def _score_rows(rows: Sequence[Sequence[str]], stored: Table) -> tuple[int, int]:
    """Rate a delimiter by the stored labels that it recovers, then by the rows that it splits."""
    labels = {*stored.rows, *stored.columns}
    return (
        sum(field in labels for field in {field for row in rows for field in row}),
        sum(len(row) == len(rows[0]) for row in rows),
    )


def _unescape_label(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text[1:]) else text


def _parse_values(fields: list[list[str]], delimiter: str, stored: Table) -> Grid[float | None]:
    parsed, errors = {}, []
    for decimal in NUMBER_PATTERNS:
        try:
            parsed[decimal] = tuple(
                tuple(_parse_number(field, decimal) for field in row) for row in fields
            )
        except ChartlocalError as error:
            errors.append(error)
    if not parsed:
        raise errors[delimiter == ";"]
    stored_values = {value for row in stored.values for value in row}
    match_counts = {
        values: sum(value in stored_values for row in values for value in row)
        for values in parsed.values()
    }
    best = [values for values, count in match_counts.items() if count == max(match_counts.values())]
    if len(best) > 1 and delimiter != ",":
        field = next(field for row in fields for field in row if re.search("[.,]", field))
        raise ChartlocalError(
            f"{field!r} may have a decimal or a thousands separator; write it without a thousands "
            "separator, or with a fourth decimal"
        )
    return best[0]


def _parse_number(field: str, decimal: str) -> float | None:
    text = DIGIT_SPACING.sub("", field.casefold()).replace("−", "-")
    if text in MISSING_VALUES:
        return None
    if NUMBER_PATTERNS[decimal].fullmatch(text) and re.match(r"\D*\d", text.partition("e")[0]):
        value = float(text.replace("," if decimal == "." else ".", "").replace(",", "."))
        if math.isfinite(value):
            return value
    raise ChartlocalError(f"{field!r} is not a number in the format of the other values")
