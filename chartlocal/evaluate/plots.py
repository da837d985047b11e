"""The shared style and layout of evaluation plots."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

STYLE: Any = {
    # Okabe and Ito's colours, which don't rely on red against green.
    "axes.prop_cycle": matplotlib.cycler(  # type: ignore[attr-defined]
        color=["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"]
    ),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "text.parse_math": False,
}


@contextlib.contextmanager
def open_plot_grid(path: Path, count: int, column_count: int = 3) -> Iterator[list[Any]]:
    """Yield `count` axes, and save their figure to `path` on exit."""
    column_count = min(column_count, count)
    row_count = -(-count // column_count)
    with matplotlib.rc_context(STYLE):
        figure = Figure(
            figsize=(4.6 * column_count, 3.4 * row_count), dpi=130, layout="constrained"
        )
        yield [figure.add_subplot(row_count, column_count, index + 1) for index in range(count)]
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path)
