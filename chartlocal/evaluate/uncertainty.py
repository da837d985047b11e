"""Measure how well the uncertainties predict the errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from chartlocal.evaluate.score import ChartScores
from chartlocal.runs.summary import SCORE_FIELDS

HIGH_CONFIDENCE_THRESHOLD = 0.95


def evaluate_uncertainty(charts: Sequence[ChartScores]) -> dict[str, Any]:
    """An undefined statistic, such as the AUROC when all cells are correct, is None."""
    cells = np.array([cell for chart in charts for cell in chart.cells], float).reshape(-1, 3)
    is_correct, confidence, relative_mad = cells.T
    high_confidence = is_correct[confidence > HIGH_CONFIDENCE_THRESHOLD]
    return {
        "spearman": {name: _compute_spearman(charts, name) for name in SCORE_FIELDS},
        "cells": len(cells),
        "cell_auroc": {
            "confidence": _compute_auroc(is_correct, confidence),
            "relative_mad": _compute_auroc(is_correct, -relative_mad),
        },
        "sure_cells": len(high_confidence),
        "sure_cells_right": 100 * float(high_confidence.mean()) if len(high_confidence) else None,
    }


def _compute_spearman(charts: Sequence[ChartScores], name: str) -> dict[str, float | None]:
    pairs = [(chart.uncertainty.get(name), chart.scores["rms_f1_paper"]) for chart in charts]
    sides = [*zip(*(pair for pair in pairs if pair[0] is not None), strict=True)]
    count = len(sides[0]) if sides else 0
    if count < 3 or any(len(set(side)) < 2 for side in sides):
        return {"rho": None, "p": None, "charts": count}
    rho, p = stats.spearmanr(*sides)
    return {"rho": float(rho), "p": float(p), "charts": count}


def _compute_auroc(is_correct: Any, score: Any) -> float | None:
    """Return the probability that a correct cell scores above an incorrect one."""
    correct_scores, incorrect_scores = (
        score[(is_correct == label) & ~np.isnan(score)] for label in (1, 0)
    )
    if not (len(correct_scores) and len(incorrect_scores)):
        return None
    u_statistic = stats.mannwhitneyu(
        correct_scores, incorrect_scores, method="asymptotic"
    ).statistic
    return float(u_statistic) / (len(correct_scores) * len(incorrect_scores))
