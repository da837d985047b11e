"""Areas, stacked or overlaid."""

import numpy as np

from chartlocal.datamodel.geometry import Array
from chartlocal.datamodel.marks import Region
from chartlocal.measure.series.bars import get_zero_pixel
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.plot import Plot
from chartlocal.measure.series.sampling import find_grid, measure_heights, sample_trace


def extract_areas(plot: Plot) -> list[DraftSeries]:
    areas = [region for region in plot.marks.regions if region.role == "area"]
    edges = [np.stack([area.x, area.edge], 1) for area in areas if area.is_traced]
    grid = find_grid(plot, edges)
    baseline = get_zero_pixel(plot) or plot.floor
    is_stacked = any(area.base is not None for area in areas)
    has_inferred_x = grid is not None
    if grid is None and is_stacked and edges:  # the layers of a stack share their x
        grid = np.unique(
            np.concatenate([sample_trace(plot, edge, None)[:, 0] for edge in edges]).round()
        )
    drafts = [
        DraftSeries(
            "area",
            area.style,
            _sample_area(plot, area, grid),
            [area],
            baseline,
            is_stacked,
            has_inferred_x,
        )
        for area in areas
    ]
    outlines = [
        line
        for line in plot.marks.polylines
        if any(_is_outline(plot, line.vertices, area) for area in areas)
    ]
    for draft in drafts:
        draft.marks += outlines
    return drafts


def _is_outline(plot: Plot, vertices: Array, area: Region) -> bool:
    distances = abs(np.interp(vertices[:, 0], area.x, area.edge) - vertices[:, 1])
    return bool(np.median(distances) < 2 * plot.tolerance_px)


def _sample_area(plot: Plot, area: Region, grid: Array | None) -> list[DraftPoint]:
    vertices = np.stack([area.x, area.edge], 1)
    if area.is_traced:
        vertices = sample_trace(plot, vertices, grid)
    points = [DraftPoint.from_mark(area, x, y) for x, y in vertices.tolist()]
    if area.base is None:
        return points
    base = np.stack([area.x, area.base], 1)[~np.isnan(area.base)]
    if len(base):
        starts = measure_heights(plot, base, vertices[:, 0]) if area.is_traced else area.base
        has_base = ~np.isnan(np.interp(vertices[:, 0], area.x, area.base))
        for point, start, is_on_base in zip(points, starts.tolist(), has_base, strict=True):
            point.start = start if is_on_base else None
    return points
