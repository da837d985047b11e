import contextlib
from pathlib import Path

import click

from chartlocal.cli.output import print_message


@click.command()
@click.argument("run_directory", metavar="RUN", type=click.Path(exists=True, path_type=Path))
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="[default: a free one]")
def review(run_directory: Path, port: int) -> None:
    """Serve a run's review page on this machine, to correct and accept its tables."""
    from chartlocal.review.server import ReviewServer

    with ReviewServer(run_directory, port) as server, contextlib.suppress(KeyboardInterrupt):
        click.echo(server.url)
        print_message("Open that address in a browser. Changes are saved at once. Ctrl-C stops.")
        server.serve_forever()
