"""Lays out and draws one Cartesian chart: a plot, or facets that share axes and a legend."""

import random
from dataclasses import replace

import numpy as np

from training.synthesis import axes, decorations, heat_maps, labels
from training.synthesis.annotation import Box, PlotArea
from training.synthesis.axes import Axis
from training.synthesis.canvas import Canvas, LayoutError
from training.synthesis.chart import draw_marks, make_chart, make_plot
from training.synthesis.distractors import draw_background_spans, draw_distractors
from training.synthesis.free_space import FreeSpace
from training.synthesis.legend import Legend, draw_legend, draw_series_labels, make_legend
from training.synthesis.marks import Plot
from training.synthesis.sampling import sample_bool, sample_weighted
from training.synthesis.theme import CLOSED_FRAME, Theme

MIN_PLOT_SIZE = 60
LINE_KINDS = ("line", "marker_line", "step", "loop")
INSET_HOST_KINDS = ("line", "marker_line", "scatter", "histogram")
FOREST_PATTERN = "{1:.2f} ({0:.2f}, {2:.2f})"


class Panel:
    """Each `_reserve_` method takes space from an edge of `self._cell`; the plots get the rest."""

    def __init__(
        self,
        canvas: Canvas,
        cell: Box,
        theme: Theme,
        kind: str,
        facet_shape: tuple[int, int] = (1, 1),
        is_inset: bool = False,
    ) -> None:
        self._canvas, self._cell, self._theme = canvas, cell, theme
        self._facet_shape, self._is_inset = facet_shape, is_inset
        self._is_simple = is_inset or facet_shape != (1, 1) or kind == "heat_map"
        size = (0.8 * cell.width / facet_shape[1], 0.75 * cell.height / facet_shape[0])
        self._chart = make_chart(kind, size, theme, canvas.allocate_style_group())
        self._clearance = theme.tick_lengths[1] + theme.label_padding + theme.spine_offset
        self._labeled_axes: list[tuple[Axis, str, float]] = []
        """Each with its side and its outward shift."""
        self._colormap = heat_maps.make_colormap() if kind == "heat_map" else None

    def draw(self) -> None:
        chart = self._chart
        placement = self._sample_legend_placement()
        legend = self._reserve_legend(placement)
        has_color_bar = chart.kind == "heat_map" and sample_bool(0.9)
        if has_color_bar:
            self._cell = self._cell.shrink(right=6 * self._theme.text.size)
        risk_rows, estimate_x = self._reserve_number_grids()
        self._reserve_axis_titles()
        self._reserve_y_axes()
        group_label_depth = self._reserve_x_axes()
        boxes = self._split_facets()
        first_line = len(self._canvas.annotation.lines)
        has_inset = not self._is_simple and chart.kind in INSET_HOST_KINDS and sample_bool(0.07)
        for box in boxes:
            needs_room = has_inset or (placement == "inside" and sample_bool(0.5))
            plot, free_space = self._draw_plot(box, needs_room)
            if box is boxes[-1] and placement == "inside":
                self._draw_inner_legend(legend, free_space)
            if has_inset:
                self._draw_inset(box, free_space)
            if chart.kind != "heat_map" and not self._is_inset:
                draw_distractors(plot, free_space)
        if placement in ("ends", "direct"):
            lines = self._canvas.annotation.lines[first_line:]
            draw_series_labels(self._canvas, chart.styles, lines, self._theme, placement == "ends")
        if group_label_depth:
            axes.draw_group_labels(self._canvas, chart.x_axis, box, group_label_depth, self._theme)
        if has_color_bar:
            cell = self._cell._replace(left=self._cell.right)
            heat_maps.draw_color_bar(self._canvas, cell, self._colormap, self._theme)
        xs = axes.locate_ticks(box, "bottom", chart.x_axis.ticks)[:, 0]
        decorations.draw_number_grid(self._canvas, xs, risk_rows, self._theme, "{count}")
        ys = axes.locate_ticks(box, "left", chart.y_axis.ticks[:: chart.y_axis.label_stride])[:, 1]
        decorations.draw_number_grid(self._canvas, estimate_x, ys, self._theme, FOREST_PATTERN)

    def _sample_legend_placement(self) -> str | None:
        chart = self._chart
        probability = 0.3 if chart.styled_by_category else 0.9 if len(chart.styles) > 1 else 0.15
        if self._is_inset or chart.kind == "heat_map" or not sample_bool(probability):
            return None
        weights = {"inside": 8 if self._theme.is_web else 55, "right": 17, "top": 11, "bottom": 20}
        if chart.kind in LINE_KINDS and not self._is_simple:
            weights |= {"ends": 4, "direct": 7}
        return sample_weighted(weights)

    def _reserve_legend(self, placement: str | None) -> Legend | None:
        """Draw a legend that lies outside the plot; return one that is to be drawn inside it."""
        cell, styles, theme = self._cell, self._chart.styles, self._theme
        if placement == "inside":
            column_count = sample_weighted({1: 75, 2: 15, 4: 10}) if len(styles) < 8 else 2
            width = cell.width * (0.45 if column_count == 1 else 0.7) / self._facet_shape[1]
            return make_legend(styles, theme, width, column_count)
        if placement == "ends":
            self._cell = cell.shrink(right=4 * theme.text.size)
        elif placement == "right":
            legend = make_legend(styles, theme, 0.33 * cell.width, 1)
            self._cell = cell.shrink(right=legend.width)
            slack = max(0, 0.85 * cell.height - legend.height)
            top = cell.top + slack * random.choice([0.03, 0.5, random.random()])
            draw_legend(self._canvas, legend, (self._cell.right, top), theme)
        elif placement in ("top", "bottom"):
            legend = make_legend(styles, theme, 0.95 * cell.width, random.choice([2, 3, 8, 8]))
            self._cell = cell.shrink(**{placement: legend.height + random.uniform(0, 10)})
            left = cell.left + (cell.width - legend.width) * random.choice([0.5, 0.55, 0.1, 0.95])
            top = cell.top if placement == "top" else cell.bottom - legend.height
            draw_legend(self._canvas, legend, (left, top), theme)
        return None

    def _reserve_number_grids(self) -> tuple[list[float], list[float]]:
        """Return the rows of a table of numbers at risk, and the column of a forest plot's text."""
        chart, cell, text = self._chart, self._cell, self._theme.text
        if chart.kind == "step" and not self._is_simple and sample_bool(0.35):
            rows = cell.bottom - 1.3 * text.size * (np.arange(len(chart.styles) + 1) + 0.5)
            self._canvas.draw_text("Number at risk", (cell.left, rows[-1]), text, (-1, 0))
            self._cell = cell._replace(bottom=rows[-1] - 0.6 * text.size)
            return list(rows[:-1]), []
        if chart.kind == "interval" and chart.horizontal and sample_bool(0.5):
            width = text.measure_width(FOREST_PATTERN.format(0, 0, 0))
            self._cell = cell.shrink(right=width + text.size)
            return [], [cell.right - width / 2]
        return [], []

    def _reserve_axis_titles(self) -> None:
        probability = 0.45 if self._theme.is_web or self._is_inset else 0.87
        for side, axis in (("bottom", self._chart.x_axis), ("left", self._chart.y_axis)):
            if sample_bool(probability * (0.55 if axis.is_category else 1)):
                self._cell = decorations.draw_axis_title(
                    self._canvas, self._cell, side, self._theme
                )

    def _is_hidden(self, axis: Axis) -> bool:
        chart = self._chart
        probability = 0.3 if chart.prints_values and chart.position_axis.is_category else 0.015
        return not axis.is_category and axis is chart.value_axis and sample_bool(probability)

    def _reserve_y_axes(self) -> None:
        chart, theme = self._chart, self._theme
        self._cell = self._cell.shrink(right=theme.text.size)
        side = "right" if not self._is_simple and sample_bool(0.025) else "left"
        if not self._is_hidden(chart.y_axis):
            height = 0.8 * self._cell.height / self._facet_shape[0]
            width = axes.fit_y_labels(chart.y_axis, theme.text, height, 0.35 * self._cell.width)
            self._cell = self._cell.shrink(**{side: width + self._clearance})
            self._labeled_axes.append((chart.y_axis, side, 0))
        probability = 0.75 if chart.kind == "bar_line" else 0.06
        if side == "right" or chart.horizontal or self._is_simple or not sample_bool(probability):
            return
        is_colored, edges = sample_bool(0.5), []
        for style in chart.styles[::-1][: 1 + sample_bool(0.15)]:
            axis = axes.make_numeric_axis(self._cell.height / theme.text.size / 3, theme)
            axis.color = style.color if is_colored and min(style.color) < 0.6 else None
            if sample_bool(0.8):
                self._cell = decorations.draw_axis_title(self._canvas, self._cell, "right", theme)
            width = theme.text.measure_width(*axis.labels) + self._clearance + 3
            self._cell = self._cell.shrink(right=width)
            edges.append((axis, self._cell.right))
        self._labeled_axes += [(axis, "right", edge - self._cell.right) for axis, edge in edges]
        if "left" in theme.spines:
            self._theme = replace(theme, spines=(*theme.spines, "right"))

    def _reserve_x_axes(self) -> float:
        """Return how far below the plot a second level of labels lies, or 0 if there is none."""
        axis, theme, size = self._chart.x_axis, self._theme, self._theme.text.size
        self._cell = self._cell.shrink(top=size * (1.5 if self._chart.y_axis.multiplier else 0.7))
        if self._is_hidden(axis):
            return 0
        width = self._cell.width / self._facet_shape[1]
        depth = (
            axes.fit_x_labels(axis, theme.text, width, 0.3 * self._cell.height) + self._clearance
        )
        side = "top" if not self._is_simple and sample_bool(0.02) else "bottom"
        self._cell = self._cell.shrink(**{side: depth + size * bool(axis.multiplier)})
        self._labeled_axes.append((axis, side, 0))
        if side == "top" or self._is_simple:
            return 0
        if not axis.is_category and sample_bool(0.04):
            self._labeled_axes.append((axes.make_numeric_axis(width / size / 6, theme), "top", 0))
            self._cell = decorations.draw_axis_title(self._canvas, self._cell, "top", theme)
            self._cell = self._cell.shrink(top=size + self._clearance)
        if axis.is_category and len(axis.ticks) >= 4 and sample_bool(0.12):
            self._cell = self._cell.shrink(bottom=1.7 * size)
            return depth + 0.3 * size
        return 0

    def _split_facets(self) -> list[Box]:
        (row_count, column_count), cell, text = self._facet_shape, self._cell, self._theme.text
        gap = random.choice([0, 0.5, 1, 2]) * text.size
        strip = 1.6 * text.size if row_count * column_count > 1 and sample_bool(0.6) else 0
        width, height = (cell.width + gap) / column_count, (cell.height + gap) / row_count
        if min(width, height - strip) - gap < MIN_PLOT_SIZE:
            raise LayoutError(f"plot of {width:.0f}x{height:.0f} is below {MIN_PLOT_SIZE} pixels")
        strip_fill = random.choice([None, (0.5, 0.5, 0.5, 0.3)])
        boxes = []
        for row, column in np.ndindex(row_count, column_count):
            left, top = cell.left + column * width, cell.top + row * height
            boxes.append(Box(left, top + strip, left + width - gap, top + height - gap))
            if strip:
                header = boxes[-1]._replace(top=top, bottom=top + strip)
                self._canvas.draw_rectangle(header, fill=strip_fill)
                self._canvas.draw_text(labels.make_word(), header.center, text, role="title")
        return boxes

    def _draw_plot(self, box: Box, needs_room: bool) -> tuple[Plot, FreeSpace]:
        canvas, chart, theme = self._canvas, self._chart, self._theme
        canvas.annotation.plot_areas.append(PlotArea(box, self._is_inset))
        plot = make_plot(chart, canvas, box, theme)
        _draw_background(plot, chart.position_axis, chart.value_axis)
        free_space = FreeSpace(canvas, box)
        if self._colormap:
            shape = (len(chart.y_axis.ticks), len(chart.x_axis.ticks))
            heat_maps.draw_heat_map(canvas, box, shape, self._colormap, theme)
        elif needs_room and not chart.baseline and not chart.horizontal:
            side = "top" if chart.styles[0].fill or sample_bool(0.7) else "bottom"
            data_box = box.shrink(**{side: random.uniform(0.1, 0.42) * box.height})
            draw_marks(chart, replace(plot, box=data_box))
        else:
            draw_marks(chart, plot)
        self._draw_axes(plot)
        if chart.value_axis.break_position is not None and sample_bool(0.5):
            _draw_gap(plot, chart.value_axis.break_position)
        return plot, free_space

    def _draw_axes(self, plot: Plot) -> None:
        box, chart, theme = plot.box, self._chart, self._theme
        crosses_at_zero = chart.has_negative_values and not self._is_simple and sample_bool(0.35)
        zero_line = plot.to_pixels(np.array([0, 1]), chart.baseline)
        if chart.has_negative_values and (chart.styles[0].fill or sample_bool(0.5)):
            self._canvas.draw_line(zero_line, theme.axis_stroke)
        for side in CLOSED_FRAME:
            is_outer = abs(getattr(box, side) - getattr(self._cell, side)) < 1
            entries = [entry for entry in self._labeled_axes if entry[1] == side and is_outer]
            for axis, _, shift in entries:
                if crosses_at_zero and axis is chart.position_axis and side in ("left", "bottom"):
                    shift = -chart.baseline * plot.value_length - theme.spine_offset
                elif side == "left" and not axis.is_category and not self._is_simple:
                    crosses = crosses_at_zero and chart.kind in ("scatter", "loop", "line")
                    shift = (
                        -random.choice(chart.x_axis.ticks) * box.width * sample_bool(crosses / 2)
                    )
                axes.draw_axis(self._canvas, axis, box, side, theme, True, shift)
            if not entries:
                axis = chart.x_axis if side in ("bottom", "top") else chart.y_axis
                axes.draw_axis(self._canvas, axis, box, side, theme, labeled=False)

    def _draw_inner_legend(self, legend: Legend, free_space: FreeSpace) -> None:
        if box := free_space.reserve(legend.width, legend.height):
            draw_legend(self._canvas, legend, box[:2], self._theme, self._canvas.background)
        elif box := free_space.reserve(legend.width, legend.height, max_occupancy=0.025):
            draw_legend(self._canvas, legend, box[:2], self._theme)
        elif box := free_space.reserve(legend.width, legend.height, max_occupancy=0.3):
            fill = (*self._canvas.background, 0.8)
            self._canvas.draw_rectangle(box, fill=fill)
            draw_legend(self._canvas, legend, box[:2], self._theme)

    def _draw_inset(self, host: Box, free_space: FreeSpace) -> None:
        width, height = np.random.uniform(0.33, 0.55, 2) * (host.width, host.height)
        if min(width, height) < 1.7 * MIN_PLOT_SIZE:
            return
        if cell := free_space.reserve(width, height, max_occupancy=0.002):
            text = replace(self._theme.text, size=max(7, min(self._theme.text.size, height / 14)))
            theme = replace(
                self._theme, text=text, title_text=text, label_padding=3, spines=CLOSED_FRAME
            )
            kind = random.choice([self._chart.kind, "line", "marker_line", "scatter", "bar"])
            Panel(self._canvas, cell, theme, kind, is_inset=True).draw()


def _draw_gap(plot: Plot, value: float) -> None:
    """Cut through the plot at a break in its value axis, so that it looks like two frames."""
    half_gap = random.uniform(1.5, 7) / plot.value_length
    edges = plot.to_pixels(np.array([0.01, 0.99]), value + np.array([[-half_gap], [half_gap]]))
    plot.canvas.draw_rectangle(Box.from_points(edges.reshape(4, 2)), fill=plot.canvas.background)
    if plot.theme.spines == CLOSED_FRAME and sample_bool(0.4):
        plot.canvas.draw_segments(edges, plot.theme.axis_stroke)


def _draw_background(plot: Plot, position_axis: Axis, value_axis: Axis) -> None:
    theme, ends = plot.theme, np.array([0, 1])
    if theme.plot_fill:
        plot.canvas.draw_rectangle(plot.box, fill=theme.plot_fill)
    draw_background_spans(plot)
    for name, axis in (("p", position_axis), ("v", value_axis)):
        if name not in theme.grid:
            continue
        midpoints = (axis.ticks[1:] + axis.ticks[:-1]) / 2
        minor = axis.minor_ticks if len(axis.minor_ticks) else midpoints
        minor = minor if theme.has_minor_grid and not axis.is_category else np.zeros(0)
        major = midpoints if axis.is_category and theme.ticks_between_categories else axis.ticks
        for levels, scale in ((major[:, None], 1), (minor[:, None], 0.55)):
            segments = plot.to_pixels(levels, ends) if name == "p" else plot.to_pixels(ends, levels)
            stroke = theme.grid_stroke._replace(width=scale * theme.grid_stroke.width)
            plot.canvas.draw_segments(segments, stroke)
