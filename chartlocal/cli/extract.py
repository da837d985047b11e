import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from chartlocal.cli.options import (
    ensemble_options,
    make_choice,
    make_setting_option,
    models_dir,
    offline,
    precision,
    sampling,
)
from chartlocal.cli.output import print_message, print_result
from chartlocal.settings import SamplingMode, Settings


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--out", default="chartlocal-out", show_default=True, type=Path, help="The run directory."
)
@click.option("--overwrite", is_flag=True, help="Delete the run's results, but no corrections.")
@make_setting_option(
    "--model", "A name from `chartlocal models list`, a hub id, a directory, or none."
)
@sampling
@click.option(
    "--sampling",
    type=make_choice(SamplingMode),
    help="as-needed calls the model only for charts that measuring leaves unsure.  "
    "[default: as-needed; always with --model, --k or --method]",
)
@precision
@ensemble_options
@make_setting_option("--measure/--no-measure", "Measure values from the pixels too.")
@make_setting_option("--split/--no-split", "Make a chart of each panel of a figure.")
@make_setting_option(
    "--box",
    "Read only this region: in pixels, or in a PDF in points.",
    metavar="LEFT,TOP,RIGHT,BOTTOM",
)
@make_setting_option("--pages", "Only these pages of PDFs and TIFFs, as in 2,5-7,12-.")
@make_setting_option(
    "--server",
    "Sample from this OpenAI-compatible server; --model is its name there.",
    metavar="URL",
)
@make_setting_option("--gpus", "Run a model on each of these GPUs, as in 0,1,2,3.")
@make_setting_option("--ray", "Run on the Ray cluster with this head.", metavar="HOST:PORT")
@make_setting_option(
    "--workers", "How many Ray workers.  [default: one per GPU, else per node]", type=int
)
@models_dir
@offline
@click.pass_context
def extract(
    context: click.Context, /, paths: tuple[Path, ...], out: Path, overwrite: bool, **options: Any
) -> None:
    """Read the charts in images, PDFs and directories into tables.

    Run the same command again to resume after an interruption.
    """
    from chartlocal.cli.progress import ProgressDisplay
    from chartlocal.inputs.discovery import discover_inputs
    from chartlocal.pipeline.runner import Pipeline, PipelineRun
    from chartlocal.runs.manifest import validate_output_directory

    explicit_options = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    settings = Settings.from_options(**explicit_options)
    discovery = discover_inputs(paths, settings.pages)
    inputs = discovery.inputs
    validate_output_directory(out)
    status_counts: Counter[str] = Counter()
    sampled_count = 0
    unit = "page" if any(source.page for source in inputs) else "image"
    with contextlib.ExitStack() as stack:
        pipeline = stack.enter_context(contextlib.closing(Pipeline(settings)))
        progress = stack.enter_context(ProgressDisplay(len(inputs), unit))
        run = PipelineRun(pipeline, inputs, out, overwrite)
        for _, result in stack.enter_context(contextlib.closing(run.iterate_results())):
            status_counts[result.status] += 1
            sampled_count += bool(result.samples)
            if result.message:
                print_message(f"{result.name}: {result.status}: {result.message}")
            progress.update(run.progress)
        progress.update(len(inputs))
    if status_counts.total() == 1 and result.status in ("ok", "review"):
        print_result(result.table.to_csv())
    parts = [", ".join(f"{count} {status}" for status, count in status_counts.items())]
    if settings.sampling == "as-needed":
        parts.append(f"the model sampled {sampled_count} of {status_counts.total()} charts")
    if discovery.skipped_counts:
        parts.append(discovery.describe_skipped())
    print_message("; ".join([*parts, f"see {out / 'report.html'}"]))
    sys.exit(1 if status_counts["failed"] else 0)
