"""Look up the model's numbers and labels in the figure's recognized text."""

import re
from collections.abc import Sequence

from chartlocal.datamodel.table import Table, format_number

NUMBER = re.compile(r"\d(?:[\d.,]| (?=\d{3}\b))*")


class PrintedText:
    """Numbers are compared by their significant digits, since OCR drops signs and separators."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._characters = _squeeze(" ".join(texts))
        tokens = (token for text in texts for token in (*NUMBER.findall(text), *text.split()))
        self.numbers = {_get_digits(token) for token in tokens if NUMBER.search(token)}

    def contains_number(self, value: float) -> bool:
        return _get_digits(format_number(value).partition("e")[0]) in self.numbers

    def contains_label(self, label: str) -> bool:
        return bool(label.strip()) and _squeeze(label) in self._characters

    def compute_value_fraction(self, table: Table) -> float:
        """Return the fraction of the distinct values that are printed. One match is no proof."""
        values = {value for row in table.values for value in row if value is not None}
        return sum(map(self.contains_number, values)) / max(2, len(values))

    def compute_label_fraction(self, labels: Sequence[str]) -> float:
        return sum(map(self.contains_label, labels)) / max(1, len(labels))


def _get_digits(number: str) -> str:
    return re.sub(r"\D", "", number).strip("0")


def _squeeze(text: str) -> str:
    return "".join(text.casefold().split())
