import itertools
import sys
from collections.abc import Sequence

import click

from chartlocal.cli.options import device, engine, models_dir, precision
from chartlocal.cli.output import escape_control_characters
from chartlocal.datamodel.table import format_markdown_row
from chartlocal.errors import ChartlocalError
from chartlocal.settings import ENGINES, PRECISIONS, Settings

COLUMN_NAMES = ("model", "engine", "precision", "result", "seconds", "detail")


@click.command()
@click.option("--model", help="The model to try.  [default: deplot, or else one that is installed]")
@click.option(
    "--all", "test_all", is_flag=True, help="Try every installed model, engine and precision."
)
@engine
@device
@precision
@models_dir
def doctor(
    model: str | None,
    test_all: bool,
    engine: str,
    device: str,
    precision: str,
    models_dir: str | None,
) -> None:
    """Report the installation, and compare a built-in chart's extraction with its known table.

    Nothing is downloaded. With --all, --model, --engine and --precision narrow the search.
    """
    from chartlocal.doctor.smoke_test import run_smoke_test
    from chartlocal.doctor.system_report import describe_system
    from chartlocal.models.store import ModelStore

    store = ModelStore(models_dir)
    for label, description in describe_system(store):
        click.echo(escape_control_characters(f"{label + ':':14} {description}"))
    models = [model] if model else store.list_installed()[: None if test_all else 1]
    if not models:
        raise ChartlocalError(
            f"no model is installed; run `chartlocal models pull {Settings.model}`"
        )
    engines = ENGINES if test_all and engine == "auto" else [engine]
    precisions = PRECISIONS if test_all and precision == "auto" else [precision]
    options = [f"--device={device}", *([f"--models-dir={models_dir}"] if models_dir else [])]

    # Rows are printed as they finish, so the widths are fixed in advance.
    widths = [max(map(len, ["model", *models])), 6, 9, 7, 7, 0]
    click.echo()
    _print_row(COLUMN_NAMES, widths)
    _print_row(["-" * max(width, 3) for width in widths], widths)
    outcomes = set()
    for combination in itertools.product(models, engines, precisions):
        result = run_smoke_test(*combination, options)
        outcomes.add(result.outcome)
        configuration = (result.model, result.engine, result.precision)
        _print_row(
            [*configuration, result.outcome, f"{result.seconds:7.0f}", result.detail], widths
        )
    sys.exit(0 if outcomes - {"refused"} == {"ok"} else 1)


def _print_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    padded = [cell.replace("|", "/").ljust(size) for cell, size in zip(cells, widths, strict=True)]
    click.echo(format_markdown_row(map(escape_control_characters, padded)), nl=False)
