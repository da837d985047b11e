"""Parse one number as charts print it."""

import math
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

MINUS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-"))
SUPERSCRIPT = re.compile(r"(?<=10)[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
FOOTNOTE = re.compile(r"[*†‡]+$|(?<=\d)[⁰¹²³⁴⁵⁶⁷⁸⁹]+$|(?<=.)\s*(?:\[\w+\]|\([^()]*\)|±.*|\+/-.*)$")
CURRENCY = r"[A-Z]{0,3}[$¢-¥₠-⃀฿]|[A-Z]{3}(?=\s?-?\d)|Rs\.?|Rp|kr\.?"
NUMBER = re.compile(
    rf"""(?:[~≈<>≤≥]|about|approx\.?|ca\.)?
    \ ?(?P<sign>[-+])?\ ?(?P<currency>{CURRENCY})?\ ?(?P<late_sign>-)?
    (?P<digits>\d+(?:[.,]\d+|[ '’]\d{{3}}(?!\d))*(?:\.(?=%|$))?|[.,]\d+)
    (?:(?:[eE]|\ ?[x×·*]\ ?10\^)(?P<exponent>[-+]?\d{{1,3}}))?
    (?P<suffix>\ ?(?:[^\W\d]|[%‰°$¢-¥₠-⃀฿/])(?:\D|(?<=[a-zA-Z])[23](?!\d))*)?""",
    re.VERBOSE,
)
SUFFIX = re.compile(r"(?P<space> ?)(?P<word>[A-Za-z]+\b\.?|[万亿])?(?P<rest>.*)", re.DOTALL)
WORD_EXPONENTS = {
    **dict.fromkeys(["k", "thousand", "thousands", "tsd"], 3),
    **dict.fromkeys(["mn", "mln", "mio", "mil", "million", "millions"], 6),
    **dict.fromkeys(["bn", "bln", "mrd", "billion", "billions"], 9),
    **dict.fromkeys(["tn", "trn", "trillion", "trillions"], 12),
    "万": 4,
    "亿": 8,
}
LETTER_EXPONENTS = {"k": 3, "m": 6, "b": 9, "t": 12}
GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{2})*(?:,\d{3})+|(?:\.\d{3})+)")
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class NumberFormat:
    """The conventions that all numbers of a table share."""

    decimal_mark: str | None = None
    """Applies to numbers such as `1.234` that don't determine their own. None means a point."""
    has_magnitude_suffixes: bool = False
    """Whether the table uses `k` or `bn`, in which case `5m` is millions and not metres."""
    ambiguity: str | None = None
    """A message for the user if `decimal_mark` is a guess that changes a value."""


@dataclass(frozen=True)
class PrintedNumber:
    """The lexical parts of a number."""

    negative: bool
    digits: str
    """With its decimal mark and group separators."""
    exponent: int
    currency: str
    suffix: str

    @property
    def ambiguous(self) -> bool:
        """Whether its one separator may be a decimal mark or a group separator."""
        return AMBIGUOUS.fullmatch(self.digits) is not None

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark that this number alone determines."""
        marks = [character for character in self.digits if character in OTHER_MARK]
        if not marks or self.ambiguous:
            return None
        return OTHER_MARK[marks[-1]] if GROUPED.fullmatch(self.digits) else marks[-1]

    def read_value(self, number_format: NumberFormat) -> tuple[float | None, str | None]:
        """Return the value and its unit, or two Nones if the digits are no finite number."""
        mark = self.decimal_mark or number_format.decimal_mark or "."
        integer, _, fraction = self.digits.partition(mark)
        integer = re.sub(r"[ '’]", "", integer)
        if not re.fullmatch(r"[\d ]*", fraction) or not (
            re.fullmatch(r"\d*", integer) or GROUPED.fullmatch(integer)
        ):
            return None, None
        suffix_exponent, unit = self.split_suffix(number_format)
        mantissa = re.sub(r"\D", "", integer) + "." + fraction.replace(" ", "")
        value = float(Decimal(mantissa).scaleb(self.exponent + suffix_exponent))
        if not math.isfinite(value):
            return None, None
        return -value if self.negative else value, f"{self.currency} {unit}".strip() or None

    def split_suffix(self, number_format: NumberFormat) -> tuple[int, str]:
        """Return the power of ten that the suffix denotes, and the remaining unit."""
        parts = SUFFIX.fullmatch(self.suffix)
        assert parts is not None
        word, rest = (parts["word"] or "").rstrip("."), parts["rest"].strip()
        if word.lower() in WORD_EXPONENTS and (word != "K" or not parts["space"]):
            return WORD_EXPONENTS[word.lower()], rest
        # Without other evidence, these letters may be kelvin, metres, molar, bytes or tonnes.
        is_money = self.currency or re.fullmatch(f"{CURRENCY}|[A-Z]{{3}}", rest)
        is_attached = word in ("M", "B") and not parts["space"]
        if word.lower() in LETTER_EXPONENTS and (
            is_money or is_attached or number_format.has_magnitude_suffixes
        ):
            return LETTER_EXPONENTS[word.lower()], rest
        return 0, self.suffix.strip()


def split_number(cell: str) -> PrintedNumber | None:
    """Return the parts of `cell`, or None if it is not one number."""
    text = SUPERSCRIPT.sub(lambda match: f"^{match[0]}" if _is_exponent(match) else match[0], cell)
    text = unicodedata.normalize("NFKC", FOOTNOTE.sub("", text.strip())).translate(MINUS).strip()
    if text.endswith("-") and text[-2:-1].isdecimal():
        text = "-" + text[:-1]
    is_parenthesized = text.startswith("(") and text.endswith(")")
    match = NUMBER.fullmatch(
        re.sub(r"^(-?)10\^", r"\g<1>1x10^", text[1:-1] if is_parenthesized else text)
    )
    if match is None:
        return None
    return PrintedNumber(
        negative=is_parenthesized or "-" in (match["sign"], match["late_sign"]),
        digits=match["digits"].rstrip("."),
        exponent=int(match["exponent"] or 0),
        currency=match["currency"] or "",
        suffix=match["suffix"] or "",
    )


def _is_exponent(superscript: re.Match[str]) -> bool:
    """Whether its base is 10, unlike a footnote mark on a number that ends in 10."""
    return re.search(r"[\d.,]10$", superscript.string[: superscript.start()]) is None
