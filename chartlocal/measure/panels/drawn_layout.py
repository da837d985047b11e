"""The layout of a figure from its vector drawing, which needs no forward pass."""

from collections.abc import Sequence

import numpy as np

from chartlocal.datamodel.drawing import Drawing
from chartlocal.datamodel.geometry import Array, Box
from chartlocal.datamodel.layout import Text
from chartlocal.detection.learned.text_lines import DetectedLine
from chartlocal.detection.vector.detector import detect_vector_layout
from chartlocal.measure.panels.detection import FigureLayout
from chartlocal.measure.panels.plots import PlotLayout
from chartlocal.ocr.region import TextRegion

MAX_UNEXPLAINED_FRACTION = 0.02
"""Of the figure's region, for the part that images or shapes outside the plot areas cover."""
MAX_OUTSIDE_SHAPE_COUNT = 10


def read_drawn_layout(pixels: Array, drawing: Drawing, region: Box) -> tuple[FigureLayout, bool]:
    """Return the layout, and whether `region` has room for no plot but those in the layout."""
    layout = detect_vector_layout(drawing, pixels)
    if layout is None or not layout.frames:
        return FigureLayout(), False
    shapes = [
        s.visible_box for s in layout.list_outside_shapes() if region.contains_point(*s.center)
    ]
    area = sum(map(region.compute_intersection_area, (*shapes, *drawing.raster_boxes)))
    is_complete = (
        len(shapes) <= MAX_OUTSIDE_SHAPE_COUNT and area < MAX_UNEXPLAINED_FRACTION * region.area
    )
    plots = [PlotLayout(frame.box) for frame in layout.frames]
    return FigureLayout(plots, [*map(_convert_text, layout.list_texts())]), is_complete


def merge_layouts(drawn: FigureLayout, detected: FigureLayout) -> FigureLayout:
    """Add to `drawn` the plots and lines of `detected` that it lacks."""

    def is_new(box: Box, known: Sequence[Box]) -> bool:
        return not any(map(box.intersects, known))

    areas = [plot.area for plot in drawn.plots]
    boxes = [line.region.box for line in drawn.lines if line.role != "other"]
    return FigureLayout(
        [*drawn.plots, *(plot for plot in detected.plots if is_new(plot.area, areas))],
        [*drawn.lines, *(line for line in detected.lines if is_new(line.region.box, boxes))],
        detected.axis_breaks,
    )


def _convert_text(text: Text) -> DetectedLine:
    """Wrapped and slanted text becomes one horizontal line with the same box."""
    box = text.box
    if abs(text.angle_degrees) == 90:
        region = TextRegion(box.center_x, box.center_y, box.height, box.width, text.angle_degrees)
    else:
        region = TextRegion(box.center_x, box.center_y, box.width, box.height)
    return DetectedLine(region, text.role, np.array(text.anchor or region.center))
