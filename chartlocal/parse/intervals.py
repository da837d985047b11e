"""Parse a cell that holds a number and, optionally, its interval."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from chartlocal.datamodel.table import Interval
from chartlocal.parse.numbers import MINUS, NumberFormat, PrintedNumber, split_number

MAX_INTERVAL_LENGTH = 120
"""In characters. It bounds the backtracking of the patterns below."""
PLUS_MINUS = r"(?:±|\+\s?/?\s?-|\\pm)"
INTERVAL_NAME = r"(?:(?:\d\d(?:\.\d)?\s?%\s?)?(?:CI|CrI|UI|IQR|range)\b[\s:,=]*)"
SYMMETRIC_FORMS = (
    re.compile(rf"\((?P<value>[^()]+?){PLUS_MINUS}(?P<error>[^()]+)\)(?P<suffix>[^()]*)"),
    re.compile(rf"(?P<value>.+?)[(\[]\s*{PLUS_MINUS}(?P<error>[^()]+)[)\]](?P<suffix>[^()]*)"),
    re.compile(rf"(?P<value>.+?){PLUS_MINUS}(?P<error>.+)(?P<suffix>)"),
)
ASYMMETRIC = re.compile(
    r"(?P<value>.+?)[ (\[]+\+(?P<upper>[^/]+?)\s*[/, ]\s*-(?P<lower>[^)\]]+)[)\]]?"
)
BOUNDED_FORMS = (
    re.compile(rf"(?P<value>.+?)[(\[]\s*{INTERVAL_NAME}?(?P<ends>[^()\[\]]+)[)\]][*†‡]*", re.I),
    re.compile(rf"(?P<value>.+?)[,;]? {INTERVAL_NAME}[(\[]?(?P<ends>[^()\[\]]+)[)\]]?", re.I),
)
END_SEPARATORS = tuple(map(re.compile, (r";|\bto\b|, |~|\.\.+", r"(?<=[^eE^])-", ",")))
"""In order of preference: a hyphen may also be a sign, and a comma a decimal mark."""


@dataclass(frozen=True)
class CellValue:
    value: float | None = None
    unit: str | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class PrintedCell:
    number: PrintedNumber
    bounds: tuple[PrintedNumber, ...] = ()
    """Empty, or the lower and the upper bound."""
    has_offsets: bool = False
    """Whether `bounds` are distances from `number`."""

    def read_value(self, number_format: NumberFormat) -> CellValue:
        value, unit = self.number.read_value(number_format)
        bounds = [bound.read_value(number_format) for bound in self.bounds]
        ends = [end for end, _ in bounds if end is not None]
        if value is None or len(ends) != 2:
            return CellValue(value, unit)
        if self.has_offsets:
            # Decimal arithmetic makes 12.3 - 1.2 exactly 11.1.
            centre, lower, upper = (Decimal(repr(number)) for number in (value, *ends))
            scale = abs(centre) / 100 if bounds[0][1] == "%" != unit else 1
            ends = [float(centre - lower * scale), float(centre + upper * scale)]
        low, high = sorted(ends)
        return CellValue(value, unit, (low, high) if low <= value <= high else None)


def split_cell(cell: str) -> PrintedCell | None:
    """Return the parts of `cell`, or None if it holds no number."""
    if len(cell) <= MAX_INTERVAL_LENGTH and not cell.replace(".", "").isdecimal():
        text = " ".join(cell.translate(MINUS).split())
        if parts := _split_symmetric(text) or _split_asymmetric(text) or _split_bounded(text):
            return parts
    return PrintedCell(number) if (number := split_number(cell)) else None


def _split_symmetric(text: str) -> PrintedCell | None:
    for match in filter(None, (form.fullmatch(text) for form in SYMMETRIC_FORMS)):
        number, error = (
            split_number(match[name].strip() + match["suffix"]) for name in ("value", "error")
        )
        if number and error:
            # In `12.3 ± 1.2 kg`, the trailing unit applies to both numbers.
            number = replace(number, suffix=number.suffix or _get_shared_suffix(number, error))
            return PrintedCell(number, (error, error), has_offsets=True)
    return None


def _get_shared_suffix(number: PrintedNumber, error: PrintedNumber) -> str:
    """Return the suffix of `error`, unless it is a percentage of `number`, as in `200 ± 5%`."""
    is_relative = error.suffix.strip() == "%" and (number.read_value(NumberFormat())[0] or 0) > 100
    return "" if is_relative else error.suffix


def _split_asymmetric(text: str) -> PrintedCell | None:
    if match := ASYMMETRIC.fullmatch(text):
        number, lower, upper = (split_number(match[name]) for name in ("value", "lower", "upper"))
        if number and lower and upper:
            return PrintedCell(number, (lower, upper), has_offsets=True)
    return None


def _split_bounded(text: str) -> PrintedCell | None:
    for match in filter(None, (form.fullmatch(text) for form in BOUNDED_FORMS)):
        number, ends = split_number(match["value"]), match["ends"]
        for separator in (found for pattern in END_SEPARATORS for found in pattern.finditer(ends)):
            low, high = (
                split_number(ends[: separator.start()]),
                split_number(ends[separator.end() :]),
            )
            if number and low and high:
                bounds = (replace(end, suffix=end.suffix or number.suffix) for end in (low, high))
                return PrintedCell(number, tuple(bounds))
    return None
