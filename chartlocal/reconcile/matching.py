"""Match the model's rows and series to the measured ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from chartlocal.consensus.labels import compute_anls, find_numbers, normalize_label
from chartlocal.datamodel.chart import ChartData
from chartlocal.datamodel.table import Table
from chartlocal.parse.labels import parse_positions
from chartlocal.reconcile.parameters import ReconcileParameters

type Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Matching:
    """Each dict maps an index in the model's table to an index in the measured table."""

    rows: dict[int, int] = field(default_factory=dict)
    columns: dict[int, int] = field(default_factory=dict)
    score: float = 0


def match_tables(table: Table, measured: ChartData, parameters: ReconcileParameters) -> Matching:
    """Match rows, then series, each by labels and values as a linear assignment."""
    model_values = np.array(table.values, dtype=float)
    measured_values = np.array(measured.table.values, dtype=float)
    if not model_values.size or np.isnan(measured_values).all():
        return Matching()
    tolerance = parameters.value_match_fraction * (np.nanmax(abs(measured_values)) or 1)

    value_scores = np.zeros((len(model_values), len(measured_values)))
    for column in model_values.T:
        value_scores += _compare(column[:, None, None], measured_values, tolerance).max(axis=2)
    value_scores /= np.maximum(1, np.isfinite(model_values).sum(axis=1))[:, None]
    rows, row_score = _assign(_score_rows(table, measured, value_scores, parameters), parameters)

    model_rows, measured_rows = model_values[[*rows]], measured_values[[*rows.values()]]
    value_scores = _compare(model_rows[:, :, None], measured_rows[:, None], tolerance).sum(axis=0)
    value_scores /= np.maximum(1, np.isfinite(measured_rows).sum(axis=0))
    names = measured.table.columns
    is_unnamed = np.array([not name for name in names])
    scores = compare_labels(table.columns, names) + value_scores * (1 + is_unnamed)
    columns, column_score = _assign(scores + (scores.shape == (1, 1)), parameters)
    return Matching(rows, columns, row_score * column_score)


def compare_labels(labels: Sequence[str], other_labels: Sequence[str]) -> Matrix:
    """Return the ANLS of each pair, or 0 if a label is empty or their numbers differ."""
    keys, other_keys = ([*map(normalize_label, side)] for side in (labels, other_labels))
    numbers, other_numbers = (
        np.array([" ".join(find_numbers(key)) for key in side]) for side in (keys, other_keys)
    )
    is_comparable = (numbers[:, None] == other_numbers) & np.array([*map(bool, keys)])[:, None]
    return np.where(is_comparable, compute_anls(keys, other_keys), 0)


def to_coordinates(positions: Sequence[float | str | None]) -> Matrix:
    """Convert `Point.x` values to floats: day ordinals for dates, NaN for categories."""
    return np.array(
        [date.fromisoformat(x[:10]).toordinal() if isinstance(x, str) else x for x in positions],
        dtype=float,
    )


def get_row_coordinates(data: ChartData) -> Matrix:
    positions = {p.row_index: p.x for series in data.table_series for p in series.points}
    return to_coordinates([positions.get(index) for index in range(len(data.rows))])


def _score_rows(
    table: Table, measured: ChartData, value_scores: Matrix, parameters: ReconcileParameters
) -> Matrix:
    label_scores = compare_labels(table.rows, measured.table.rows)
    measured_x = get_row_coordinates(measured)
    x_range = float(np.fmax.reduce(measured_x) - np.fmin.reduce(measured_x))
    if x_range > 0:
        model_x = to_coordinates(parse_positions(table.rows))[:, None]
        x_scores = _compare(model_x, measured_x, parameters.x_match_fraction * x_range)
        label_scores = np.maximum(label_scores, x_scores)
    # Values alone identify only a category that matches no model label, as after an OCR error.
    is_identified = label_scores.any(axis=0) | np.isfinite(measured_x)
    weights = np.where(is_identified, parameters.value_match_weight, 1)
    scores: Matrix = label_scores + weights * value_scores
    if len(table.rows) == len(measured.rows):
        direction = 1 if scores.trace() >= scores[::-1].trace() else -1
        scores += parameters.order_match_weight * np.eye(len(scores))[::direction] * (1 + scores)
    return scores


def _compare(values: Matrix, other_values: Matrix, tolerance: float) -> Matrix:
    """Return a similarity that falls linearly from 1 to 0 at a distance of `tolerance`."""
    with np.errstate(over="ignore"):
        return np.asarray(np.fmax(0, 1 - abs(values - other_values) / tolerance))


def _assign(scores: Matrix, parameters: ReconcileParameters) -> tuple[dict[int, int], float]:
    scores = np.where(scores >= parameters.min_match_score, scores, 0)
    rows, columns = linear_sum_assignment(scores, maximize=True)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return dict(pair for pair in pairs if scores[pair]), float(scores[rows, columns].sum())
