"""Legends, and labels that name a series directly."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np

from training.synthesis import labels
from training.synthesis.annotation import Box, Keypoint, Line, Point
from training.synthesis.canvas import Canvas, Stroke
from training.synthesis.colors import get_luminance, make_gray
from training.synthesis.marks import MARKER_PATHS, draw_filled_shape, draw_marker
from training.synthesis.sampling import sample_bool, sample_log_uniform
from training.synthesis.styles import SeriesStyle
from training.synthesis.theme import Theme
from training.synthesis.typography import TextStyle


@dataclass(frozen=True)
class Legend:
    styles: list[SeriesStyle]
    names: list[str]
    title: str | None
    text: TextStyle
    key_size: tuple[float, float]
    key_gap: float
    row_height: float
    column_widths: list[float]

    @property
    def width(self) -> float:
        return sum(self.column_widths)

    @property
    def height(self) -> float:
        row_count = math.ceil(len(self.styles) / len(self.column_widths)) + bool(self.title)
        return row_count * self.row_height + 0.5 * self.text.size


def make_legend(
    styles: list[SeriesStyle], theme: Theme, max_width: float, max_column_count: int
) -> Legend:
    text = replace(theme.text, size=max(7, theme.text.size * random.uniform(0.7, 1.1)))
    names = labels.make_series_names(len(styles))
    if text.measure_width(*names) > max_width - 2 * text.size:
        line_count = random.choice([1, 2]) if len(names) < 6 else 1
        column_count = 1.6 * max_width / text.size - 4
        names = [labels.wrap_text(name, column_count, line_count) for name in names]
    has_lines = any(style.line for style in styles) and sample_bool(0.92)
    key_height = text.size * random.uniform(0.5, 1.1)
    key_width = key_height * random.choice([1, 1, 1, 1.6, 2.6])
    key_width = text.size * random.uniform(1.2, 3.4) if has_lines else key_width
    marker_size = max(style.marker.size if style.marker else 0 for style in styles)
    key_width = max(key_width, marker_size)
    key_gap = text.size * random.uniform(0.12, 1.8 if sample_bool(0.2) else 0.8)
    spacing = key_width + key_gap + text.size * random.uniform(0.7, 2)
    for column_count in range(min(max_column_count, len(styles)), 0, -1):
        columns = [names[column::column_count] for column in range(column_count)]
        column_widths = [spacing + text.measure_width(*column) for column in columns]
        if sum(column_widths) <= max_width:
            break
    row_height = text.measure_height(*names) + text.size * sample_log_uniform(0.08, 1)
    return Legend(
        styles=styles[::-1] if sample_bool(0.15) else styles,
        names=names,
        title=labels.make_word() if column_count == 1 and sample_bool(0.17) else None,
        text=text,
        key_size=(key_width, key_height),
        key_gap=key_gap,
        row_height=max(row_height, 1.1 * marker_size),
        column_widths=column_widths,
    )


def draw_legend(
    canvas: Canvas, legend: Legend, origin: Point, theme: Theme, fill: tuple | None = None
) -> None:
    """Draw `legend` with its top left corner at `origin`. `fill` applies if it is framed."""
    box, size = Box(*origin, origin[0] + legend.width, origin[1] + legend.height), legend.text.size
    if sample_bool(0.42):
        color = theme.axis_stroke.color if sample_bool(0.7) else make_gray(0.6, 0.85)
        canvas.draw_rectangle(box, Stroke(color, random.uniform(0.6, 1.4)), fill)
    top = box.top + 0.25 * size + legend.row_height / 2
    if legend.title:
        point = (box.left + 0.4 * size, top)
        canvas.draw_text(legend.title, point, legend.text, (-1, 0), role="legend_title")
        top += legend.row_height
    side = -1 if sample_bool(0.05) else 1
    has_colored_text, has_round_keys = sample_bool(0.08), sample_bool(0.4 if theme.is_web else 0.03)
    marker_scale, marker_count = random.choice([1, 1, 1, 0.8, 1.3]), 1 + sample_bool(0.03)
    for index, (style, name) in enumerate(zip(legend.styles, legend.names, strict=True)):
        row, column = divmod(index, len(legend.column_widths))
        edge = box.left + sum(legend.column_widths[: column + (side < 0)])
        x = edge + side * (0.4 * size + legend.key_size[0] / 2)
        key = Box.from_center((x, top + row * legend.row_height), *legend.key_size)
        if theme.has_minor_grid and theme.plot_fill:
            tile = Box.from_center(key.center, key.width + 4, legend.row_height - 1)
            canvas.draw_rectangle(tile, fill=theme.plot_fill)
        _draw_key(canvas, key, style, has_round_keys, marker_scale, marker_count)
        is_colored = has_colored_text and get_luminance(style.color) < 0.75
        text = replace(legend.text, color=style.color) if is_colored else legend.text
        point = key.center + np.array([side * (key.width / 2 + legend.key_gap), 0])
        canvas.draw_text(name, point, text, (-side, 0), role="legend_label", anchor=key.center)
        canvas.annotation.keypoints.append(Keypoint("legend_key", key.center, style.style_id))


def _draw_key(
    canvas: Canvas,
    key: Box,
    style: SeriesStyle,
    is_round: bool,
    marker_scale: float,
    marker_count: int,
) -> None:
    if style.fill:
        circle = MARKER_PATHS["o"].vertices[:-1] * key.height + key.center
        outline = style.fill.outline
        outline = outline and outline._replace(width=min(outline.width, key.height / 5))
        fill = replace(style.fill, outline=outline)
        draw_filled_shape(canvas, circle if is_round and not fill.hatch else key.corners, fill)
    is_long = key.width > 1.3 * key.height
    if style.line and (is_long or not style.marker):
        y = key.center[1]
        canvas.draw_line([(key.left, y), (key.right, y)], style.line)
    if style.marker:
        marker = replace(style.marker, size=style.marker.size * marker_scale)
        has_pair = marker_count > 1 and key.width > 2.5 * marker.size
        for offset in (-0.35, 0.35) if has_pair else (0,):
            draw_marker(canvas, key.center + np.array([offset * key.width, 0]), marker)


def draw_series_labels(
    canvas: Canvas, styles: list[SeriesStyle], lines: list[Line], theme: Theme, at_ends: bool
) -> None:
    """Name each of `lines` beside it; with `at_ends`, right of its last point."""
    is_colored, has_leaders = sample_bool(0.6), not at_ends and sample_bool(0.3)
    last_lines = {line.style_id: line for line in lines}
    origins = []
    for style in styles:
        if not (line := last_lines.get(style.style_id)):
            continue
        anchor = line.points[-1 if at_ends else int(random.uniform(0.3, 1) * len(line.points))]
        side = random.choice([-1, -1, 1])
        offset = np.array([0.5, 0] if at_ends else [0, side * 0.6]) * theme.text.size
        origin = anchor + offset * (4 if has_leaders else 1)
        extent = theme.text.size * np.array([4, 1.1])
        if any((abs(origin - other) < extent).all() for other in origins):
            continue
        origins.append(origin)
        if has_leaders:
            canvas.draw_line([anchor, origin], Stroke(theme.foreground, 0.8))
        text = replace(theme.text, color=style.color) if is_colored else theme.text
        alignment = (-1, 0) if at_ends else (random.choice([0, 1]), -side)
        name = labels.make_text(1 if at_ends else 2)
        style_id = style.style_id * is_colored
        canvas.draw_text(name, origin, text, alignment, 0, "series_label", anchor, style_id)
