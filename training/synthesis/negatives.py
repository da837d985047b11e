"""Content that is not a chart: paragraphs, tables, flow diagrams and photographs."""

import itertools
import random

import cv2
import numpy as np

from training.synthesis import labels
from training.synthesis.annotation import Box
from training.synthesis.canvas import Canvas, Stroke
from training.synthesis.colors import BLACK, make_color, make_gray, make_tint
from training.synthesis.sampling import sample_bool, sample_count, sample_log_uniform
from training.synthesis.theme import Theme


def draw_paragraph(canvas: Canvas, cell: Box, theme: Theme) -> None:
    size = theme.text.size
    for y in np.arange(cell.top, cell.bottom - size, size * random.uniform(1.15, 1.9)):
        line = labels.wrap_text(labels.make_text(25, 8), 1.8 * cell.width / size, 1)
        canvas.draw_text(line, (cell.left, y), theme.text, (-1, -1))


def draw_table(canvas: Canvas, cell: Box, theme: Theme) -> None:
    size = theme.text.size
    column_count = random.randint(2, max(2, int(cell.width / size / 6)))
    xs = np.linspace(cell.left, cell.right, column_count + 1)
    row_height, pattern = size * random.uniform(1.3, 2.8), labels.make_value_pattern()
    has_rules, has_columns, stripe = sample_bool(0.5), sample_bool(0.3), make_tint()
    is_striped = theme.foreground == BLACK and sample_bool(0.25)
    for row, top in enumerate(np.arange(cell.top, cell.bottom - row_height, row_height)):
        for column, (left, right) in enumerate(itertools.pairwise(xs)):
            box = Box(left, top, right, top + row_height)
            fill = stripe if is_striped and row % 2 == 0 else None
            canvas.draw_rectangle(box, theme.axis_stroke if has_columns else None, fill)
            text = pattern.format(random.uniform(0, 99)) if row and column else labels.make_word()
            canvas.draw_text(text, box.center, theme.text)
        if has_rules or row < 2:
            canvas.draw_line([(cell.left, top), (cell.right, top)], theme.axis_stroke)


def draw_diagram(canvas: Canvas, cell: Box, theme: Theme) -> None:
    row_count, column_count = random.randint(2, 5), random.randint(1, 4)
    pitch = np.array([cell.width / column_count, cell.height / row_count])
    size, stroke = pitch * np.random.uniform(0.4, 0.85, 2), Stroke(theme.foreground, 1.3)
    fill = random.choice([canvas.background, canvas.background, make_tint(), make_color()])
    for row, column in np.ndindex(row_count, column_count):
        if sample_bool(0.2):
            continue
        center = cell[:2] + pitch * (column + 0.5, row + 0.5)
        step = random.choice([(1, 0), (0, 1), (0, 1), (1, 1)])
        if column + step[0] < column_count and row + step[1] < row_count:
            canvas.draw_line([center, center + pitch * step], stroke)
        canvas.draw_rectangle(Box.from_center(center, *size), stroke, fill)
        text = labels.wrap_text(labels.make_text(5), 1.6 * size[0] / theme.text.size, 2)
        canvas.draw_text(text, center, theme.text)


def draw_photograph(canvas: Canvas, cell: Box) -> None:
    """Fill `cell` with noise that resembles a photograph, a micrograph or a blot."""
    region = canvas.get_region(cell)
    if not region.size:
        return
    channel_count, size = random.choice([1, 1, 3]), (160, 160)
    noise = np.zeros((*size, channel_count), np.float32)
    for weight in (1, 0.5, 0.25)[: random.randint(1, 3)]:
        octave = np.random.rand(sample_count(3, 90), sample_count(3, 90), channel_count)
        octave = (octave ** sample_log_uniform(1, 12)).astype(np.float32)
        noise += weight * cv2.resize(octave, size, interpolation=cv2.INTER_CUBIC).reshape(
            noise.shape
        )
    ground = np.array(random.choice([BLACK, make_gray(0.7, 1), make_color()]))
    ink = np.array(random.choice([BLACK, make_color(), make_gray(0.8, 1)]))
    image = (255 * (ground + noise.clip(0, 1) * (ink - ground))).astype(np.uint8)
    region[:] = cv2.resize(image, region.shape[1::-1])


def draw_non_chart(canvas: Canvas, cell: Box, theme: Theme) -> None:
    if sample_bool(0.4):
        draw_photograph(canvas, cell.shrink(6, 6, 6, 6))
    else:
        random.choice([draw_paragraph, draw_table, draw_diagram])(canvas, cell, theme)
