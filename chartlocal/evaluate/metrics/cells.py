"""Per-cell correctness."""

import math
from dataclasses import replace

from chartlocal.evaluate.metrics.rms import make_key, match_keys
from chartlocal.evaluate.text_table import TextTable, parse_float

CORRECT_CELL_TOLERANCE = 0.05
"""The relative error of ChartQA's relaxed accuracy. Independent of any product setting."""


def is_within_tolerance(predicted: float, expected: float) -> bool:
    return abs(predicted - expected) <= CORRECT_CELL_TOLERANCE * abs(expected)


def find_correct_cells(prediction: TextTable, truth: TextTable, transposed: bool) -> list[bool]:
    """Return, in row-major order, whether each value is within tolerance of its ground truth.

    If both tables have one series, its name is ignored, since charts often omit it.
    """
    if len(prediction.lines[0]) == len(truth.lines[0]) == 2 and not transposed:
        prediction = replace(prediction, lines=[truth.lines[0], *prediction.lines[1:]])
    predicted = _get_keyed_values(prediction, transposed)
    expected = _get_keyed_values(truth, False)
    # Blank cells are matched too, so that a spurious value is not matched to a neighbouring cell.
    correct_indices = {
        i
        for i, j, _ in match_keys([key for key, _ in predicted], [key for key, _ in expected])
        if is_within_tolerance(predicted[i][1], expected[j][1])
    }
    return [i in correct_indices for i, (_, value) in enumerate(predicted) if not math.isnan(value)]


def compute_agreement(table: TextTable, other_table: TextTable) -> float:
    """Return the fraction of the two tables' values that both contain."""
    total = sum(
        not math.isnan(value)
        for text_table in (table, other_table)
        for _, value in _get_keyed_values(text_table, False)
    )
    shared_count = max(
        sum(find_correct_cells(table, other_table, transposed)) for transposed in (False, True)
    )
    return 2 * shared_count / total if total else 1


def _get_keyed_values(text_table: TextTable, transposed: bool) -> list[tuple[str, float]]:
    return [
        (
            make_key(column, row) if transposed else make_key(row, column),
            math.nan if value is None else value,
        )
        for row, column, cell in text_table.iterate_cells()
        for value in [parse_float(cell)]
    ]
