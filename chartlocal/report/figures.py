"""The tables and plots of `eval`, `ablate` and `compare` as one HTML page."""

import base64
from collections.abc import Iterable
from pathlib import Path

from markdown_it import MarkdownIt

from chartlocal.files import write_text
from chartlocal.report.page import APP_DIRECTORY

TEMPLATE = Path(__file__).with_name("figures.html")


def write_figures(path: Path, text: str, plots: Iterable[Path] = ()) -> None:
    """Of the Markdown in `text`, only tables are rendered, so that names stay plain text."""
    body = MarkdownIt("zero", {"breaks": True}).enable(["table", "newline"]).render(text)
    for plot in plots:
        encoded_plot = base64.b64encode(plot.read_bytes()).decode()
        body += f'<img alt="{plot.stem}" src="data:image/svg+xml;base64,{encoded_plot}">\n'
    theme = (APP_DIRECTORY / "theme.css").read_text(encoding="utf-8")
    write_text(path, TEMPLATE.read_text(encoding="utf-8").format(theme=theme, body=body))
