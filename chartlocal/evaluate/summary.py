"""Summarize the table metrics of a set of predictions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from chartlocal.evaluate.bootstrap import compute_intervals
from chartlocal.evaluate.ground_truth import GroundTruth
from chartlocal.evaluate.names import match_names
from chartlocal.evaluate.predictions import Source
from chartlocal.evaluate.score import ERROR_TYPES, ChartScores, score_charts
from chartlocal.evaluate.uncertainty import evaluate_uncertainty

VARIANTS = ("", "_paper")
BREAKDOWN_METRICS = [error + variant for variant in VARIANTS for error in ERROR_TYPES]
GROUP_METRICS = ("rms_f1", "rms_f1_paper", "rnss", "rnss_paper")


def evaluate_tables(
    predictions: Mapping[str, Source], truths: Mapping[str, GroundTruth], worst_count: int
) -> dict[str, Any]:
    matches = match_names(truths, predictions)
    sources = {expected: predictions[predicted] for expected, predicted in matches.items()}
    charts = score_charts([(sources.get(name), truth) for name, truth in truths.items()])
    by_name = dict(zip(truths, charts, strict=True))
    metrics = [name for name in charts[0].scores if name not in BREAKDOWN_METRICS]
    lines = [
        {
            "name": name,
            "predicted": chart.has_prediction,
            **{key: chart.scores[key] for key in metrics},
        }
        for name, chart in by_name.items()
    ]
    groups: dict[str, dict[str, list[ChartScores]]] = defaultdict(lambda: defaultdict(list))
    for truth, chart in zip(truths.values(), charts, strict=True):
        for kind, group in truth.groups.items():
            groups[kind][group].append(chart)
    return {
        **_summarize_metrics(charts, metrics),
        **{f"breakdown{variant}": _compute_breakdown(charts, variant) for variant in VARIANTS},
        "by": {
            kind: {
                group: _summarize_metrics(members[group], GROUP_METRICS)
                for group in sorted(members)
            }
            for kind, members in groups.items()
        },
        "uncertainty": evaluate_uncertainty(charts),
        "without_prediction": [name for name, chart in by_name.items() if not chart.has_prediction],
        "without_truth": sorted(predictions.keys() - matches.values()),
        "unreadable": [chart.error_message for chart in charts if chart.error_message],
        "worst": sorted(lines, key=lambda line: (line["rms_f1"], line["rms_f1_paper"]))[
            :worst_count
        ],
        "per_chart": lines,
    }


def _summarize_metrics(charts: Sequence[ChartScores], metrics: Sequence[str]) -> dict[str, Any]:
    means = {name: _compute_mean(charts, name) for name in metrics}
    known = [name for name in metrics if means[name] is not None]
    bounds = compute_intervals([[chart.scores[name] for name in known] for chart in charts])  # type: ignore[arg-type]
    return {"charts": len(charts), **means, "intervals": dict(zip(known, bounds, strict=True))}


def _compute_mean(charts: Sequence[ChartScores], name: str) -> float | None:
    known = [score for chart in charts if (score := chart.scores[name]) is not None]
    return fmean(known) if known else None


def _compute_breakdown(charts: Sequence[ChartScores], variant: str) -> dict[str, float | None]:
    errors = {error: _compute_mean(charts, error + variant) for error in ERROR_TYPES}
    return {"correct": _compute_mean(charts, f"rms_f1{variant}"), **errors}
