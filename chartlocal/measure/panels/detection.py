"""Runs the detector on the parts of a figure that may hold plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from chartlocal.datamodel.geometry import Array, Box
from chartlocal.datamodel.marks import Position
from chartlocal.detection.learned import network
from chartlocal.detection.learned.plot_areas import decode_plot_areas
from chartlocal.detection.learned.scales import choose_zoom
from chartlocal.detection.learned.text_lines import DetectedLine, decode_text_lines
from chartlocal.detection.learned.ticks import decode_axis_breaks
from chartlocal.inputs.components import find_connected_components, merge_boxes
from chartlocal.measure.panels.plots import PlotLayout

CONTEXT_FRACTION = 0.6
"""The margin that the detector sees around a proposal, relative to the proposal's size."""
NETWORK_PLOT_SIDE_PX = 220
MAX_NETWORK_AREA_PX = 7 * network.DEFAULT_INPUT_AREA
MIN_PIE_SIDE_CELLS = 20
MASK_THRESHOLD = 0.5


@dataclass
class FigureLayout:
    plots: list[PlotLayout] = field(default_factory=list)
    lines: list[DetectedLine] = field(default_factory=list)
    axis_breaks: list[Position] = field(default_factory=list)


def choose_windows(proposals: Sequence[Box], bounds: Box) -> dict[Box, float]:
    """Return a window around each cluster of `proposals`, with a network scale for their size."""
    contexts = (box.expand(CONTEXT_FRACTION * math.sqrt(box.area)) for box in proposals)
    windows = {}
    for window in merge_boxes(box.clip(bounds).round_outward() for box in contexts):
        side = np.median([math.sqrt(box.area) for box in proposals if box.intersects(window)])
        min_scale = math.sqrt(network.DEFAULT_INPUT_AREA / bounds.area)
        windows[window] = max(NETWORK_PLOT_SIDE_PX / float(side), min_scale)
    return windows


def detect_figure_layout(pixels: Array, windows: dict[Box, float]) -> FigureLayout:
    layout = FigureLayout()
    for window, scale in windows.items():
        max_scale = math.sqrt(MAX_NETWORK_AREA_PX / window.area)
        maps = network.run_network(pixels[window.slices], min(scale, max_scale))
        scale = min(choose_zoom(maps) * maps.scale, max_scale)
        if not math.isclose(scale, maps.scale):
            maps = network.run_network(pixels[window.slices], scale)
        dx, dy = window.left, window.top
        areas = [area.box for area in decode_plot_areas(maps) if area.kind == "cartesian"]
        layout.plots += [PlotLayout(box.translate(dx, dy)) for box in areas]
        layout.plots += [PlotLayout(box.translate(dx, dy), True) for box in _find_pies(maps, areas)]
        layout.lines += [_translate_line(line, dx, dy) for line in decode_text_lines(maps)]
        layout.axis_breaks += [(x + dx, y + dy) for x, y in decode_axis_breaks(maps)]
    return layout


def _find_pies(maps: network.DetectorMaps, areas: Sequence[Box]) -> list[Box]:
    _, boxes = find_connected_components((maps["pie"] > MASK_THRESHOLD).astype(np.uint8))
    boxes = merge_boxes(box.expand(1) for box in boxes)
    pies = [
        Box(*maps.to_image(box).tolist())
        for box in boxes
        if min(box.width, box.height) > MIN_PIE_SIDE_CELLS
    ]
    return [pie for pie in pies if not any(map(pie.intersects, areas))]


def _translate_line(line: DetectedLine, dx: float, dy: float) -> DetectedLine:
    region = line.region
    region = replace(region, center_x=region.center_x + dx, center_y=region.center_y + dy)
    return replace(line, region=region, anchor=np.add(line.anchor, (dx, dy)))
