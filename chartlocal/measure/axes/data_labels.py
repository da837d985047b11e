"""Values printed beside marks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chartlocal.datamodel.axis import Axis
from chartlocal.datamodel.layout import Text
from chartlocal.measure.axes.figure_axes import DataLabel
from chartlocal.measure.axes.numbers import infer_label_format, parse_quantity, split_label
from chartlocal.parse.numbers import OTHER_MARK, NumberFormat

NUMBER = r"\(?[-−]?[$€£]?\d[\d.,]*(?: \d{3}\b)* ?%?\)?"
NAMED_VALUE = re.compile(
    rf"(?P<name>.*[^\s,;:])[\s,;:]+(?P<value>{NUMBER})"
    rf"|(?P<leading_value>{NUMBER})[\s,;:]+(?P<trailing_name>.+)"
)
MAX_UNIT_LENGTH = 3
MIN_SCORE = 0.6
MIN_AXIS_FRACTION = 0.01
"""A data label's plausible size, relative to the largest tick of an axis."""
MAX_AXIS_FRACTION = 2


def parse_data_labels(
    texts: Sequence[Text], value_axes: Sequence[Axis], locale: str | None
) -> tuple[DataLabel, ...]:
    """Parse the texts that may hold a mark's value, in the figure's number format."""
    parts = {
        text: _split_name(text.text)
        for text in texts
        if text.role in ("data_label", "series_label")
        and text.score > MIN_SCORE
        and any(map(str.isdecimal, text.text))  # a hollow marker is read as O
    }
    values = [value for _, value in parts.values()]
    number_format = infer_label_format(values, [t.text for t in texts], locale, is_axis=False)
    if not locale:
        number_format = _match_axis_magnitude(values, number_format, value_axes)
    labels = []
    for text, (name, value) in parts.items():
        if quantity := parse_quantity(value, number_format):
            number = split_label(value)
            reason = number_format.ambiguity if number and number.ambiguous else None
            labels.append(DataLabel(quantity.value, quantity.unit, name, text, reason))
    return tuple(labels)


def _split_name(label: str) -> tuple[str, str]:
    """Split a label such as `North: 12%` into the name and the number."""
    number = split_label(label)
    if number and len(number.split_suffix(NumberFormat())[1]) <= MAX_UNIT_LENGTH:
        return "", label
    match = NAMED_VALUE.fullmatch(label)
    if match is None:
        return "", label
    value = match["value"] or match["leading_value"]
    return match["name"] or match["trailing_name"], value.strip("()")


def _match_axis_magnitude(
    values: Sequence[str], number_format: NumberFormat, axes: Sequence[Axis]
) -> NumberFormat:
    """Choose the decimal mark with which the ambiguous `values` fit an axis, if only one does."""
    ambiguous = [value for value in values if (number := split_label(value)) and number.ambiguous]
    limits = [max(abs(tick.value) for tick in axis.ticks) for axis in axes]
    plausible = []
    for mark in OTHER_MARK:
        candidate = replace(number_format, decimal_mark=mark, ambiguity=None)
        quantities = (parse_quantity(value, candidate) for value in ambiguous)
        largest = max((abs(quantity.value) for quantity in quantities if quantity), default=0)
        if any(MIN_AXIS_FRACTION * x < largest < MAX_AXIS_FRACTION * x for x in limits):
            plausible.append(candidate)
    return plausible[0] if len(plausible) == 1 else number_format
