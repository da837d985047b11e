"""Serialize Bokeh charts for rendering in a browser."""

import json
from random import Random
from typing import Any

from bokeh import embed, plotting, resources, transform
from bokeh.models.annotations import Legend

from chartlocal.generate.capabilities import BAR_TYPES
from chartlocal.generate.plan import ChartPlan
from chartlocal.generate.style import ChartStyle

THEMES = ("caliber", "light_minimal", None)
DARK_THEMES = ("dark_minimal", "night_sky")
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = ("", "circle", "square", "triangle", "diamond")
RENDER_SCRIPT = """async (json) => {
  const [view] = await Bokeh.embed.embed_item(JSON.parse(json), "chart");
  while (!view.has_finished()) await new Promise(requestAnimationFrame);
}"""


def get_scripts() -> list[str]:
    return list(resources.Resources(mode="inline", components=["bokeh"]).js_raw)


def serialize_chart(plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> str:
    is_bar_chart = plan.chart_type in BAR_TYPES
    x_axis: dict[str, Any] = {"x_range": plan.labels} if is_bar_chart else {}
    if "dates" in plan.features:
        x_axis["x_axis_type"] = "datetime"
    figure: Any = plotting.figure(
        title=plan.title,
        width=chart_style.width,
        height=chart_style.height,
        x_axis_label=plan.x_axis,
        y_axis_label=plan.y_axis,
        toolbar_location=rng.choice(["right", None]),
        **x_axis,
    )
    figure.add_layout(Legend(), "right")
    _add_marks(figure, plan, chart_style, rng)
    figure.grid.visible = chart_style.grid
    figure.xaxis.major_label_orientation = rng.choice([0.8, 1.57]) if is_bar_chart else 0
    for owner, part in (
        (figure.axis, "major_label"),
        (figure.axis, "axis_label"),
        (figure.legend, "label"),
    ):
        setattr(owner, f"{part}_text_font", chart_style.font)
        setattr(owner, f"{part}_text_font_size", f"{chart_style.font_size - 1}px")
    theme: Any = rng.choice(DARK_THEMES if chart_style.dark else THEMES)
    return json.dumps(embed.json_item(figure, theme=theme))


def _add_marks(figure: Any, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> None:
    count = len(plan.series)
    width = rng.uniform(0.6, 0.88) / (1 if plan.stacked else count)
    for index, (name, base, size) in enumerate(plan.iterate_layers()):
        series_style = chart_style.series_styles[index]
        style = {"legend_label": name, "color": series_style.color}
        if plan.chart_type == "line":
            points = plan.x, plan.series[name]
            dash = DASHES[series_style.dash]
            figure.line(
                *points,
                line_width=series_style.width,
                line_dash=dash,
                alpha=series_style.alpha,
                **style,
            )
            if series_style.marker:
                figure.scatter(*points, marker=MARKERS[series_style.marker], size=7, **style)
        elif plan.chart_type == "area":
            figure.varea(plan.x, base, base + size, alpha=chart_style.fill_alpha, **style)
        else:
            shift = 0 if plan.stacked else (index - (count - 1) / 2) * width
            figure.vbar(
                x=transform.dodge("x", shift, range=figure.x_range),
                bottom="base",
                top="top",
                width=width,
                source={"x": plan.labels, "base": base, "top": base + size},
                alpha=chart_style.fill_alpha,
                **style,
            )
