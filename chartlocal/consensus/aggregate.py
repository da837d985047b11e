"""Aggregate the readings of one cell, and measure their dispersion."""

from collections.abc import Callable, Sequence
from statistics import mean, median

from chartlocal.settings import Aggregator

HUBER_WIDTH_MADS = 1.345 * 1.4826
"""The customary 1.345 standard deviations."""
MAX_HUBER_ITERATIONS = 100
TRIMMED_KEPT_FRACTION = 0.6
INLIER_WIDTH_MADS = 2
AGREEMENT_TOLERANCE = 0.05


def compute_mad(values: Sequence[float], centre: float) -> float:
    return median(abs(value - centre) for value in values)


def compute_relative_mad(values: Sequence[float], value: float) -> float | None:
    """Return the paper's cell uncertainty, or None for one reading or a `value` of 0."""
    return compute_mad(values, value) / abs(value) if len(values) > 1 and value else None


def count_within_tolerance(values: Sequence[float], value: float) -> int:
    return sum(abs(other - value) <= AGREEMENT_TOLERANCE * abs(value) for other in values)


def compute_huber_mean(values: Sequence[float]) -> float:
    centre = median(values)
    width = HUBER_WIDTH_MADS * compute_mad(values, centre)
    for _ in range(MAX_HUBER_ITERATIONS):
        shift = sum(max(-width, min(width, value - centre)) for value in values) / len(values)
        if abs(shift) <= 1e-9 * width:
            break
        centre += shift
    return centre


def compute_trimmed_mean(values: Sequence[float]) -> float:
    """Return the mean of the values nearest the median: the paper's weighted confidence."""
    centre = median(values)
    distances = sorted(abs(value - centre) for value in values)
    return _compute_mean_within(
        values, centre, distances[max(1, int(TRIMMED_KEPT_FRACTION * len(values))) - 1]
    )


def compute_inlier_mean(values: Sequence[float]) -> float:
    centre = median(values)
    return _compute_mean_within(values, centre, INLIER_WIDTH_MADS * compute_mad(values, centre))


def _compute_mean_within(values: Sequence[float], centre: float, distance: float) -> float:
    # The margin includes equidistant values regardless of rounding and of sample order.
    return mean(value for value in values if abs(value - centre) <= distance * (1 + 1e-9))


AGGREGATORS: dict[Aggregator, Callable[[Sequence[float]], float]] = {
    "median": median,
    "mean": mean,
    "huber": compute_huber_mean,
    "weighted": compute_trimmed_mean,
    "ransac": compute_inlier_mean,
}
