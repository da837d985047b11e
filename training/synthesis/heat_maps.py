"""Heat maps and colour bars."""

import random
from dataclasses import replace

import numpy as np
from matplotlib import colormaps

from training.synthesis import labels
from training.synthesis.annotation import Box, Rectangle, Region
from training.synthesis.axes import draw_axis, make_numeric_axis
from training.synthesis.canvas import Canvas, Stroke
from training.synthesis.colors import COLORMAP_NAMES, WHITE, get_contrasting_color
from training.synthesis.sampling import sample_bool
from training.synthesis.theme import Theme

COLOR_BAR_STEP_COUNT = 48


def make_colormap():
    colormap = colormaps[random.choice(COLORMAP_NAMES)]
    return colormap.reversed() if sample_bool(0.4) else colormap


def draw_heat_map(canvas: Canvas, box: Box, shape: tuple[int, int], colormap, theme: Theme) -> None:
    """Fill `box` with (row count, column count) cells."""
    values = np.random.rand(*shape) ** random.uniform(0.6, 2.5)
    if sample_bool(0.4):
        values = 0.3 * values + 0.7 * np.outer(*(np.sort(np.random.rand(side)) for side in shape))
    colors = colormap(values)
    width, height = box.width / shape[1], box.height / shape[0]
    border = Stroke(WHITE, random.uniform(0.5, 2.5)) if sample_bool(0.4) else None
    pattern = random.choice(["{:.2f}", "{:.1f}", "{:.0%}"])
    text = replace(theme.text, size=min(theme.text.size, width / 3, height / 1.3))
    prints_values = text.size > 7 and sample_bool(0.5)
    for row, column in np.ndindex(shape):
        center = (box.left + (column + 0.5) * width, box.top + (row + 0.5) * height)
        cell, color = Box.from_center(center, width, height), tuple(colors[row, column, :3])
        canvas.draw_rectangle(cell, border or Stroke(color, 0.6), color)
        canvas.annotation.rectangles.append(Rectangle("heat_map", cell))
        if prints_values:
            cell_text = replace(text, color=get_contrasting_color(color))
            label = pattern.format(values[row, column])
            canvas.draw_text(label, center, cell_text, role="data_label")


def draw_color_bar(canvas: Canvas, cell: Box, colormap, theme: Theme) -> None:
    """Draw a vertical colour bar at the left of `cell`, with its labels on the right."""
    margin = cell.height * random.choice([0, 0, random.uniform(0.05, 0.32)])
    left = cell.left + theme.text.size * random.uniform(0.6, 1.4)
    width = theme.text.size * random.uniform(0.7, 1.6)
    box = Box(left, cell.top + margin, left + width, cell.bottom - margin)
    for fraction in np.arange(COLOR_BAR_STEP_COUNT) / COLOR_BAR_STEP_COUNT:
        canvas.draw_rectangle(box.shrink(bottom=fraction * box.height), fill=colormap(fraction))
    if sample_bool(0.6):
        canvas.draw_rectangle(box, theme.axis_stroke)
    axis = make_numeric_axis(box.height / theme.text.size / 2.2, theme)
    draw_axis(canvas, axis, box, "right", replace(theme, spines=(), spine_offset=0), labeled=True)
    if margin > 2 * theme.text.size and sample_bool(0.6):
        point = (box.left, box.top - 0.8 * theme.text.size)
        canvas.draw_text(labels.make_word(), point, theme.text, (-1, 1), role="legend_title")
    canvas.annotation.regions.append(Region("color_bar", box.corners))
