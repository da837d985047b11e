"""Ablate several runs on the charts that they share."""

import logging
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from chartlocal.datamodel.table import find_most_common
from chartlocal.errors import UsageError
from chartlocal.evaluate.ablate.sweep import apply_method, sweep_settings
from chartlocal.evaluate.ground_truth import find_truths
from chartlocal.runs.reader import Run
from chartlocal.settings import Settings

log = logging.getLogger(__name__)

SAMPLING_SETTINGS = (
    "model",
    "precision",
    "method",
    "temperature",
    "seed",
    "max_patches",
    "max_pixels",
)


def ablate_runs(directories: Sequence[Path], truth: Path, method: str | None) -> dict[str, Any]:
    runs = [Run(directory) for directory in directories]
    names = [name for name in runs[0] if all(name in run for run in runs)]
    if not names:
        raise UsageError("the runs have no chart in common" if runs[1:] else "the run is empty")
    if any(len(run) > len(names) for run in runs):
        log.warning("only the %d charts that all runs have are scored", len(names))
    truths = [entry.read_table() for entry in find_truths(names, truth)]
    return {"charts": len(names), "runs": [_ablate_run(run, names, truths, method) for run in runs]}


def _ablate_run(
    run: Run, names: list[str], truths: list[Any], method: str | None
) -> dict[str, Any]:
    results = [run[name] for name in names]
    record = results[0].settings
    if not any(result.samples for result in results):
        raise UsageError(f"{run.directory} has no samples of a model to combine")
    for name in SAMPLING_SETTINGS:
        if len({result.settings.get(name) for result in results}) > 1:
            raise UsageError(
                f"{run.directory} mixes charts that were sampled with different {name}"
            )
    max_sample_count = max(1, *(len(result.samples) for result in results))
    if any(result.converged for result in results):
        log.warning("%s stopped early, so some charts have fewer samples than K", run.directory)
    stored_options = {option.name: record.get(option.name) for option in fields(Settings)}
    base = Settings.from_options(**stored_options | {"precision": None})
    base = apply_method(replace(base, k=max_sample_count), method or base.method)
    ablations = sweep_settings(results, truths, base, sampling_method=record["method"])
    (baseline,) = (line for line in ablations["method"] if line["value"] == base.method)
    return {
        "run": str(run.directory),
        **{name: record[name] for name in SAMPLING_SETTINGS},
        "method": base.method,
        "k": find_most_common(result.settings["k"] for result in results),
        "seconds_per_chart": fmean(result.seconds or 0 for result in results),
        **{name: statistic for name, statistic in baseline.items() if name != "value"},
        "ablations": ablations,
    }
