"""Pies and donuts. A wedge's value is its printed one, or else its percentage of the circle."""

import math
from collections.abc import Sequence

import numpy as np

from chartlocal.datamodel.geometry import Array
from chartlocal.datamodel.layout import Text
from chartlocal.datamodel.marks import Wedge
from chartlocal.measure.axes.figure_axes import FigureAxes
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.labels import get_legend_names, get_rounding_error, match_pairs

POINT_RADIUS = 0.7
"""Where in a wedge its point is shown, as a fraction of the radius."""
MAX_LABEL_ANGLE_DEGREES = 25
"""Between a label and the nearest edge of its wedge."""
MAX_LABEL_RADII = 2.5
AGREEMENT_PERCENT = 1
"""Of the circle."""


def extract_pie(wedges: Sequence[Wedge], axes: FigureAxes) -> tuple[DraftSeries, list[str]]:
    """Return the series and its row labels."""
    points = [_make_point(wedge, index) for index, wedge in enumerate(wedges)]
    names = get_legend_names(axes)
    for point, wedge in zip(points, wedges, strict=True):
        point.label = names.get(wedge.style, "")
    is_percent = _apply_labels(wedges, points, axes) == 1
    value_texts = {label.text for label in axes.data_labels}
    texts = [text for text in axes.series_labels if text not in value_texts]
    unnamed = [index for index, point in enumerate(points) if not point.label]
    costs = _compute_angles([wedges[index] for index in unnamed], texts)
    for row, column in match_pairs(costs, costs < MAX_LABEL_ANGLE_DEGREES):
        points[unnamed[row]].label = texts[column].text
    for point in points:
        point.label_score = bool(point.label)
    draft = DraftSeries("pie", wedges[0].style, points, [*wedges], unit="%" if is_percent else None)
    return draft, [point.label for point in points]


def _make_point(wedge: Wedge, index: int) -> DraftPoint:
    angle = math.radians((wedge.start_degrees + wedge.end_degrees) / 2)
    radius = POINT_RADIUS * wedge.radius
    x, y = wedge.center[0] + radius * math.sin(angle), wedge.center[1] - radius * math.cos(angle)
    point = DraftPoint.from_mark(wedge, x, y)
    point.row_index, point.style_score = index, 1
    point.measured = (wedge.end_degrees - wedge.start_degrees) / 3.6
    point.units_per_px = 100 / (2 * math.pi * max(wedge.radius, 1))
    return point


def _apply_labels(wedges: Sequence[Wedge], points: list[DraftPoint], axes: FigureAxes) -> float:
    """Use the printed values, and return the value of 1% of the circle, which these imply."""
    labels = axes.data_labels
    angles = _compute_angles(wedges, [label.text for label in labels])
    is_near = angles < MAX_LABEL_ANGLE_DEGREES
    if not is_near.any():
        return 1
    values = np.array([label.value for label in labels])
    percentages = np.array([point.measured for point in points], float)
    rounding = get_rounding_error(labels)

    def compute_errors(scale: float) -> Array:
        tolerance = AGREEMENT_PERCENT * abs(scale) + rounding
        return np.asarray(abs(values - scale * percentages[:, None]) / tolerance)

    scales = [
        1,
        *(values[j] / percentages[i] for i, j in match_pairs(angles, is_near) if values[j]),
    ]
    scale = max(scales, key=lambda scale: (is_near & (compute_errors(scale) < 1)).any(0).sum())
    errors = compute_errors(scale)
    for point in points:
        point.measured = scale * (point.measured or 0)
        point.units_per_px *= abs(scale)
    for row, column in match_pairs(angles / MAX_LABEL_ANGLE_DEGREES + errors.clip(0, 2), is_near):
        point = points[row]
        point.label = labels[column].name or point.label
        point.is_contradicted = bool(errors[row, column] >= 1)
        point.data_label = None if point.is_contradicted else labels[column]
    return float(scale)


def _compute_angles(wedges: Sequence[Wedge], texts: Sequence[Text]) -> Array:
    """Return the degrees [wedges, texts] by which each text lies outside each wedge."""
    angles = np.full((len(wedges), len(texts)), 360.0)
    for row, wedge in enumerate(wedges):
        middle = (wedge.start_degrees + wedge.end_degrees) / 2
        half_angle = (wedge.end_degrees - wedge.start_degrees) / 2
        for column, text in enumerate(texts):
            x, y = wedge.center
            nearest = min(max(x, text.box.left), text.box.right), text.box.center_y
            dx, dy = np.subtract(text.anchor or nearest, wedge.center)
            offset = abs((math.degrees(math.atan2(dx, -dy)) - middle + 180) % 360 - 180)
            if text.box.compute_distance(x, y) < MAX_LABEL_RADII * wedge.radius:
                angles[row, column] = max(0, offset - half_angle) + 0.05 * offset
    return angles
