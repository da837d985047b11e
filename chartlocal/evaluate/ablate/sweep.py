"""Vary one setting at a time on a run's samples, with the others fixed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, get_args

from tqdm import tqdm

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.table import Table
from chartlocal.evaluate.bootstrap import compute_paired_difference
from chartlocal.evaluate.replay import Replay
from chartlocal.evaluate.score import F1_METRICS, compute_f1_scores
from chartlocal.evaluate.text_table import TextTable
from chartlocal.settings import METHOD_DEFAULTS, Aggregator, Settings

SAMPLE_COUNTS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
SWEPT_VALUES: dict[str, Sequence[Any]] = {
    "aggregator": get_args(Aggregator),
    "min_support": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
    "early_stop": (False, True),
    "patience": (1, 2, 3),
    "coverage": (0.9, 0.95, 0.975),
    "tolerance": (0.001, 0.01, 0.1),
}
EARLY_STOP_SETTINGS = ("patience", "coverage", "tolerance")


def apply_method(base: Settings, method: Any) -> Settings:
    defaults: dict[str, Any] = METHOD_DEFAULTS[method] | {"temperature": base.temperature}
    return base if method == base.method else replace(base, method=method, **defaults)


def build_variations(base: Settings) -> dict[str, dict[Any, Settings]]:
    sizes = [*(size for size in SAMPLE_COUNTS if size < base.k), base.k]
    plans: dict[str, dict[Any, Settings]] = {
        "k": {size: replace(base, k=size, early_stop=False) for size in sizes},
        "k_with_early_stop": {size: replace(base, k=size, early_stop=True) for size in sizes},
        "method": {method: apply_method(base, method) for method in METHOD_DEFAULTS},
    }
    for name, values in SWEPT_VALUES.items():
        start = replace(base, early_stop=True) if name in EARLY_STOP_SETTINGS else base
        plans[name] = {
            item: replace(start, **{name: item}) for item in sorted({*values, getattr(base, name)})
        }
    return plans


def sweep_settings(
    results: Sequence[Extraction], truths: Sequence[TextTable], base: Settings, sampling_method: str
) -> dict[str, list[dict[str, Any]]]:
    """Return a summary per value of each setting. `sampling_method` produced the samples."""
    plans = build_variations(base)
    charts: dict[Settings, list[dict[str, float]]] = {
        settings: [] for plan in plans.values() for settings in plan.values()
    }
    for result, truth in zip(tqdm(results, unit="chart", disable=None), truths, strict=True):
        replay, scores = Replay(result.samples), dict[Table, dict[str, float]]()
        for settings, chart_scores in charts.items():
            # The paper's method has no greedy sample, so the first one is skipped.
            skips_greedy = settings.method == "paper" != sampling_method and len(result.samples) > 1
            outcome = replay.run_ensemble(settings, start_index=int(skips_greedy))
            if outcome.table not in scores:
                scores[outcome.table] = compute_f1_scores(outcome.table, truth)
            usage = {"samples": outcome.sample_count, "converged": 100 * outcome.converged}
            chart_scores.append(scores[outcome.table] | usage)
    single_pass = charts[plans["k"][1]]
    return {
        name: [
            {"value": value} | _summarize_variation(charts[item], single_pass, item)
            for value, item in plan.items()
        ]
        for name, plan in plans.items()
    }


def _summarize_variation(
    charts: Sequence[Mapping[str, float]],
    single_pass: Sequence[Mapping[str, float]],
    settings: Settings,
) -> dict[str, Any]:
    line: dict[str, Any] = {name: fmean(chart[name] for chart in charts) for name in charts[0]}
    for name in F1_METRICS:
        line[f"{name}_gain"] = compute_paired_difference(
            *([item[name] for item in side] for side in (charts, single_pass))
        )
    return line if settings.early_stop else line | {"converged": None}
