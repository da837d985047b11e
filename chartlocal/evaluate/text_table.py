"""A table as text. The published metrics distinguish `50%` from `50`, and `0.0` from `0`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chartlocal.datamodel.table import CAPTIONS, Table, format_number
from chartlocal.errors import NotATable
from chartlocal.parse.delimited import split_cells
from chartlocal.parse.dicts import CAPTION_KEYS, Pairs, arrange_pairs, get_values
from chartlocal.parse.layout import BLANK, Lines, find_layout, has_number
from chartlocal.parse.numbers import split_number
from chartlocal.parse.table_builder import clean_label, read_cells

Triple = tuple[str, str, str]
FLAT = "value"
"""The second key of a dict's values where it has only one series."""
FLOAT_YEAR = re.compile(r"(19|20)\d\d\.0")
"""A year as pandas writes it from a float column."""


@dataclass(frozen=True)
class TextTable:
    lines: Sequence[Sequence[str]] = (("",),)
    """The header, then the rows, all of one width."""
    captions: dict[str, list[str]] = field(default_factory=dict)
    """Each may have several parts, such as the names of two y axes."""
    has_title_row: bool = False
    """Whether the title is a line of the table, which RMS counts as an entry."""
    triples: Sequence[Triple] | None = None
    """If the source was a dict: its keys and values, in their order."""

    def iterate_cells(self) -> Iterator[Triple]:
        (_, *columns), *body = self.lines
        for row, *cells in body:
            for column, cell in zip(columns, cells, strict=True):
                yield row, column, cell

    def transposed(self) -> TextTable:
        return replace(self, lines=list(zip(*self.lines, strict=True)))

    @property
    def has_formatted_numbers(self) -> bool:
        """Whether any number has separators or a unit, as in `1,200` or `50%`."""
        return any(
            parse_float(cell) is None and split_number(cell) for *_, cell in self.iterate_cells()
        )

    def normalize_numbers(self, delimiter: str = ",") -> TextTable:
        """Return a copy whose numbers are formatted as in result tables."""
        header, *body = self.lines
        values, number_format = read_cells([line[1:] for line in body], delimiter=delimiter)
        if number_format.ambiguity:
            cause = number_format.ambiguity.partition(" and was read")[0]
            raise NotATable(f"{cause}; write it with a decimal point and no thousands separator")
        lines = [header]
        for (label, *cells), numbers in zip(body, values, strict=True):
            pairs = zip(cells, numbers, strict=True)
            lines.append([label, *(format_number(cell.value) or text for text, cell in pairs)])
        return replace(self, lines=lines)


def parse_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def convert_table(table: Table) -> TextTable:
    rows = zip(table.rows, table.values, strict=True)
    return TextTable(
        [
            (table.corner, *table.columns),
            *((label, *map(format_number, row)) for label, row in rows),
        ],
        {name: [text] for name in CAPTIONS if (text := getattr(table, name))},
    )


def parse_text_table(text: str) -> TextTable:
    """Parse CSV, TSV or a pipe table."""
    if not text.strip():
        return TextTable()
    lines, delimiter = split_cells(text)
    if not lines:
        raise NotATable("no cells")
    while all(len(line) > 2 and not line[-1] for line in lines):  # a separator ends each line
        lines = [line[:-1] for line in lines]
    if all(FLOAT_YEAR.fullmatch(line[0]) for line in lines[1:]):
        lines = [lines[0], *([line[0][:4], *line[1:]] for line in lines[1:])]
    has_title_row = lines[0][0].lower() == "title"
    captions: dict[str, str] = {}
    if has_title_row or not _is_plain_table(lines):
        layout = find_layout(lines, delimiter)
        lines, captions = layout.lines, layout.captions
    header, *body = lines
    text_table = TextTable(
        [[*map(clean_label, header)], *([clean_label(line[0]), *line[1:]] for line in body)],
        {name: [text] for name, text in captions.items()},
        has_title_row and "title" in captions,
    )
    # A semicolon delimiter indicates a spreadsheet that writes decimal commas.
    return (
        text_table.normalize_numbers(delimiter)
        if delimiter == ";" and text_table.has_formatted_numbers
        else text_table
    )


def _is_plain_table(lines: Lines) -> bool:
    """Whether `lines` are only a header and rows. They are then kept verbatim, text cells too."""
    header, last = lines[0], lines[-1]
    is_rectangular = all(len(line) == len(header) for line in lines)
    has_header = all(header[1:]) or any(map(has_number, lines[1:2]))
    return is_rectangular and has_header and any(last[1:]) and all(line[0] for line in lines[1:])


def convert_dict(answer: dict[str, Any]) -> TextTable:
    """Convert OneChart's dict format."""
    pairs = _convert_to_pairs(answer)
    values = get_values(pairs)
    triples = [
        (key, inner, cell if isinstance(cell, str) else "")
        for key, value in values
        for inner, cell in ([(FLAT, value)] if isinstance(value, str) else value)
    ]
    lines = arrange_pairs([("values", values)]).lines
    captions = {
        name: [*map(str, parts if isinstance(parts := answer.get(key), list) else [parts])]
        for key, name in CAPTION_KEYS.items()
    }
    return TextTable(lines, captions, triples=triples)


def _convert_to_pairs(content: dict[str, Any]) -> Pairs:
    return [
        (k, _convert_to_pairs(v) if isinstance(v, dict) else str(v)) for k, v in content.items()
    ]


def get_triples(text_table: TextTable) -> Sequence[Triple]:
    """Return the row, column and text of each cell, omitting blanks as a dict does."""
    if text_table.triples is not None:
        return text_table.triples
    return [triple for triple in text_table.iterate_cells() if not BLANK.fullmatch(triple[2])]


def normalize_for_scoring(prediction: TextTable, truth: TextTable) -> tuple[TextTable, TextTable]:
    """Remove the differences that are caused only by the file format of `truth`."""
    if truth.has_formatted_numbers:
        prediction, truth = prediction.normalize_numbers(), truth.normalize_numbers()
    is_unnamed = truth.triples and all(inner == FLAT for _, inner, _ in truth.triples)
    if is_unnamed and len(prediction.lines[0]) == 2:
        prediction = replace(prediction, lines=[truth.lines[0], *prediction.lines[1:]])
    has_title_row = truth.has_title_row and "title" in prediction.captions
    return replace(prediction, has_title_row=has_title_row), truth
