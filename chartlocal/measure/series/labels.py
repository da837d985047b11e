"""Helpers for matching legend entries and data labels to marks."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from chartlocal.datamodel.geometry import Array
from chartlocal.datamodel.marks import Style
from chartlocal.measure.axes.figure_axes import DataLabel, FigureAxes

UNMATCHED_COST = 1e6


def get_legend_names(axes: FigureAxes) -> dict[Style, str]:
    return {key.style: key.label.text for key in axes.legend if key.style and key.label}


def get_rounding_error(labels: Sequence[DataLabel]) -> float:
    """Return half a unit of the last decimal that any of `labels` has, and at most 0.5."""
    values = np.array([label.value for label in labels])
    digits = next((n for n in range(9) if np.allclose(values.round(n), values, 1e-12, 0)), 9)
    return 0.5 * 10.0**-digits


def match_pairs(costs: Array, is_allowed: Array) -> list[tuple[int, int]]:
    """Return the one-to-one pairs (row, column) of least cost among the allowed ones."""
    rows, columns = linear_sum_assignment(np.where(is_allowed, costs, UNMATCHED_COST))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if is_allowed[pair]]
