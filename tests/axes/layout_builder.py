"""Exact `ChartElements` for testing calibration without a network."""

import numpy as np

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.layout import PlotArea, Text, Tick
from chartlocal.measure.axes.calibrate import calibrate_figure

PLOT_BOX = Box(100, 50, 700, 450)
FONT_SIZE = 12


def make_text(text, x, y, role, **attributes):
    half_width = 0.25 * FONT_SIZE * len(text)
    box = Box(x, y, x, y).expand(half_width, FONT_SIZE / 2)
    return Text(text, box, role, font_size_px=FONT_SIZE, **attributes)


def make_axis(labels, side="left", pixels=None, box=PLOT_BOX, shift=0, scores=None):
    """Return labels and ticks, by default evenly spaced from the left or from the bottom."""
    along = "y" if side in ("left", "right") else "x"
    ends = (box.bottom, box.top) if along == "y" else (box.left, box.right)
    pixels = np.linspace(*ends, len(labels)).tolist() if pixels is None else pixels
    outward = -1 if side in ("left", "top") else 1
    edge = getattr(box, side) + outward * shift
    items = []
    for index, (label, pixel) in enumerate(zip(labels, pixels, strict=True)):
        if along == "y":
            tick, center = (edge, pixel), (edge + outward * (6 + 3 * len(label)), pixel)
        else:
            tick, center = (pixel, edge), (pixel, edge + outward * FONT_SIZE)
        score = scores[index] if scores else 1
        items += [make_text(label, *center, f"{along}_tick_label", score=score), Tick(along, *tick)]
    return items


def calibrate_items(*items, areas=(PLOT_BOX,), breaks=(), **options):
    elements = ChartElements(
        (1600, 1000),
        tuple(area if isinstance(area, PlotArea) else PlotArea(area) for area in areas),
        tuple(item for item in items if isinstance(item, Tick)),
        tuple(item for item in items if isinstance(item, Text)),
        axis_breaks=breaks,
    )
    return calibrate_figure(elements, **options)


def calibrate_y(labels, *items, pixels=None, scores=None, **options):
    axis = make_axis(labels, pixels=pixels, scores=scores)
    return calibrate_items(*axis, *items, **options).plots[0].y_axes[0]


def calibrate_x(labels, *items, pixels=None, **options):
    axis = make_axis(labels, "bottom", pixels)
    return calibrate_items(*axis, *items, **options).plots[0].x_axes[0]


def get_range(labeled):
    """Return the values at the start and at the end of the default plot area."""
    box = PLOT_BOX
    ends = (box.bottom, box.top) if labeled.axis.along == "y" else (box.left, box.right)
    return tuple(map(labeled.axis.to_value, ends))
