"""Compute the statistics of a comparison."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from chartlocal.datamodel.table import Table
from chartlocal.evaluate.bootstrap import compute_paired_difference
from chartlocal.evaluate.compare.runs import CompletedRun
from chartlocal.evaluate.metrics.cells import compute_agreement
from chartlocal.evaluate.replay import Replay
from chartlocal.evaluate.score import F1_METRICS, compute_f1_scores
from chartlocal.evaluate.text_table import TextTable, convert_table
from chartlocal.settings import Settings

DECODING_MODES = ("single", "ensemble")
MAX_LISTED_CHARTS = 5


def compute_comparison(
    completed: Mapping[str, CompletedRun],
    reseeded: CompletedRun,
    truths: Sequence[TextTable] | None,
) -> dict[str, Any]:
    """The first run in `completed` is the baseline. `reseeded` repeats it with another seed."""
    tables = {label: _get_tables(entry) for label, entry in completed.items()}
    baseline, other_seed = next(iter(tables.values())), _get_tables(reseeded)["ensemble"]
    noise = _compute_agreements(baseline["ensemble"], other_seed)
    names = [result.name for result in reseeded.results]
    contenders = []
    for label, entry in completed.items():
        contender, info = tables[label], entry.run.info
        line: dict[str, Any] = {
            "label": label,
            **{key: info[key] for key in ("model", "precision", "engine", "device")},
            "run": str(entry.run.directory),
            "failed_charts": sum(result.status == "failed" for result in entry.results),
            "seconds_per_chart": fmean(result.seconds or 0 for result in entry.results),
            **{
                f"{name}_bytes": info["resources"].get(name)
                for name in ("weights", "peak_memory", "peak_gpu_memory")
            },
        }
        agreements = {
            mode: _compute_agreements(contender[mode], baseline[mode]) for mode in DECODING_MODES
        }
        line |= {mode: {"agreement": fmean(agreements[mode])} for mode in DECODING_MODES}
        if contender is not baseline:
            # With the baseline's seed, shared random numbers would inflate the agreement.
            across_seeds = _compute_agreements(contender["ensemble"], other_seed)
            line["agreement_against_noise"] = compute_paired_difference(across_seeds, noise)
            ranked = sorted(zip(agreements["ensemble"], names, strict=True))[:MAX_LISTED_CHARTS]
            line["most_different"] = [
                {"name": name, "agreement": score} for score, name in ranked if score < 100
            ]
        contenders.append(line)
    noise_line: dict[str, Any] = {"agreement": fmean(noise)}
    if truths:
        scores = [
            {mode: _score_tables(contender[mode], truths) for mode in DECODING_MODES}
            for contender in tables.values()
        ]
        for line, contender_scores in zip(contenders, scores, strict=True):
            for mode in DECODING_MODES:
                line[mode] |= _summarize_accuracy(contender_scores[mode], scores[0][mode])
            single, ensemble = (contender_scores[mode]["rms_f1"] for mode in DECODING_MODES)
            line["ensembling_gain"] = compute_paired_difference(ensemble, single)
            line["ensemble_against_first_single"] = compute_paired_difference(
                ensemble, scores[0]["single"]["rms_f1"]
            )
        noise_line |= _summarize_accuracy(_score_tables(other_seed, truths), scores[0]["ensemble"])
    return {
        "charts": len(names),
        "k": reseeded.run.info["settings"]["k"],
        "contenders": contenders,
        "other_seed": noise_line,
    }


def _get_tables(completed: CompletedRun) -> dict[str, list[Table]]:
    single_pass = Settings.from_options(k=1)
    return {
        "single": [
            Replay(result.samples).run_ensemble(single_pass).table for result in completed.results
        ],
        "ensemble": [result.table for result in completed.results],
    }


def _compute_agreements(tables: Sequence[Table], others: Sequence[Table]) -> list[float]:
    return [
        100 * compute_agreement(*map(convert_table, pair))
        for pair in zip(tables, others, strict=True)
    ]


def _score_tables(tables: Sequence[Table], truths: Sequence[TextTable]) -> dict[str, list[float]]:
    charts = [compute_f1_scores(table, truth) for table, truth in zip(tables, truths, strict=True)]
    return {name: [chart[name] for chart in charts] for name in F1_METRICS}


def _summarize_accuracy(
    contender: dict[str, list[float]], baseline: dict[str, list[float]]
) -> dict[str, Any]:
    return {
        **{name: fmean(contender[name]) for name in F1_METRICS},
        **{
            f"{name}_difference": compute_paired_difference(contender[name], baseline[name])
            for name in F1_METRICS
        },
    }
