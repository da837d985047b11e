"""SCRM, the metric of OneChart's benchmarks."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from chartlocal.evaluate.text_table import FLAT, TextTable, Triple, get_triples, parse_float

TOLERANCES = {"strict": (0, 0.0), "slight": (2, 0.05), "high": (5, 0.1)}
"""Edits in the keys, and relative error in the value."""
THRESHOLDS = np.arange(0.5, 1, 0.05)
"""From 0.6 up these have a positive rounding error, as in the published script."""
NOT_NUMERIC = re.compile(r"[^\d.-]")

Entry = tuple[str, str, float | str]


def compute_scrm(prediction: TextTable, truth: TextTable) -> dict[str, float]:
    """Return, per tolerance, the fraction of IoU thresholds reached. Its mean is the AP."""
    predicted, expected = (
        _parse_entries(get_triples(prediction)),
        _parse_entries(get_triples(truth)),
    )
    # As published, keys are sorted only within the length of the shorter list.
    for index, (predicted_entry, expected_entry) in enumerate(
        zip(predicted, expected, strict=False)
    ):
        is_flat = expected_entry[1] == FLAT and FLAT not in predicted_entry[:2]
        predicted[index] = _sort_keys(
            (predicted_entry[0], FLAT if is_flat else predicted_entry[1], predicted_entry[2])
        )
        expected[index] = _sort_keys(expected_entry)
    predicted_set, expected_set = set(predicted), set(expected)
    if not (predicted_set and expected_set):
        return dict.fromkeys(TOLERANCES, float(predicted_set == expected_set))
    candidates = _find_candidate_pairs([*predicted_set - expected_set], [*expected_set])
    exact, union = len(predicted_set & expected_set), len(predicted_set | expected_set)
    scores = {}
    for name, (max_edits, max_error) in TOLERANCES.items():
        close_count = len(
            {
                index
                for index, edits, error in candidates
                if edits <= max_edits and error <= max_error
            }
        )
        scores[name] = float(((exact + close_count) / (union - close_count) >= THRESHOLDS).mean())
    return scores


def _parse_entries(triples: Sequence[Triple]) -> list[Entry]:
    entries: list[Entry] = []
    for outer, inner, cell in triples:
        number = parse_float(text := NOT_NUMERIC.sub("", cell))
        entries.append((outer.lower(), inner.lower(), text if number is None else number))
    return entries


def _sort_keys(entry: Entry) -> Entry:
    return min(entry[:2]), max(entry[:2]), entry[2]


def _find_candidate_pairs(
    predicted: list[Entry], expected: list[Entry]
) -> list[tuple[int, int, float]]:
    """Return the predicted index, edit distance and relative error of each candidate pair."""
    values, expected_values = (
        np.array([x if isinstance(x, float) else np.nan for *_, x in side])
        for side in (predicted, expected)
    )
    with np.errstate(all="ignore"):
        errors = np.abs(values[:, None] - expected_values) / (np.abs(expected_values) + 1e-6)
    pairs = []
    for i, j in np.argwhere(~(errors > TOLERANCES["high"][1])).tolist():
        key, expected_key = predicted[i][0] + predicted[i][1], expected[j][0] + expected[j][1]
        if isinstance(predicted[i][2], str) or isinstance(expected[j][2], str):
            edits = Levenshtein.distance(
                f"{key}{predicted[i][2]}", f"{expected_key}{expected[j][2]}"
            )
            pairs.append((i, edits, 0.0))
        else:
            is_substring = key in expected_key or expected_key in key
            pairs.append(
                (i, 0 if is_substring else Levenshtein.distance(key, expected_key), errors[i, j])
            )
    return pairs
