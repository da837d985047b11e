"""The detected marks of a chart, in the form that the page snaps clicks to."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Array
from chartlocal.datamodel.marks import Mark

SIMPLIFICATION_TOLERANCE_PX = 0.6


def describe_marks(elements: ChartElements) -> dict[str, list[dict[str, Any]]]:
    """Return `DetectedMarks`, as `report/app/model/types.d.ts` defines it."""
    return {
        "markers": [
            _describe_style(marker) | _describe_position(marker.x, marker.y)
            for marker in elements.markers
        ],
        "rectangles": [
            _describe_style(rectangle) | {"box": [*map(float, rectangle.box)]}
            for rectangle in elements.rectangles
        ],
        "curves": [*_describe_curves(elements)],
        "ticks": [
            _describe_position(tick.x, tick.y) | {"along": tick.along} for tick in elements.ticks
        ],
    }


def _describe_curves(elements: ChartElements) -> Iterator[dict[str, Any]]:
    curves: list[tuple[Mark, Array, bool]] = [
        (line, line.vertices, line.is_traced) for line in elements.polylines
    ]
    curves += [
        (region, np.column_stack([region.x, region.edge]), region.is_traced)
        for region in elements.regions
        if region.role == "area"
    ]
    for mark, vertices, is_traced in curves:
        corners = _simplify_curve(vertices) if is_traced else vertices
        yield _describe_style(mark) | {"vertices": [_describe_position(x, y) for x, y in corners]}


def _simplify_curve(vertices: Array) -> Array:
    contour = np.ascontiguousarray(vertices, np.float32)
    return cv2.approxPolyDP(contour, SIMPLIFICATION_TOLERANCE_PX, closed=False).reshape(-1, 2)


def _describe_style(mark: Mark) -> dict[str, Any]:
    return {"style": int(mark.style.id), "color": f"#{bytes(mark.style.color).hex()}"}


def _describe_position(x: float, y: float) -> dict[str, Any]:
    return {"x": round(float(x), 2), "y": round(float(y), 2)}
