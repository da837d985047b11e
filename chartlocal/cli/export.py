import itertools
import pkgutil
from pathlib import Path

import click

from chartlocal.cli.options import make_list_option
from chartlocal.cli.output import print_message, print_result
from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.export.formats import FORMATS, choose_format
from chartlocal.files import encode, write_atomically
from chartlocal.runs.reader import Run


@click.command()
@click.argument("run_directory", metavar="RUN", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--format",
    "format_name",
    type=click.Choice([*FORMATS]),
    help="[default: by the extension of --out, else csv]",
)
@click.option(
    "--out",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="[default: stdout; for parquet and xlsx, a new file in RUN]",
)
@make_list_option("--status", "statuses", "Export only these charts.", choices=("ok", "review"))
def export(
    run_directory: Path, format_name: str | None, output_path: Path | None, statuses: list[str]
) -> None:
    """Write all of a run's tables, with their corrections, as one file."""
    from chartlocal.export.rows import ChartSelection

    run = Run(run_directory)
    if output_path and run.store.directory.is_reserved(output_path):
        raise UsageError(f"{output_path} is part of the run; choose another --out")
    export_format = FORMATS[choose_format(format_name, output_path)]
    charts, function = (
        ChartSelection(run, statuses),
        pkgutil.resolve_name(export_format.function_name),
    )
    if export_format.is_text and not output_path:
        for chunk in function(charts):
            print_result(chunk)
        return
    output_path = output_path or _find_unused_path(run_directory, export_format.suffixes[0])
    try:
        with write_atomically(output_path) as temporary_path:
            if export_format.is_text:
                with temporary_path.open("wb") as file:
                    file.writelines(map(encode, function(charts)))
            else:
                function(charts, temporary_path)
    except OSError as error:
        raise ChartlocalError(f"can't write {output_path}: {error.strerror or error}") from error
    print_message(f"wrote {output_path}")


def _find_unused_path(directory: Path, suffix: str) -> Path:
    names = itertools.chain(["export"], (f"export-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := directory / f"{name}{suffix}").exists())
