"""Random style parameters that all renderers support."""

from dataclasses import dataclass
from random import Random

import matplotlib
from matplotlib.colors import to_hex

from chartlocal.generate.plan import ChartPlan

PALETTES = ("tab10", "Set1", "Set2", "Dark2", "Paired", "Accent")
LOW_CONTRAST_COLORS = ("#ffff33", "#ffff99")
GREYS = ("#1a1a1a", "#b5b5b5", "#6b6b6b", "#d9d9d9", "#424242", "#909090", "#eeeeee")


@dataclass(frozen=True)
class SeriesStyle:
    color: str
    width: float
    dash: int
    marker: int
    """`marker` and `dash` index the renderer's lists, where 0 is no marker and a solid line."""
    alpha: float


@dataclass(frozen=True)
class ChartStyle:
    width: int
    height: int
    font: str
    font_size: int
    grid: bool
    dark: bool
    fill_alpha: float
    series_styles: list[SeriesStyle]


def sample_style(plan: ChartPlan, rng: Random) -> ChartStyle:
    count = len(plan.x) if plan.chart_type == "pie" else len(plan.series)
    all_colors = matplotlib.color_sequences[rng.choice(PALETTES)]
    palette = [to_hex(color) for color in all_colors if to_hex(color) not in LOW_CONTRAST_COLORS]
    colors = GREYS[:count] if "greyscale" in plan.features else rng.sample(palette, count)
    overlapping = plan.chart_type == "area" and not plan.stacked
    return ChartStyle(
        width=rng.randint(760, 1040),
        height=rng.randint(520, 760),
        font=rng.choice(["sans-serif", "sans-serif", "serif", "monospace"]),
        font_size=rng.randint(12, 17),
        grid=rng.random() < 0.55,
        dark="dark" in plan.features,
        fill_alpha=rng.uniform(0.3, 0.6) if overlapping else rng.choice([1, rng.uniform(0.7, 1)]),
        series_styles=[
            SeriesStyle(
                color,
                width=rng.uniform(1.3, 4),
                dash=rng.choice([0, 0, 0, 1, 2, 3]),
                marker=rng.choice([0, 0, 0, 1, 2, 3, 4]),
                alpha=rng.uniform(0.75, 1),
            )
            for color in colors
        ],
    )
