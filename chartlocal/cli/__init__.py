"""The `chartlocal` command."""

import logging
from typing import Any

import click

from chartlocal._version import __version__
from chartlocal.cli.ablate import ablate
from chartlocal.cli.compare import compare
from chartlocal.cli.doctor import doctor
from chartlocal.cli.ensemble import ensemble
from chartlocal.cli.evaluate import evaluate
from chartlocal.cli.export import export
from chartlocal.cli.extract import extract
from chartlocal.cli.generate import generate
from chartlocal.cli.models import models
from chartlocal.cli.output import TqdmLogHandler, print_message
from chartlocal.cli.review import review
from chartlocal.errors import ChartlocalError, UsageError


class Commands(click.Group):
    """Shows expected failures as messages."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ChartlocalError, OSError) as error:
            print_message(f"Error: {error}")
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Turn chart images into data tables, offline."""
    log = logging.getLogger("chartlocal")
    log.handlers, log.propagate = [TqdmLogHandler()], False
    log.setLevel(logging.INFO)


for command in (
    extract,
    review,
    export,
    ensemble,
    evaluate,
    ablate,
    compare,
    generate,
    models,
    doctor,
):
    main.add_command(command)
