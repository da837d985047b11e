"""Removes rectangles that are parts of drawings, legends or dense markers rather than data."""

from dataclasses import replace

import numpy as np

from chartlocal.measure.series.plot import Plot

MIN_AREA_FRACTION = 0.04
"""Of the plot. Rectangles that cover less must outweigh the other marks."""
MIN_MARKER_SCORE = 0.45
MIN_BOX_SCORE = 0.5
MAX_MARKER_AREA_FRACTION = 0.015
"""Boxes that cover less, among many markers, are square markers."""


def drop_stray_rectangles(plot: Plot) -> Plot:
    marks = plot.marks
    area = sum(rectangle.box.area * rectangle.score for rectangle in marks.rectangles)
    if plot.is_exact or not marks.rectangles or area > MIN_AREA_FRACTION * plot.box.area:
        return plot
    has_boxes = any(mark.role == "box" and mark.score > MIN_BOX_SCORE for mark in marks.rectangles)
    marker_count = sum(marker.score > MIN_MARKER_SCORE for marker in marks.markers)
    has_curve = any(np.ptp(line.vertices[:, 0]) > plot.box.width / 2 for line in marks.polylines)
    is_box_plot = (
        len(marks.whiskers) >= len(marks.rectangles) > max(1, len(plot.category_pixels) / 2)
    )
    are_markers = area < MAX_MARKER_AREA_FRACTION * plot.box.area and marker_count > 3 * len(
        marks.rectangles
    )
    if has_boxes and is_box_plot and not are_markers:
        return plot
    if marker_count > len(marks.rectangles) / 2 or (has_curve and plot.has_continuous_positions):
        return replace(plot, marks=replace(marks, rectangles=(), center_lines=()))
    return plot
