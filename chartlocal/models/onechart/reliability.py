"""OneChart's reliability check: compare a reply's numbers with the number head's outputs."""

import re
from collections.abc import Sequence

from chartlocal.errors import NotATable
from chartlocal.parse.dicts import get_values, iterate_leaves, read_pairs

MAX_CHECKED_VALUES = 100
"""Only this many of the head's outputs were trained."""
MAX_MEAN_DISTANCE = 0.1
NOT_NUMERIC = re.compile(r"\(\d+\)|\[\d+\]|[^\d.-]")


def is_reliable(reply: str, head_outputs: Sequence[float]) -> bool:
    """Both sides are min-max normalized, so a wrong scale or offset is not detected."""
    try:
        leaves = iterate_leaves(get_values(read_pairs(reply)))
        cells = [NOT_NUMERIC.sub("", cell) for cell in leaves]
        numbers = [float(cell) for cell in cells if cell not in ("", "-")]
    except NotATable, ValueError:
        return False
    if not 0 < len(numbers) <= MAX_CHECKED_VALUES:
        return False
    if len(numbers) > 1:
        low, span = min(numbers), max(numbers) - min(numbers) + 1e-9
        numbers = [(number - low) / span for number in numbers]
    distance = sum(abs(round(a, 4) - b) for a, b in zip(numbers, head_outputs, strict=False))
    return distance / len(numbers) < MAX_MEAN_DISTANCE
