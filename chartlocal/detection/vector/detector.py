"""The entry point of vector detection."""

import logging

import numpy as np

from chartlocal.datamodel.drawing import Drawing
from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.figure import Figure
from chartlocal.datamodel.geometry import Array
from chartlocal.detection.vector.content import prepare_content
from chartlocal.detection.vector.interpreter import interpret_layout
from chartlocal.detection.vector.layout import Layout, read_layout
from chartlocal.detection.vector.shapes import UnsupportedFigureError

MIN_PATH_COUNT = 3

logger = logging.getLogger(__name__)


def detect_vector_elements(figure: Figure) -> ChartElements | None:
    """Return the elements of `figure.drawing`, or None if the figure needs the learned detector."""
    image = np.asarray(figure.image)
    if not figure.drawing or not (layout := detect_vector_layout(figure.drawing, image)):
        return None
    try:
        return interpret_layout(layout, figure.drawing, image)
    except UnsupportedFigureError as error:
        logger.debug("vector geometry was not used: %s", error)
        return None


def detect_vector_layout(drawing: Drawing, image: Array) -> Layout | None:
    """Return the plot areas and the text of `drawing`, whose rendering is `image`."""
    if len(drawing.paths) < MIN_PATH_COUNT:
        return None
    try:
        return read_layout(prepare_content(drawing, image))
    except UnsupportedFigureError as error:
        logger.debug("vector geometry was not used: %s", error)
        return None
