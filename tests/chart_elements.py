"""Builds `ChartElements` from data coordinates, to test measuring on exact geometry."""

from collections import defaultdict

import numpy as np

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.layout import LegendKey, PlotArea, Text, Tick
from chartlocal.datamodel.marks import (
    CenterLine,
    Marker,
    Polyline,
    Rectangle,
    Region,
    Style,
    Whisker,
)
from chartlocal.measure import measure_elements

PLOT = Box(100, 50, 700, 450)
FONT_SIZE = 14


class ChartBuilder:
    """A plot with evenly spaced `positions` (numbers, or category names at 0, 1, ...) and `values`.

    Methods take (position, value) pairs. With `is_horizontal`, the value runs along x.
    """

    def __init__(self, positions=(0, 2, 4, 6, 8, 10), values=(0, 20, 40, 60, 80, 100), **options):
        self.is_horizontal = options.get("is_horizontal", False)
        self.items = defaultdict(list)
        is_category = isinstance(positions[0], str)
        coordinates = range(len(positions)) if is_category else positions
        margin = 0.6 if is_category else 0.05 * (positions[-1] - positions[0])
        self.position_range = coordinates[0] - margin, coordinates[-1] + margin
        self.value_range = values[0], values[-1]
        for position, label in zip(coordinates, positions, strict=True):
            self.add_tick(self.to_pixel(position, values[0]), label, is_value=False)
        for value in values if options.get("has_value_axis", True) else ():
            self.add_tick(self.to_pixel(self.position_range[0], value), value, is_value=True)

    def to_pixel(self, position, value):
        along, up = (
            (coordinate - low) / (high - low)
            for coordinate, (low, high) in (
                (position, self.position_range),
                (value, self.value_range),
            )
        )
        if self.is_horizontal:
            return PLOT.left + up * PLOT.width, PLOT.top + along * PLOT.height
        return PLOT.left + along * PLOT.width, PLOT.bottom - up * PLOT.height

    def add_tick(self, point, label, is_value, side=-1, color=(0, 0, 0)):
        along = "y" if is_value != self.is_horizontal else "x"
        center = np.add(point, (30 * side, 0) if along == "y" else (0, 15)).tolist()
        point = tuple(map(float, point))
        self.items["ticks"].append(Tick(along, *point, is_drawn=True))
        self.add_text(label, center, f"{along}_tick_label", anchor=point, color=color)

    def add_right_axis(self, values, color=(0, 0, 0)):
        for y, value in zip(np.linspace(PLOT.bottom, PLOT.top, len(values)), values, strict=True):
            self.add_tick((PLOT.right, y), value, is_value=True, side=1, color=color)

    def add_text(self, text, center, role, **fields):
        box = Box(*center, *center).expand(3.5 * len(str(text)), FONT_SIZE / 2)
        self.items["texts"].append(Text(str(text), box, role, font_size_px=FONT_SIZE, **fields))
        return self.items["texts"][-1]

    def add_data_label(self, text, position, value):
        x, y = self.to_pixel(position, value)
        center = (x + 20, y) if self.is_horizontal else (x, y - 10)
        self.add_text(text, center, "data_label", anchor=(x, y))

    def add_legend(self, *names):
        for index, name in enumerate(names):
            label = self.add_text(name, (780, 60 + 25 * index), "legend_label")
            self.items["legend_keys"].append(
                LegendKey(740, 60 + 25 * index, label, 1, Style(index))
            )

    def add_rectangle(self, position, start, end, style=0, width=0.6, **fields):
        corners = [self.to_pixel(position - width / 2, start)]
        corners.append(self.to_pixel(position + width / 2, end))
        box = Box(*np.min(corners, 0).tolist(), *np.max(corners, 0).tolist())
        self.items["rectangles"].append(
            Rectangle(box, is_horizontal=self.is_horizontal, style=make_style(style), **fields)
        )

    def add_bars(self, values, style=0, offset=0, width=0.6):
        for index, value in enumerate(values):
            if value is not None:
                self.add_rectangle(index + offset, 0, value, style, width)

    def add_markers(self, points, style=0, **fields):
        self.items["markers"] += [
            Marker(*self.to_pixel(*point), 8, style=make_style(style), **fields) for point in points
        ]

    def make_vertices(self, points, is_traced):
        """With `is_traced`, sample the polyline about every pixel, as the learned detector does."""
        vertices = np.array([self.to_pixel(*point) for point in points])
        if not is_traced:
            return vertices
        lengths = np.r_[0, np.linalg.norm(np.diff(vertices, axis=0), axis=1).cumsum()]
        samples = np.linspace(0, lengths[-1], round(lengths[-1]))
        return np.stack([np.interp(samples, lengths, column) for column in vertices.T], 1)

    def add_line(self, points, style=0, is_traced=True, **fields):
        vertices = self.make_vertices(points, is_traced)
        self.items["polylines"].append(
            Polyline(vertices, is_traced=is_traced, style=make_style(style), **fields)
        )

    def add_region(self, positions, edge, base=None, style=0, role="area"):
        x, y = self.make_vertices(zip(positions, edge, strict=True), is_traced=True).T
        if base is not None:
            base = np.interp(x, *self.make_vertices(zip(positions, base, strict=True), False).T)
        self.items["regions"].append(Region(x, y, base, role, True, style=make_style(style)))

    def add_whisker(self, anchor, end):
        self.items["whiskers"].append(Whisker(self.to_pixel(*anchor), self.to_pixel(*end)))

    def add_center_line(self, position, value, width=0.6):
        ends = (self.to_pixel(position + sign * width / 2, value) for sign in (-1, 1))
        self.items["center_lines"].append(CenterLine(*ends))

    def build(self):
        fields = {name: tuple(items) for name, items in self.items.items()}
        return ChartElements((850, 520), (PlotArea(PLOT),), **fields)

    def measure(self):
        return measure_elements(self.build())


def make_style(style):
    return style if isinstance(style, Style) else Style(style)


def get_columns(measurement):
    """Return the table as {series name: values}."""
    table = measurement.data.table
    return dict(zip(table.columns, map(list, zip(*table.values, strict=True)), strict=True))


def get_fields(series, *names):
    """Return the fields `names` of each point of `series`."""
    return [tuple(getattr(point, name) for name in names) for point in series.points]
