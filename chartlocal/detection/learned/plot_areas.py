"""Plot areas and color bars from the detector's maps."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array, Box, cluster_by_gap
from chartlocal.datamodel.layout import PlotArea, Tick
from chartlocal.detection.learned.network import CLASS_NAMES, DetectorMaps

MASK_THRESHOLD = 0.5
MIN_PLOT_SIDE_CELLS = 10
MIN_COLOR_BAR_AREA_CELLS = 40
MAX_PLOTS_PER_COMPONENT = 8
SAMPLING_STEP_CELLS = 3
MIN_VOTE_IOU = 0.7
"""Cells whose predicted rectangles overlap by this much vote for the same plot area."""
MIN_SUPPORT_FRACTION = 0.6
"""The fraction of a plot area's cells that must vote for it."""
MIN_EXPLAINED_FRACTION = 0.85
MAX_DUPLICATE_OVERLAP = 0.5
MIN_EXTENDING_TICK_SCORE = 0.3
MIN_TICK_COUNT = 3
MAX_AXIS_OFFSET_CELLS = 4
MAX_FRAGMENT_AREA_RATIO = 0.3
INSET_CHANNEL = CLASS_NAMES["plot_class"].index("inset")


def decode_plot_areas(maps: DetectorMaps) -> tuple[PlotArea, ...]:
    """Return the plot areas, largest first, followed by the color bars."""
    mask = (maps["plot_area"] > MASK_THRESHOLD).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    components = [
        np.argwhere(labels == index)[:, ::-1]
        for index, (_, _, width, height, _) in enumerate(stats.tolist())
        if index and min(width, height) >= MIN_PLOT_SIDE_CELLS
    ]
    candidates = [area for cells in components for area in _split_component(maps, cells)]
    areas: list[PlotArea] = []
    for candidate in sorted(candidates, key=lambda area: -area.box.area):
        max_overlap = MAX_DUPLICATE_OVERLAP * candidate.box.area
        if all(candidate.box.compute_intersection_area(area.box) < max_overlap for area in areas):
            areas.append(PlotArea(candidate.box, candidate.score))
        elif candidate.kind == "inset":
            areas.append(candidate)
    return (*areas, *_find_color_bars(maps))


def extend_to_ticks(
    areas: Sequence[PlotArea], ticks: Sequence[Tick], cell_size: float
) -> tuple[PlotArea, ...]:
    """Extend each area along the ticks of its left and bottom axis. The mask may miss empty parts.

    An area is not extended into another of similar size. A much smaller one is dropped if it
    overlaps the area or has no axis.
    """
    extended: list[PlotArea] = []
    ticks = [tick for tick in ticks if tick.score > MIN_EXTENDING_TICK_SCORE]
    for area in areas:
        box = area.box
        if area.kind == "cartesian":
            tolerance = MAX_AXIS_OFFSET_CELLS * cell_size
            ys = [t.y for t in ticks if t.along == "y" and abs(t.x - box.left) < tolerance]
            xs = [t.x for t in ticks if t.along == "x" and abs(t.y - box.bottom) < tolerance]
            if any(_is_fragment(box, other.box, max(len(xs), len(ys))) for other in extended):
                continue
            left, right = _extend_span(box.left, box.right, xs, tolerance)
            top, bottom = _extend_span(box.top, box.bottom, ys, tolerance)
            grown = Box(left, top, right, bottom)
            neighbors = [x.box for x in areas if x.box.area > MAX_FRAGMENT_AREA_RATIO * box.area]
            box = box if any(x != box and grown.intersects(x) for x in neighbors) else grown
        extended.append(replace(area, box=box))
    return tuple(extended)


def _is_fragment(box: Box, other: Box, tick_count: int) -> bool:
    is_small = box.area < MAX_FRAGMENT_AREA_RATIO * other.area
    return is_small and (box.intersects(other) or tick_count < MIN_TICK_COUNT)


def _extend_span(
    start: float, end: float, pixels: Sequence[float], tolerance: float
) -> tuple[float, float]:
    """Extend the span over those of `pixels` that continue the spacing of the ones inside it."""
    pixels = [fmean(cluster) for cluster in cluster_by_gap(pixels, float, tolerance)]
    inside = [pixel for pixel in pixels if start - tolerance <= pixel <= end + tolerance]
    if len(inside) < 2:
        return start, end
    pitch = float(np.median(np.diff(inside)))
    first, last = inside[0], inside[-1]
    for pixel in pixels:
        last = pixel if abs(pixel - last - pitch) < tolerance else last
    for pixel in reversed(pixels):
        first = pixel if abs(first - pixel - pitch) < tolerance else first
    return min(start, first), max(end, last)


def _split_component(maps: DetectorMaps, cells: Array) -> list[PlotArea]:
    """Return the plots that the `cells` of one component vote for, or else its bounding box."""
    edges = np.concatenate([cells.min(0) - 0.5, cells.max(0) + 0.5])
    whole = PlotArea(
        Box(*maps.to_image(edges).tolist()), float(maps.sample("plot_area", cells).mean())
    )
    parts = _vote_for_plot_areas(maps, cells[(cells % SAMPLING_STEP_CELLS == 0).all(1)])
    covered_area = sum(part.box.area for part in parts if part.kind == "cartesian")
    is_explained = covered_area > MIN_EXPLAINED_FRACTION * len(cells) * maps.cell_size**2
    return parts if len(parts) > 1 and is_explained else [whole]


def _vote_for_plot_areas(maps: DetectorMaps, cells: Array) -> list[PlotArea]:
    """Cluster the rectangles that `cells` predict."""
    distances = np.maximum(maps.sample("plot_distances", cells), 0)
    rectangles = np.tile(cells, 2) + distances * (-1, -1, 1, 1)
    areas = []
    is_pending = np.ones(len(cells), bool)
    for _ in range(MAX_PLOTS_PER_COMPONENT):
        if not is_pending.any():
            break
        seed = np.argmax(np.where(is_pending, distances.min(1), -1))
        is_member = is_pending & (_compute_ious(rectangles[seed], rectangles) > MIN_VOTE_IOU)
        is_member[seed] = True
        is_pending &= ~is_member
        weights = 1 / (1 + distances[is_member]) ** 2
        edges = Box(*map(_compute_weighted_median, rectangles[is_member].T, weights.T, strict=True))
        has_support = is_member.sum() * SAMPLING_STEP_CELLS**2 > MIN_SUPPORT_FRACTION * edges.area
        if has_support and min(edges.width, edges.height) >= MIN_PLOT_SIDE_CELLS:
            is_inset = maps.sample("plot_class", cells[is_member])[:, INSET_CHANNEL].mean() > 0.5
            score = float(maps.sample("plot_area", cells[is_member]).mean())
            box = Box(*maps.to_image(edges).tolist())
            areas.append(PlotArea(box, score, "inset" if is_inset else "cartesian"))
    return areas


def _compute_ious(rectangle: Array, rectangles: Array) -> Array:
    overlaps = np.minimum(rectangle[2:], rectangles[:, 2:]) - np.maximum(
        rectangle[:2], rectangles[:, :2]
    )
    intersections = overlaps.clip(0).prod(1)
    areas = (rectangles[:, 2:] - rectangles[:, :2]).prod(1)
    unions = areas + (rectangle[2:] - rectangle[:2]).prod() - intersections
    return np.asarray(intersections / np.maximum(unions, 1))


def _compute_weighted_median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _find_color_bars(maps: DetectorMaps) -> list[PlotArea]:
    mask = (maps["color_bar"] > MASK_THRESHOLD).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    return [
        PlotArea(
            Box(*maps.to_image(np.array([x, y, x + width, y + height]) - 0.5).tolist()),
            float(maps["color_bar"][labels == index].mean()),
            "color_bar",
        )
        for index, (x, y, width, height, area) in enumerate(stats.tolist())
        if index and area >= MIN_COLOR_BAR_AREA_CELLS
    ]
