"""Serialize Plotly charts for rendering in a browser."""

from random import Random

from plotly import graph_objects, offline

from chartlocal.generate.plan import ChartPlan
from chartlocal.generate.style import ChartStyle

TEMPLATES = ("plotly", "plotly_white", "ggplot2", "seaborn", "simple_white")
DASHES = ("solid", "dash", "dot", "dashdot")
MARKERS = ("circle", "circle", "square", "triangle-up", "diamond")
RENDER_SCRIPT = """async (json) => {
  const {data, layout} = JSON.parse(json);
  await Plotly.newPlot("chart", data, layout, {staticPlot: true});
}"""


def get_scripts() -> list[str]:
    return [offline.get_plotlyjs()]


def serialize_chart(plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> str:
    figure = graph_objects.Figure()
    for (name, _, size), series_style in zip(
        plan.iterate_layers(), chart_style.series_styles, strict=True
    ):
        if plan.chart_type == "line":
            figure.add_scatter(
                x=plan.x,
                y=plan.series[name],
                name=name,
                mode="lines+markers" if series_style.marker else "lines",
                line={
                    "color": series_style.color,
                    "width": series_style.width,
                    "dash": DASHES[series_style.dash],
                },
                marker_symbol=MARKERS[series_style.marker],
                opacity=series_style.alpha,
            )
        elif plan.chart_type == "area":
            fill = {"stackgroup": "all"} if plan.stacked else {"fill": "tozeroy"}
            figure.add_scatter(
                x=plan.x, y=size, name=name, mode="lines", line_color=series_style.color, **fill
            )
        else:
            figure.add_bar(
                x=plan.labels,
                y=size,
                name=name,
                marker_color=series_style.color,
                opacity=chart_style.fill_alpha,
            )
            figure.update_xaxes(type="category")
    figure.update_layout(
        template="plotly_dark" if chart_style.dark else rng.choice(TEMPLATES),
        title=plan.title,
        width=chart_style.width,
        height=chart_style.height,
        font={"family": chart_style.font, "size": chart_style.font_size},
        barmode="relative" if plan.stacked else "group",
        showlegend=True,
        xaxis={"title": plan.x_axis, "showgrid": chart_style.grid and rng.random() < 0.5},
        yaxis={"title": plan.y_axis, "showgrid": chart_style.grid},
    )
    return str(figure.to_json())
