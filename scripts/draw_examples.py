"""Draw each chart in examples/ from the table beside it. The data are made up."""

import shutil
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

EXAMPLES = Path(__file__).parents[1] / "examples"
CHARTS = {
    "rainfall": ("bar", "Annual rainfall by city"),
    "enrolment": ("bar", "Students enrolled by subject"),
    "visitors": ("line", "Museum visitors"),
    "commute": ("barh", "How staff travel to work"),
}


def draw(table: pd.DataFrame, kind: str, title: str) -> Figure:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    several = len(table.columns) > 1
    style = {"marker": "o"} if kind == "line" else {"width": 0.7}
    table.plot(kind=kind, ax=axes, title=title, legend=several, rot=0, **style)
    if not several:
        (axes.set_xlabel if kind == "barh" else axes.set_ylabel)(table.columns[0])
    if kind == "barh":
        axes.invert_yaxis()
    if kind == "line":
        axes.set_ylim(0, 1.2 * table.max().max())
        for x, y in table.iloc[:, 0].items():
            axes.annotate(f"{y:g}", (x, y), (0, 9), textcoords="offset points", ha="center")
    for bars in axes.containers:
        axes.bar_label(bars, padding=3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    for name, (kind, title) in CHARTS.items():
        table = pd.read_csv(EXAMPLES / f"{name}.csv", index_col=0)
        draw(table, kind, title).savefig(EXAMPLES / f"{name}.png", metadata={"Software": None})
    for path in EXAMPLES.glob("rainfall.*"):
        shutil.copy(path, EXAMPLES.parent / "chartlocal" / "doctor")
