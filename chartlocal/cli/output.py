"""Results go to stdout, and messages to stderr."""

import logging
import sys
from collections.abc import Callable
from typing import Any

import click

from chartlocal.files import encode, format_json


def escape_control_characters(text: str) -> str:
    """Without the control characters by which a file's name could drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def print_message(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(
        escape_control_characters(message), sys.stderr
    )  # above the progress bar, if there is one


class TqdmLogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


def print_result(text: str) -> None:
    """Always in UTF-8, as in the run folder."""
    click.echo(encode(text), nl=False)


def print_report(
    report: dict[str, Any], as_json: bool, as_text: Callable[[dict[str, Any]], str]
) -> None:
    print_result(format_json(report) if as_json else escape_control_characters(as_text(report)))
