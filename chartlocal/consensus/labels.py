"""Label normalization and similarity."""

import functools
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from chartlocal.parse.labels import fold_label, normalize_date, split_numeric_label
from chartlocal.parse.numbers import NumberFormat

MIN_SIMILARITY = 0.5
WORDS = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[<>≤≥+%$€£¥]|-$")


def compute_anls(labels: Sequence[str], others: Sequence[str]) -> NDArray[np.float64]:
    """Return each pair's normalized Levenshtein similarity, or 0 below `MIN_SIMILARITY`."""
    scores = cdist(
        labels, others, scorer=Levenshtein.normalized_similarity, processor=str.lower, dtype="f8"
    )
    return np.where(scores >= MIN_SIMILARITY, scores, 0)


@functools.lru_cache(maxsize=1 << 16)
def normalize_label(label: str) -> str:
    """Return one key for equivalent spellings: `1,000` and `1k`, or `Jan '20` and `2020-01`."""
    if date := normalize_date(label):
        return date
    if number := split_numeric_label(label):
        value, unit = number.read_value(NumberFormat())
        if value is not None:
            return f"{value:.15g} {(unit or '').casefold()}".strip()
    text = fold_label(label)
    return " ".join(WORDS.findall(text)) or text


@functools.lru_cache(maxsize=1 << 16)
def find_numbers(key: str) -> tuple[str, ...]:
    """Return the numbers in `key`. Labels whose numbers differ never match."""
    return tuple(re.findall(r"-?\d+(?:\.\d+)?", key))
