"""Reverse edit distance, OneChart's metric for titles, sources and axis titles."""

from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

ABSENT = "None"


def compute_reverse_edit_distance(
    predicted: Sequence[str], expected: Sequence[str]
) -> float | None:
    """Compare the parts of a caption. Return None if the chart has no such caption."""
    if all(part == ABSENT for part in expected):
        return None
    predicted = predicted or [ABSENT]
    scores = [
        _compute_similarity(predicted[index if index < len(predicted) else 0], part)
        for index, part in enumerate(expected)
        if part != ABSENT
    ]
    is_single_prediction = len(predicted) == 1 and ABSENT not in expected
    return max(scores) / len(expected) if is_single_prediction else fmean(scores)


def _compute_similarity(predicted: str, expected: str) -> float:
    return (
        0
        if predicted == ABSENT
        else Levenshtein.normalized_similarity(predicted.lower(), expected.lower())
    )
