"""The probability that a point's value is right, by logistic regression on its evidence.

The weights are set by hand. scripts/fit_point_confidence.py replaces them with fitted ones.
"""

import functools
import json
import math
from pathlib import Path
from typing import NamedTuple

from scipy.special import expit

from chartlocal.measure.series.drafts import DraftPoint, DraftSeries

WEIGHTS_PATH = Path(__file__).with_name("confidence_weights.json")
MAX_RELATIVE_ERROR = 0.05
"""A value within this fraction of the truth is right."""
DOUBT_THRESHOLD = 0.8
"""A point with a lower confidence gets a doubt."""


class Features(NamedTuple):
    """Each is 0 for a flawless point, and grows to about 1."""

    weak_mark: float
    weak_series: float
    uncertain_style: float
    coarse_resolution: float
    axis_residual: float
    few_ticks: float
    uncertain_label: float
    occluded: float
    clipped: float
    contradicted: float
    unconfirmed: float


DOUBTS = {
    "weak_mark": "the mark is faint or partly hidden",
    "weak_series": "many marks of its series are faint or partly hidden",
    "uncertain_style": "the mark may belong to another series",
    "coarse_resolution": "the value is small compared with one pixel",
    "axis_residual": "the ticks fit the axis scale poorly",
    "few_ticks": "the axis has few legible ticks",
    "uncertain_label": "the row label is missing or hard to read",
    "occluded": "the point is hidden behind another mark",
    "clipped": "the bar is clipped at the axis limit",
    "contradicted": "the printed value disagrees with the mark",
    "unconfirmed": "no printed value confirms the measurement",
}


def compute_features(draft: DraftSeries) -> list[Features]:
    """Return the features of each point of `draft`."""
    mean_score = sum(point.score * point.style_score for point in draft.points) / len(draft.points)
    return [_compute_point_features(draft, point, mean_score) for point in draft.points]


def _compute_point_features(draft: DraftSeries, point: DraftPoint, mean_score: float) -> Features:
    axis = draft.value_axis.axis if draft.value_axis else None
    unconfirmed = float(point.data_label is None or point.measured is None)
    error = math.hypot(point.error_px, axis.residual_px if axis else 0) * point.units_per_px
    allowed_error = MAX_RELATIVE_ERROR * abs(point.measured or 0)
    return Features(
        weak_mark=unconfirmed * (1 - point.score),
        weak_series=unconfirmed * (1 - mean_score),
        uncertain_style=1 - point.style_score,
        coarse_resolution=unconfirmed * error / (error + allowed_error or 1),
        axis_residual=unconfirmed * min(1, axis.residual_px / 2) if axis else 0,
        few_ticks=unconfirmed * (len(axis.ticks) < 3 if axis else 0),
        uncertain_label=1 - point.label_score,
        occluded=unconfirmed * ("occluded" in point.flags),
        clipped=unconfirmed * ("clipped" in point.flags),
        contradicted=point.is_contradicted,
        unconfirmed=unconfirmed,
    )


@functools.cache
def _load_weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_PATH.read_text(encoding="utf-8")))


def predict_confidence(features: Features) -> tuple[float, str | None]:
    """Return the confidence and, if it is low, the doubt that lowers it most."""
    weights = _load_weights()
    terms = {name: weights[name] * value for name, value in features._asdict().items()}
    confidence = round(float(expit(weights["intercept"] + sum(terms.values()))), 3)
    doubt = DOUBTS[min(terms, key=terms.__getitem__)]
    return confidence, doubt if confidence < DOUBT_THRESHOLD else None
