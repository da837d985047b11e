"""Bootstrap confidence intervals of means over charts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

RESAMPLE_COUNT = 2000
CONFIDENCE_LEVEL_PERCENT = 95

Interval = tuple[float, float]


def compute_intervals(scores: ArrayLike) -> list[Interval]:
    """Return a percentile interval of the mean of each column of `scores`, ignoring NaN."""
    values = np.asarray(scores, dtype=float)
    is_known = ~np.isnan(values)
    values_and_counts = np.hstack([np.where(is_known, values, 0), is_known])
    rng, count = np.random.default_rng(0), len(values)
    sums = [
        np.bincount(rng.integers(count, size=count), minlength=count).astype(float)
        @ values_and_counts
        for _ in range(RESAMPLE_COUNT)
    ]
    totals, counts = np.hsplit(np.array(sums), 2)
    tail = (100 - CONFIDENCE_LEVEL_PERCENT) / 2
    bounds = (
        np.percentile(total[n > 0] / n[n > 0], [tail, 100 - tail])
        for total, n in zip(totals.T, counts.T, strict=True)
    )
    return [(float(low), float(high)) for low, high in bounds]


def compute_paired_difference(
    scores: Sequence[float], baseline: Sequence[float]
) -> dict[str, float]:
    """Return the mean difference from `baseline` on the same charts, with its interval."""
    differences = np.subtract(scores, baseline)
    ((low, high),) = compute_intervals(differences[:, None])
    return {"mean": float(differences.mean()), "low": low, "high": high}
