"""Refines stacked bars and stacked areas by their colours, which also finds their thin layers."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chartlocal.datamodel.geometry import Array, Box, cluster_by_gap, union_boxes
from chartlocal.datamodel.marks import Rectangle, Region, Style
from chartlocal.detection.layers import are_separable, compute_costs, segment_layers
from chartlocal.detection.learned.scene import Scene
from chartlocal.detection.learned.styles import sample_key_appearances, to_color
from chartlocal.detection.refinement import sample_pixels

SAMPLED_COLUMN_COUNT = 15
VISIBLE_COLUMN_INDEX = 4
"""Text and error bars may cover all but this many of the sampled columns of a bar."""
MAX_MISMATCH = 0.22
MARGIN_CELLS = 4
"""How far beyond a detected stack a missed layer may extend."""
MIN_LAYER_PX = 0.3
MIN_STACKED_FRACTION = 0.25
"""Of the columns, that must have several segments for a chart to be stacked."""
MIN_CLEAN_FRACTION = 0.5
"""Of an area chart's pixel columns, that its colours must explain."""
THIN_LAYER_SCORE = 0.7


def refine_bar_stacks(scene: Scene, bars: list[Rectangle]) -> list[Rectangle]:
    is_horizontal = sum(bar.is_horizontal for bar in bars) > len(bars) / 2
    upright = [replace(bar, box=_orient(bar.box, is_horizontal)) for bar in bars]
    width = float(np.median([bar.box.width for bar in upright] or [0]))
    columns = cluster_by_gap(upright, lambda bar: bar.box.center_x, 0.4 * width)
    if sum(len(column) > 1 for column in columns) <= MIN_STACKED_FRACTION * len(columns):
        return bars
    stacks = [[bar.style for bar in sorted(c, key=lambda bar: bar.box.center_y)] for c in columns]
    styles = _order_styles(scene, stacks)
    colors = np.array([*(style.color for style in styles), scene.background], float)
    if not are_separable(colors):
        return bars
    image = scene.image.transpose(1, 0, 2) if is_horizontal else scene.image
    refined = []
    for column, stack in zip(columns, stacks, strict=True):
        is_ordered = [*dict.fromkeys(stack)] == [style for style in styles if style in stack]
        segments = _segment_column(scene, image, column, styles, colors) if is_ordered else None
        refined += segments or column
    return [replace(bar, box=_orient(bar.box, is_horizontal)) for bar in refined]


def _orient(box: Box, is_horizontal: bool) -> Box:
    return box.transpose() if is_horizontal else box


def _order_styles(scene: Scene, stacks: Sequence[Sequence[Style]]) -> list[Style]:
    """Return the styles from the top of the image down. If that is the order of the legend or its
    reverse, the legend's other styles are included: they may be too thin to be detected."""
    wins = Counter(pair for stack in stacks for pair in itertools.combinations(stack, 2))
    found = [*dict.fromkeys(style for stack in stacks for style in stack)]
    styles = sorted(found, key=lambda a: sum(wins[b, a] > wins[a, b] for b in found))
    ids = [style.id for style in styles]
    if len(ids) < 2 or min(ids) < 0 or ids not in (sorted(ids), sorted(ids, reverse=True)):
        return styles
    key_colors = sample_key_appearances(scene, is_fill=True).colors
    listed = {index: Style(index, to_color(color)) for index, color in enumerate(key_colors)}
    listed |= {style.id: style for style in styles}
    return [listed[index] for index in sorted(listed, reverse=ids[0] > ids[-1])]


def _segment_column(
    scene: Scene, image: Array, column: list[Rectangle], styles: list[Style], colors: Array
) -> list[Rectangle] | None:
    """Return the segments that the colours show, or None if they do not explain the column."""
    box = union_boxes(bar.box for bar in column)
    left, right = np.median([bar.box[::2] for bar in column], axis=0).tolist()
    margin = MARGIN_CELLS * scene.maps.cell_size
    rows = np.arange(int(box.top - margin), box.bottom + margin)
    spread = np.linspace(-1, 1, SAMPLED_COLUMN_COUNT) * max(0, 0.42 * (right - left) - 1)
    pixels = sample_pixels(image, np.stack(np.meshgrid((left + right) / 2 + spread, rows), -1))
    costs = np.sort(compute_costs(pixels, colors), axis=-1)
    costs = np.stack([*costs[:-1, :, VISIBLE_COLUMN_INDEX], costs[-1, :, -VISIBLE_COLUMN_INDEX]])
    strip = np.median(pixels, axis=1, keepdims=True)
    result = segment_layers(strip, costs[..., None], colors, _get_max_blend_px(scene))
    edges = (rows[0] + result.boundaries[:, 0]).tolist()
    if result.mismatch[0] > MAX_MISMATCH or edges[-1] - edges[0] < box.height - margin:
        return None
    scores = {bar.style: bar.score for bar in column}
    return [
        replace(
            column[0],
            box=Box(left, top, right, bottom),
            style=style,
            style_score=1,
            score=scores.get(style, THIN_LAYER_SCORE),
        )
        for style, (top, bottom) in zip(styles, itertools.pairwise(edges), strict=True)
        if bottom - top > MIN_LAYER_PX
    ]


def _get_max_blend_px(scene: Scene) -> int:
    return 1 + math.ceil(scene.search_radius_px)


def refine_area_stack(scene: Scene, areas: Sequence[Region]) -> tuple[Region, ...]:
    """Refine the stacked `areas`, which are ordered from the baseline upward."""
    styles = _order_styles(scene, [[area.style for area in reversed(areas)]])
    colors = np.array([*(style.color for style in styles), scene.background], float)
    if len(styles) < len(areas) or not are_separable(colors):
        return tuple(areas)
    plot_box = scene.plot_boxes[0]
    left, right = min(area.x[0] for area in areas), max(area.x[-1] for area in areas)
    top = min(area.edge.min() for area in areas) - MARGIN_CELLS * scene.maps.cell_size
    x = np.arange(int(left) + 0.5, right, max(1, scene.maps.cell_size // 2))
    rows = np.arange(int(top), plot_box.bottom + 2)
    if min(len(x), len(rows)) < 2:
        return tuple(areas)
    strip = sample_pixels(scene.image, np.stack(np.meshgrid(x, rows), -1))
    result = segment_layers(strip, compute_costs(strip, colors), colors, _get_max_blend_px(scene))
    edges = rows[0] + result.boundaries
    is_clean = (result.mismatch < MAX_MISMATCH) & (edges[-1] > edges[0])
    is_clean &= abs(edges[-1] - np.median(edges[-1])) < scene.search_radius_px
    if is_clean.mean() < MIN_CLEAN_FRACTION:
        return tuple(areas)
    detected = {area.style: area for area in areas}
    template = replace(areas[0], score=THIN_LAYER_SCORE)
    base, layers = None, []
    for style, edge in zip(styles[::-1], edges[-2::-1], strict=True):
        edge = np.interp(x, x[is_clean], edge[is_clean])
        layers.append(
            replace(detected.get(style, template), x=x, edge=edge, base=base, style=style)
        )
        base = edge
    return tuple(layers)
