"""Format and plot ablations."""

from pathlib import Path
from typing import Any

from chartlocal.evaluate.display import TableEntry, format_difference, format_table
from chartlocal.evaluate.plots import open_plot_grid

COLUMNS = ("RMS F1", "Gain over K=1 (95% interval)", "RMS F1, paper", "Samples", "% converged")
RUN_VARIABLES = {"temperature": "Temperature", "seconds_per_chart": "Seconds a chart"}


def format_ablation(report: dict[str, Any]) -> str:
    parts = []
    for run in report["runs"]:
        parts.append(f"{run['run']}: {report['charts']} charts\n")
        for name, lines in run["ablations"].items():
            rows = ([str(line["value"]), *_get_score_entries(line)] for line in lines)
            parts.append(format_table([name, *COLUMNS], rows))
    if len(report["runs"]) > 1:
        rows = (
            [entry["run"], *map(entry.get, RUN_VARIABLES), *_get_score_entries(entry)]
            for entry in report["runs"]
        )
        parts.append(format_table(["Run", *RUN_VARIABLES.values(), *COLUMNS], rows))
    return "\n".join(parts)


def _get_score_entries(line: dict[str, Any]) -> list[TableEntry]:
    rest = (line[name] for name in ("rms_f1_paper", "samples", "converged"))
    return [line["rms_f1"], format_difference(line["rms_f1_gain"]), *rest]


def plot_ablations(report: dict[str, Any], directory: Path) -> list[Path]:
    runs = report["runs"]
    settings = [*runs[0]["ablations"]]
    with open_plot_grid(directory / "accuracy.svg", len(settings)) as axes:
        for panel, name in zip(axes, settings, strict=True):
            _plot_curves(panel, runs, name, "rms_f1", "RMS F1")
        axes[0].legend()
    stopping = [name for name in settings if runs[0]["ablations"][name][0]["converged"] is not None]
    with open_plot_grid(
        directory / "stopping.svg", 2 * len(stopping), column_count=len(stopping)
    ) as axes:
        for above, below, name in zip(axes, axes[len(stopping) :], stopping, strict=False):
            _plot_curves(above, runs, name, "samples", "Mean samples")
            _plot_curves(below, runs, name, "converged", "% converged")
        axes[0].legend()
    if len(runs) > 1:
        with open_plot_grid(directory / "runs.svg", len(RUN_VARIABLES)) as axes:
            for panel, (name, text) in zip(axes, RUN_VARIABLES.items(), strict=True):
                for run in runs:
                    panel.plot(run[name], run["rms_f1"], "o", label=run["run"])
                panel.set(xlabel=text, title="RMS F1")
            axes[0].legend()
    return [
        directory / f"{name}.svg" for name in ("accuracy", "stopping", "runs")[: 2 + bool(runs[1:])]
    ]


def _plot_curves(
    panel: Any, runs: list[dict[str, Any]], setting: str, metric: str, title: str
) -> None:
    for run in runs:
        lines = run["ablations"][setting]
        values = [line["value"] for line in lines]
        is_numeric = type(values[0]) in (int, float)
        panel.plot(
            values if is_numeric else [*map(str, values)],
            [line[metric] for line in lines],
            "o-" if is_numeric else "o",
            label=run["run"],
        )
    panel.set(xlabel=setting, title=title)
    if setting == "tolerance":
        panel.set_xscale("symlog", linthresh=1e-3)
        panel.set_xticks(values, [*map(str, values)])
    elif type(values[0]) is int:
        panel.locator_params(axis="x", integer=True)
