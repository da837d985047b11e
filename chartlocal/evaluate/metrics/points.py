"""Point F1: match points within a fraction of the axis range, and series by their geometry."""

import contextlib
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from scipy.optimize import linear_sum_assignment

MATCH_TOLERANCE = 0.02
"""A distance, in fractions of the axis ranges."""
MIN_LABEL_SIMILARITY = 0.6
MIN_NAMED_SERIES_F1 = 0.5
MAX_CURVE_SAMPLES = 500
UNPLOTTABLE = 1e9
"""The coordinate of a value that the axis can't show."""
EXTRA_FIELDS = ("low", "high", "q1", "q3")
DATE_FORMATS = ("%Y-%m-%d", "%Y-%m", "%b %Y", "%b %d, %Y", "%b %d %Y", "%d %b %Y", "%Y")

type Array = NDArray[np.float64]
type Position = float | str


@dataclass(frozen=True)
class ScoredPoint:
    x: Position
    y: float
    label: str
    extras: dict[str, float] = field(default_factory=dict)
    """Those of `EXTRA_FIELDS` that the point has."""


@dataclass(frozen=True)
class PointSeries:
    name: str | None
    points: Sequence[ScoredPoint]
    is_curve: bool = False
    """Whether the points are arbitrary samples of a continuous line."""
    y_range: Sequence[float] = ()


@dataclass(frozen=True)
class PointTruth:
    kind: str
    series: Sequence[PointSeries]
    """Each has at least one point."""
    x_scale: str = "linear"
    y_scale: str = "linear"
    x_range: Sequence[Position] = ()
    y_range: Sequence[float] = ()


@dataclass(frozen=True)
class PointScores:
    f1: float
    correct_name_count: int
    name_count: int
    correct_extra_count: int
    extra_count: int


def score_points(truth: PointTruth, predicted: Sequence[PointSeries]) -> PointScores:
    """A chart's F1 is the sum over assigned series, divided by the larger series count."""
    expected = truth.series
    # A lone series often has no name in the figure, so names count only where there are several.
    names = [series.name if len(expected) > 1 else None for series in expected]
    name_count = sum(map(bool, names))
    extra_count = sum(len(point.extras) for series in expected for point in series.points)
    if not (expected and predicted):
        return PointScores(float(not (expected or predicted)), 0, name_count, 0, extra_count)
    scores = np.array(
        [[_score_series(truth, series, other) for other in predicted] for series in expected]
    )
    f1_scores, extra_counts = scores[..., 0], scores[..., 1]
    assignment = linear_sum_assignment(-f1_scores)
    correct_name_count = sum(
        _are_labels_similar(name, predicted[column].name or "")
        for row, column in zip(*assignment, strict=True)
        if (name := names[row]) and f1_scores[row, column] > MIN_NAMED_SERIES_F1
    )
    f1 = float(f1_scores[assignment].sum() / max(f1_scores.shape))
    correct_extra_count = int(extra_counts[assignment].sum())
    return PointScores(f1, correct_name_count, name_count, correct_extra_count, extra_count)


class _AxisNormalizer:
    """Converts values to fractions of the axis range, or of the data range if that is unknown."""

    def __init__(self, scale: str, limits: Iterable[float], values: Iterable[float]) -> None:
        self._is_logarithmic = scale == "log"
        bounds = self._transform(limits)
        if not (len(bounds) and np.isfinite(bounds).all()):
            bounds = self._transform(values)
        maximum, minimum = np.fmax.reduce(bounds), np.fmin.reduce(bounds)
        self._range = maximum - minimum or abs(maximum) or 1

    def normalize_values(self, values: Iterable[float]) -> Array:
        return np.asarray(np.nan_to_num(self._transform(values) / self._range, nan=UNPLOTTABLE))

    def _transform(self, values: Iterable[float]) -> Array:
        array = np.array([*values], dtype=float)
        return np.log10(np.where(array > 0, array, np.nan)) if self._is_logarithmic else array


def _score_series(
    truth: PointTruth, expected: PointSeries, predicted: PointSeries
) -> tuple[float, int]:
    """Return the F1 of one pair of series, and the count of correct extra fields."""
    y_values = [point.y for series in truth.series for point in series.points]
    y_values += [0] if truth.kind in ("bar", "pie") else []
    y_axis = _AxisNormalizer(truth.y_scale, expected.y_range or truth.y_range, y_values)
    expected_y, predicted_y = (
        y_axis.normalize_values(point.y for point in series.points)
        for series in (expected, predicted)
    )
    curve_f1 = None
    if truth.x_scale == "category":
        x_distances = np.array(
            [
                [not _are_labels_similar(point.label, other.label) for other in predicted.points]
                for point in expected.points
            ],
            dtype=float,
        )
    else:
        expected_x, predicted_x = (_normalize_x(truth, series) for series in (expected, predicted))
        x_distances = expected_x[:, None] - predicted_x
        if expected.is_curve or truth.kind == "step":
            curve_f1 = _score_curves(
                _sort_polyline(expected_x, expected_y), _sort_polyline(predicted_x, predicted_y)
            )
    is_match = np.hypot(x_distances, expected_y[:, None] - predicted_y) <= MATCH_TOLERANCE
    pairs = [
        (expected.points[row].extras, predicted.points[column].extras)
        for row, column in zip(*linear_sum_assignment(~is_match), strict=True)
        if is_match[row, column]
    ]
    correct_extra_count = sum(
        bool(np.ptp(y_axis.normalize_values([extras[name], others[name]])) <= MATCH_TOLERANCE)
        for extras, others in pairs
        for name in extras.keys() & others.keys()
    )
    point_f1 = 2 * len(pairs) / (len(expected.points) + len(predicted.points))
    return point_f1 if curve_f1 is None else curve_f1, correct_extra_count


def _normalize_x(truth: PointTruth, series: PointSeries) -> Array:
    scale = truth.x_scale
    axis = _AxisNormalizer(
        scale,
        (_parse_position(limit, scale) for limit in truth.x_range),
        (_parse_position(point.x, scale) for member in truth.series for point in member.points),
    )
    return axis.normalize_values(_parse_position(point.x, scale) for point in series.points)


def _sort_polyline(x: Array, y: Array) -> Array:
    return np.asarray(np.column_stack([x, y])[np.argsort(x, kind="stable")])


def _score_curves(expected: Array, predicted: Array) -> float:
    recall, precision = (
        _compute_coverage(expected, predicted),
        _compute_coverage(predicted, expected),
    )
    return 2 * precision * recall / (precision + recall or 1)


def _compute_coverage(points: Array, polyline: Array) -> float:
    """Return the fraction of `points` within `MATCH_TOLERANCE` of `polyline`."""
    points = points[:: 1 + len(points) // MAX_CURVE_SAMPLES]
    starts, ends = (polyline[:-1], polyline[1:]) if len(polyline) > 1 else (polyline, polyline)
    directions, offsets = ends - starts, points[:, None] - starts
    squared_lengths = np.square(directions).sum(axis=-1).clip(1e-18)
    fractions = ((offsets * directions).sum(axis=-1) / squared_lengths).clip(0, 1)
    distances = np.linalg.norm(offsets - fractions[..., None] * directions, axis=-1)
    return float(np.mean(distances.min(axis=1) <= MATCH_TOLERANCE))


def _parse_position(position: Position, scale: str = "linear") -> float:
    """Return a number, a day ordinal on a date scale, or NaN."""
    text = str(position).strip().replace("−", "-")
    if scale == "date":
        for date_format in DATE_FORMATS:
            with contextlib.suppress(ValueError):
                return datetime.strptime(text, date_format).toordinal()
    with contextlib.suppress(ValueError):
        return float(re.sub(r"%|(?<=\d),(?=\d{3})", "", text))
    return math.nan


def _are_labels_similar(label: str, other_label: str) -> bool:
    """Numbers must be equal. Text is compared without case, whitespace and asterisks."""
    keys = [re.sub(r"[\s*]", "", text).casefold() for text in (label, other_label)]
    number, other_number = map(_parse_position, keys)
    if math.isnan(number) or math.isnan(other_number):
        return Levenshtein.normalized_similarity(*keys) >= MIN_LABEL_SIMILARITY
    return number == other_number
