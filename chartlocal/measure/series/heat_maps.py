"""Heat maps: a series for each column, with values from the colour bar or from printed labels."""

from collections.abc import Sequence

import numpy as np

from chartlocal.datamodel.geometry import cluster_by_gap
from chartlocal.datamodel.marks import ColorBar, Rectangle, Style
from chartlocal.measure.axes.figure_axes import Category, FigureAxes, LabeledAxis, PlotAxes
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.labels import get_rounding_error

MAX_COLOR_DISTANCE = 30
"""RGB distance from the colour bar, beyond which a cell has no value."""
COLOR_NOISE = 2
"""Colours of the bar that are this much further than the nearest one match equally well."""
AGREEMENT_PX = 8
"""Along the colour bar, between a printed value and the colour of its cell."""


def extract_heat_map(
    cells: Sequence[Rectangle], color_bar: ColorBar | None, plot: PlotAxes, axes: FigureAxes
) -> tuple[list[DraftSeries], list[str]]:
    """Return the series and the row labels."""
    width, height = cells[0].box.width, cells[0].box.height
    columns = cluster_by_gap(cells, lambda cell: cell.box.center_x, width / 2)
    rows = cluster_by_gap(cells, lambda cell: cell.box.center_y, height / 2)
    column_names = _name_positions(plot.x_axes, [column[0].box.center_x for column in columns])
    row_names = _name_positions(plot.y_axes, [row[0].box.center_y for row in rows])
    points = {}
    for row_index, (row, category) in enumerate(zip(rows, row_names, strict=True)):
        for cell in row:
            point = points[cell] = _measure_cell(cell, color_bar, axes.color_bar)
            point.row_index, point.label_score = row_index, category.score
            _apply_label(cell, point, axes)
    drafts = [
        DraftSeries(
            "heatmap", Style(), [points[cell] for cell in column], [*column], name=name.label
        )
        for column, name in zip(columns, column_names, strict=True)
    ]
    return drafts, [category.label for category in row_names]


def _name_positions(axes: Sequence[LabeledAxis], pixels: list[float]) -> list[Category]:
    return axes[0].name_positions(pixels) if axes else [Category("", pixel, 0) for pixel in pixels]


def _measure_cell(
    cell: Rectangle, color_bar: ColorBar | None, scale: LabeledAxis | None
) -> DraftPoint:
    point = DraftPoint.from_mark(cell, cell.box.center_x, cell.box.center_y)
    if color_bar is None or scale is None:
        return point
    distances = np.linalg.norm(color_bar.colors - cell.style.color, axis=1)
    if distances.min() < MAX_COLOR_DISTANCE:
        pixels = color_bar.positions[
            distances < distances.min() + COLOR_NOISE, "xy".index(scale.axis.along)
        ]
        pixel = float(np.median(pixels))
        point.measured = scale.axis.to_value(pixel)
        point.units_per_px = scale.axis.get_units_per_pixel(pixel)
        point.error_px = max(0.5, float(pixels.std()))
    return point


def _apply_label(cell: Rectangle, point: DraftPoint, axes: FigureAxes) -> None:
    for label in axes.data_labels:
        if cell.box.contains_point(label.text.box.center_x, label.text.box.center_y):
            tolerance = AGREEMENT_PX * point.units_per_px + get_rounding_error([label])
            point.is_contradicted = (
                point.measured is not None and abs(label.value - point.measured) > tolerance
            )
            point.data_label = None if point.is_contradicted else label
