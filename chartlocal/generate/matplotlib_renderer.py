"""Render charts with Matplotlib or Seaborn."""

import io
from random import Random
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from chartlocal.datamodel.table import format_number
from chartlocal.generate.capabilities import BAR_TYPES
from chartlocal.generate.plan import ChartPlan
from chartlocal.generate.style import ChartStyle

STYLES = ("default", "bmh", "classic", "ggplot", "fivethirtyeight")
SEABORN_STYLES = ("whitegrid", "darkgrid", "white", "dark", "ticks")
DASHES = ("-", "--", ":", "-.")
MARKERS = ("", "o", "s", "^", "D")
HATCHES = ("//", "..", "xx")
PIXELS_PER_POINT = 100 / 72


def render_chart(plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> bytes:
    with matplotlib.style.context(_sample_rc_styles(plan, chart_style, rng), after_reset=True):
        figure = Figure((chart_style.width / 100, chart_style.height / 100), layout="constrained")
        axes = figure.add_subplot()
        axes.set_title(plan.title, loc=rng.choice(["center", "left"]))
        if plan.chart_type == "pie":
            _draw_pie(axes, plan, chart_style, rng)
        else:
            draw_functions = {"area": _draw_areas} | dict.fromkeys(BAR_TYPES, _draw_bars)
            draw_functions.get(plan.chart_type, _draw_lines)(axes, plan, chart_style, rng)
            _format_axes(axes, plan, chart_style, rng)
        if "direct_labels" not in plan.features:
            _draw_legend(figure, inside=plan.chart_type != "pie" and rng.random() < 0.5, rng=rng)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=rng.choice([100, 100, 150]))
    return buffer.getvalue()


def _sample_rc_styles(plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> list[Any]:
    theme: Any = rng.choice(STYLES)
    if plan.library == "seaborn":
        import seaborn

        theme = seaborn.plotting_context("notebook") | seaborn.axes_style(
            rng.choice(SEABORN_STYLES)
        )
    size = chart_style.font_size / PIXELS_PER_POINT
    sizes = ("font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    overrides = dict.fromkeys(sizes, size) | {"font.family": chart_style.font}
    overrides |= {"axes.titlesize": 1.3 * size, "axes.axisbelow": True, "axes.grid": False}
    overrides["axes.formatter.useoffset"] = False
    return ["dark_background" if chart_style.dark else theme, overrides]


def _draw_lines(axes: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    scatter = plan.chart_type == "scatter"
    for index, (name, values) in enumerate(plan.series.items()):
        series_style = chart_style.series_styles[index]
        if "twin_axes" in plan.features and index == len(plan.series) - 1:
            axes = axes.twinx()
            axes.set_ylabel(name, color=series_style.color)
        style = {
            "color": series_style.color,
            "linewidth": series_style.width / PIXELS_PER_POINT,
            "linestyle": "" if scatter else DASHES[series_style.dash],
            "marker": MARKERS[series_style.marker or scatter],
            "alpha": series_style.alpha,
            "label": name,
        }
        if plan.library == "seaborn":
            import seaborn

            seaborn.lineplot(x=plan.x, y=values, ax=axes, legend=False, errorbar=None, **style)
        else:
            axes.plot(plan.x, values, **style)
        if "error_bars" in plan.features:
            axes.errorbar(
                plan.x, values, _sample_errors(values, rng), fmt="none", color=series_style.color
            )
        if "log_axis" in plan.features:
            axes.set_yscale("log")
        points = [(x, y) for x, y in zip(plan.x, values, strict=True) if not np.isnan(y)]
        offset = {"textcoords": "offset points"}
        for point in points if "printed_values" in plan.features else []:
            axes.annotate(
                format_number(point[1]), point, (0, 7), ha="center", size="small", **offset
            )
        if "direct_labels" in plan.features:
            axes.annotate(name, points[-1], (9, 0), va="center", color=series_style.color, **offset)


def _draw_areas(axes: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    outlined = rng.random() < 0.5
    for (name, base, size), series_style in zip(
        plan.iterate_layers(), chart_style.series_styles, strict=True
    ):
        axes.fill_between(
            plan.x,
            base,
            base + size,
            color=series_style.color,
            alpha=chart_style.fill_alpha,
            lw=0,
            label=name,
        )
        if outlined:
            axes.plot(plan.x, base + size, color=series_style.color, linewidth=1)


def _draw_bars(axes: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    is_horizontal, count = plan.chart_type == "horizontal_bar", len(plan.series)
    positions = np.arange(len(plan.x))
    width = rng.uniform(0.6, 0.88) / (1 if plan.stacked else count)
    edge = (
        "black" if "hatching" in plan.features else rng.choice(["none", "none", "black", "white"])
    )
    for index, (name, base, size) in enumerate(plan.iterate_layers()):
        style = {
            "color": chart_style.series_styles[index].color,
            "alpha": chart_style.fill_alpha,
            "edgecolor": edge,
        }
        if "hatching" in plan.features:
            style["hatch"] = HATCHES[index]
        if "error_bars" in plan.features:
            style |= {
                "xerr" if is_horizontal else "yerr": _sample_errors(plan.series[name], rng),
                "capsize": 3,
            }
        shift = 0 if plan.stacked else (index - (count - 1) / 2) * width
        bars = (axes.barh if is_horizontal else axes.bar)(
            positions + shift, size, width, base, label=name, linewidth=0.7, **style
        )
        if "printed_values" in plan.features:
            texts = ["" if np.isnan(value) else format_number(value) for value in plan.series[name]]
            axes.bar_label(
                bars, texts, label_type="center" if plan.stacked else "edge", size="small"
            )
    if is_horizontal:
        axes.set_yticks(positions, plan.labels)
        axes.invert_yaxis()
    else:
        axes.set_xticks(
            positions, plan.labels, rotation=rng.choice([45, 90, 0][: 2 + (len(positions) < 11)])
        )
    if "log_axis" in plan.features:
        axes.set_yscale("log")


def _draw_pie(axes: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    (percentages,) = plan.series.values()
    printed = iter(percentages)
    axes.pie(
        percentages,
        labels=plan.labels,
        labeldistance=1.12 if "direct_labels" in plan.features else None,
        autopct=(lambda _: f"{next(printed):g}%") if "printed_values" in plan.features else None,
        colors=[series_style.color for series_style in chart_style.series_styles],
        startangle=rng.choice([0, 90]),
        counterclock=rng.random() < 0.5,
        wedgeprops={"width": rng.choice([1, 1, 0.55]), "edgecolor": "white"},
    )


def _sample_errors(values: Any, rng: Random) -> Any:
    return np.abs(values) * [rng.uniform(0.04, 0.16) for _ in values]


def _format_axes(axes: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    x_title, y_title = (plan.x_axis, plan.y_axis)[
        :: -1 if plan.chart_type == "horizontal_bar" else 1
    ]
    axes.set_xlabel(x_title, parse_math=False)
    axes.set_ylabel(y_title, parse_math=False)
    if chart_style.grid:
        axes.grid(True, linestyle=rng.choice(DASHES), alpha=rng.uniform(0.3, 1))
    if rng.random() < 0.4:
        axes.spines[["top", "right"]].set_visible(False)
    if "dates" in plan.features:
        axes.tick_params(axis="x", labelrotation=rng.choice([30, 45]))
    if "negative" in plan.features:
        axes.use_sticky_edges = False  # Otherwise a stack may touch the frame.
    if plan.x_axis == "Year" and plan.chart_type not in BAR_TYPES:
        axes.locator_params(axis="x", integer=True)


def _draw_legend(figure: Figure, inside: bool, rng: Random) -> None:
    if inside and len(figure.axes) == 1:
        figure.axes[0].legend(loc="best", frameon=rng.random() < 0.7)
    elif rng.random() < 0.5:
        figure.legend(loc="outside right upper")
    else:
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
