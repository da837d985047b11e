"""The probability that a value from the model is correct: a logistic function of its features.

`scripts/fit_confidence.py` fits the weights. Measured values bring their own confidence.
"""

import functools
import math
from collections.abc import Mapping
from pathlib import Path

from chartlocal.datamodel.point import Estimate, Point
from chartlocal.files import read_json
from chartlocal.reconcile.evidence import Evidence

type ConfidenceFeatures = Mapping[str, float]

WEIGHTS_PATH = Path(__file__).with_name("weights.json")
POSITIVE_FEATURES = ("in_text", "table_in_text", "on_mark")
NEGATIVE_FEATURES = ("disagreement", "off_mark")
SINGLE_SAMPLE_DISAGREEMENT = 0.15
DOUBT_RANGES = (
    ("in_text", (0, 0), "the model's number is printed nowhere in the image"),
    ("disagreement", (0.2, 1), "the samples disagree"),
    ("off_mark", (0.5, 1), "it does not match its mark"),
)


def compute_features(
    evidence: Evidence, estimate: Estimate, mark: Point | None, is_on_mark: bool | None
) -> ConfidenceFeatures:
    """Describe the model's `estimate`. Each feature is between 0 and 1."""
    agreement = estimate.agreement
    return {
        "bias": 1,
        "in_text": evidence.is_printed(estimate.value),
        "table_in_text": evidence.printed_fraction * evidence.has_data_labels,
        "disagreement": SINGLE_SAMPLE_DISAGREEMENT if agreement is None else 1 - agreement,
        "on_mark": bool(is_on_mark),
        "off_mark": (mark.confidence or 0) if mark and not is_on_mark else 0,
    }


def predict_confidence(features: ConfidenceFeatures) -> float:
    logit = sum(load_weights()[name] * value for name, value in features.items())
    return round(1 / (1 + math.exp(-logit)), 4)


def explain_low_confidence(features: ConfidenceFeatures) -> str | None:
    reasons = (text for name, (low, high), text in DOUBT_RANGES if low <= features[name] <= high)
    return "; ".join(reasons) or None


@functools.cache
def load_weights() -> dict[str, float]:
    return read_json(WEIGHTS_PATH)
