"""Relative number set similarity, which ignores the labels of the numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from chartlocal.evaluate.metrics.rms import parse_first_number
from chartlocal.evaluate.text_table import TextTable, parse_float


def compute_rnss(prediction: TextTable, truth: TextTable) -> float:
    """As in DePlot's script: numeric labels count, and surplus numbers have no cost."""
    predicted, expected = (
        [
            value
            for line in text_table.lines
            for cell in line
            if (value := parse_float(cell)) is not None
        ]
        for text_table in (prediction, truth)
    )
    if not (predicted and expected):
        return float(not predicted and not expected)
    costs = _compute_distances(predicted, expected)
    costs[np.equal(expected, 0)] = np.equal(predicted, 0)  # As published: a 0 is incorrect for a 0.
    return 1 - _compute_assignment_cost(costs) / max(len(predicted), len(expected))


def compute_paper_rnss(prediction: TextTable, truth: TextTable) -> tuple[float, float]:
    """The self-ensembling paper's RNSS, and its relative deviation (RD)."""
    predicted, expected = (
        [parse_first_number(cell) for *_, cell in text_table.iterate_cells()]
        for text_table in (prediction, truth)
    )
    if not (predicted and expected):
        return (0, 1) if predicted or expected else (1, 0)
    costs = _compute_distances(predicted, expected)
    cost, pairs = _compute_assignment_cost(costs), min(costs.shape)
    return (pairs - cost) / max(costs.shape), cost / pairs


def _compute_distances(
    predicted: Sequence[float], expected: Sequence[float]
) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        errors = np.abs(np.subtract.outer(expected, predicted))
        return np.asarray(np.where(errors == 0, 0, np.fmin(1, errors / np.abs(expected)[:, None])))


def _compute_assignment_cost(costs: NDArray[np.float64]) -> float:
    return float(costs[linear_sum_assignment(costs)].sum())
