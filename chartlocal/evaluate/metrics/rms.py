"""Relative mapping similarity: DePlot's, and the self-ensembling paper's variant."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.optimize import linear_sum_assignment

from chartlocal.evaluate.text_table import TextTable, parse_float

TEXT_THRESHOLD = 0.5
NUMBER_THRESHOLD = 0.1
COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
SCIENTIFIC = re.compile(r"-?\d+(?:\.\d+)?[eE][-+]?\d+")
DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class RmsScores:
    """All from 0 to 1. `f1` and the four kinds of error sum to 1."""

    precision: float = 0
    recall: float = 0
    f1: float = 0
    value: float = 0
    label: float = 0
    missing: float = 0
    extra: float = 0
    transposed: bool = False


def compute_rms(prediction: TextTable, truth: TextTable) -> RmsScores:
    def get_entries(text_table: TextTable) -> dict[str, str]:
        title = (
            {"title": text_table.captions["title"][0].lower()} if text_table.has_title_row else {}
        )
        return title | {
            make_key(row, column): cell.lower() for row, column, cell in text_table.iterate_cells()
        }

    return _score_best_orientation(prediction, truth, get_entries, _compare_cells)


def compute_paper_rms(prediction: TextTable, truth: TextTable) -> RmsScores:
    """Both tables get one extra matching entry. A truth of 0 or no value accepts any number."""

    def get_entries(text_table: TextTable) -> dict[str, float]:
        return {"title": 0.0} | {
            make_key(row, column): parse_first_number(cell)
            for row, column, cell in text_table.iterate_cells()
        }

    return _score_best_orientation(
        prediction,
        truth,
        get_entries,
        lambda predicted, expected: _compare_numbers(predicted, expected) if expected else 1,
    )


def parse_first_number(cell: str) -> float:
    """Return the first number in `cell`, or 0 if it has none."""
    text = COMMA_IN_NUMBER.sub("", cell) if "," in cell else cell
    match = SCIENTIFIC.search(text) or DECIMAL.search(text)
    return float(match[0]) if match else 0.0


def make_key(row: str, column: str) -> str:
    return f"{row} {column}".lower()


def match_keys(predicted: Sequence[str], expected: Sequence[str]) -> list[tuple[int, int, float]]:
    """Match similar keys one to one. Return both indices and the similarity of each pair."""
    distances = cdist(expected, predicted, scorer=Levenshtein.normalized_distance, dtype="f8")
    similarity = np.where(distances < TEXT_THRESHOLD, 1 - distances, 0)
    rows, columns = linear_sum_assignment(1 - similarity)
    pairs = zip(columns.tolist(), rows.tolist(), similarity[rows, columns].tolist(), strict=True)
    return [pair for pair in pairs if pair[2]]


def _score_best_orientation[Value](
    prediction: TextTable,
    truth: TextTable,
    get_entries: Callable[[TextTable], dict[str, Value]],
    similarity: Callable[[Value, Value], float],
) -> RmsScores:
    expected = get_entries(truth)
    orientations = {False: prediction, True: prediction.transposed()}
    scores = (
        _score_entries(get_entries(text_table), expected, similarity, is_transposed)
        for is_transposed, text_table in orientations.items()
    )
    return max(scores, key=lambda score: score.f1)


def _score_entries[Value](
    predicted: dict[str, Value],
    expected: dict[str, Value],
    similarity: Callable[[Value, Value], float],
    transposed: bool,
) -> RmsScores:
    total = len(predicted) + len(expected)
    if not total:
        return RmsScores(1, 1, 1)
    pairs = match_keys([*predicted], [*expected])
    predicted_values, expected_values = [*predicted.values()], [*expected.values()]
    keys = sum(key for _, _, key in pairs)
    score = sum(key * similarity(predicted_values[i], expected_values[j]) for i, j, key in pairs)
    return RmsScores(
        precision=score / len(predicted) if predicted else 0,
        recall=score / len(expected) if expected else 0,
        f1=2 * score / total,
        value=2 * (keys - score) / total,
        label=2 * (len(pairs) - keys) / total,
        missing=(len(expected) - len(pairs)) / total,
        extra=(len(predicted) - len(pairs)) / total,
        transposed=transposed,
    )


def _compare_cells(predicted: str, expected: str) -> float:
    number, expected_number = parse_percentage(predicted), parse_percentage(expected)
    if number is not None and expected_number:
        return _compare_numbers(number, expected_number)
    distance = Levenshtein.normalized_distance(predicted, expected)
    return 1 - distance if distance < TEXT_THRESHOLD else 0


def _compare_numbers(predicted: float, expected: float) -> float:
    error = abs((expected - predicted) / expected)
    return 1 - error if error < NUMBER_THRESHOLD else 0


def parse_percentage(text: str) -> float | None:
    number = parse_float(text.rstrip("%"))
    return number / 100 if number and text.endswith("%") else number
