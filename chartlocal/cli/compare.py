import itertools
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from chartlocal.cli.options import (
    as_json,
    make_list_option,
    make_output_option,
    make_setting_option,
    models_dir,
    offline,
    sampling,
    truth,
)
from chartlocal.cli.output import print_message, print_report
from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.files import format_json, write_text
from chartlocal.settings import Settings


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@make_list_option("--model", "models", "Names, hub ids or directories.", default=Settings.model)
@make_list_option(
    "--precision", "precisions", "Precisions; the first is the baseline.", default="auto"
)
@truth()
@make_output_option("chartlocal-compare", "For the run directories, the JSON and the plot.")
@sampling
@make_setting_option("--seed", "The seed of all contenders; the baseline also runs with the next.")
@click.option("--measure", is_flag=True, help="Measure too, which can mask a model's errors.")
@models_dir
@offline
@as_json
def compare(
    paths: tuple[Path, ...],
    models: list[str],
    precisions: list[str],
    truth: Path | None,
    out: Path,
    seed: int,
    measure: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare models or precisions on the same charts.

    Run the same command again to resume after an interruption.
    """
    from chartlocal.evaluate.compare.comparison import compute_comparison
    from chartlocal.evaluate.compare.formatting import format_comparison
    from chartlocal.evaluate.compare.plot import plot_comparison
    from chartlocal.evaluate.compare.runs import Contender, run_contender
    from chartlocal.evaluate.compare.verdict import write_verdicts
    from chartlocal.evaluate.ground_truth import find_truths
    from chartlocal.inputs.discovery import discover_inputs
    from chartlocal.inputs.naming import assign_distinct_names
    from chartlocal.report.figures import write_figures

    contenders = {}
    for model, precision in itertools.product(models, precisions):
        Settings.from_options(model=model, precision=precision, seed=seed + 1, **options)
        parts = [model] * (len(models) > 1) + [precision] * (len(precisions) > 1)
        contenders[" ".join(parts)] = Contender(model, precision, seed)
    if len(contenders) < 2:
        raise UsageError("name two or more models or precisions, as in --precision bf16,nf4")
    inputs = assign_distinct_names(discover_inputs(paths).inputs, {})
    names = [source.name for source in inputs if not source.is_pdf]
    if truth and names:
        find_truths(names, truth)  # Fail before any inference if a table is missing.
    options["no_split"] = bool(names)  # Ground truth describes a whole image.
    options["measure" if measure else "no_measure"] = True

    (first, baseline), *others = contenders.items()
    try:
        completed = {first: run_contender(baseline, paths, inputs, out, options)}
    except ChartlocalError as error:
        raise ChartlocalError(f"{first}: {error}") from error
    failures = {}
    for label, contender in others:
        try:
            completed[label] = run_contender(contender, paths, inputs, out, options)
        except ChartlocalError as error:
            failures[label] = str(error)
    reseeded = completed[first]
    if options["k"] > 1 and len(completed) > 1:
        reseeded = run_contender(replace(baseline, seed=seed + 1), paths, inputs, out, options)

    names = [result.name for result in reseeded.results]
    truths = [entry.read_table() for entry in find_truths(names, truth)] if truth else None
    report = compute_comparison(completed, reseeded, truths)
    report["failures"] = failures
    report["verdicts"] = write_verdicts(report) + [
        f"{label}: {reason}." for label, reason in failures.items()
    ]
    write_text(out / "comparison.json", format_json(report))
    plot_comparison(report, out / "comparison.svg")
    write_figures(out / "comparison.html", format_comparison(report), [out / "comparison.svg"])
    print_report(report, as_json, format_comparison)
    print_message(f"see {out / 'comparison.html'}")
    sys.exit(1 if failures or any(line["failed_charts"] for line in report["contenders"]) else 0)
