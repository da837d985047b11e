"""Sub-pixel refinement of detected positions, at the image's own resolution."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates, median_filter

from chartlocal.datamodel.geometry import Array, Box, find_true_runs

MIN_EDGE_CONTRAST = 10
"""RGB distance between neighbouring pixels."""
MIN_RELATIVE_GRADIENT = 0.22
"""A transition counts if its gradient is this fraction of the strongest one near the edge."""
MIN_OUTLINE_CONTRAST = 12
"""Grey levels by which an outline is darker or lighter than both of its sides."""
PROFILE_STEP_PX = 0.5
MAX_OFF_COLOR_DISTANCE = 70
"""RGB distance from the line between background and stroke at which a pixel is another mark's."""
MIN_STROKE_COVERAGE = 0.35
MAX_MARGIN_COVERAGE = 0.25
"""A profile is used if its ends have at most this fraction of its peak coverage."""
MAX_PROFILE_SAMPLES = 33


def sample_pixels(image: Array, points: Array) -> Array:
    """Return the colours [..., 3] of the pixels that contain the (x, y) `points` [..., 2]."""
    columns = points[..., 0].astype(np.intp).clip(0, image.shape[1] - 1)
    rows = points[..., 1].astype(np.intp).clip(0, image.shape[0] - 1)
    return np.asarray(image[rows, columns], np.float32)


def interpolate_pixels(image: Array, points: Array) -> Array:
    """Like `sample_pixels`, with bilinear interpolation."""
    indices = np.moveaxis(points[..., ::-1] - 0.5, -1, 0)
    channels = [
        map_coordinates(image[..., channel], indices, np.float32, order=1, mode="nearest")
        for channel in range(3)
    ]
    return np.stack(channels, -1)


def compute_coverage(colors: Array, background: Array, color: Array) -> Array:
    """Return the fraction of each pixel that `color` covers, or 0 for a pixel of another colour."""
    direction = np.subtract(color, background, dtype=np.float32)
    offsets = colors - np.asarray(background, np.float32)
    fractions = offsets @ direction / max(float(direction @ direction), 1)
    off_color = np.linalg.norm(offsets - fractions[..., None] * direction, axis=-1)
    return np.asarray(
        fractions.clip(0, 1) * (1 - (off_color / MAX_OFF_COLOR_DISTANCE) ** 2).clip(0)
    )


def refine_edge(profile: Array, estimate: float, radius_px: float) -> float | None:
    """Return the colour transition in `profile` [n, 3] that is within `radius_px` of `estimate`.

    An outline is centred on the edge, so its two transitions are averaged.
    """
    gradient = np.linalg.norm(np.diff(profile, axis=0), axis=1)
    boundaries = np.arange(1, len(profile))
    peak = gradient[abs(boundaries - estimate) <= radius_px + 0.5].max(initial=0)
    if peak < MIN_EDGE_CONTRAST:
        return None
    is_changing = gradient > max(MIN_RELATIVE_GRADIENT * peak, MIN_EDGE_CONTRAST / 2)
    runs = find_true_runs(is_changing)
    candidates = []
    for index, (start, end) in enumerate(runs):
        # The neighbours hold the remainder of an anti-aliased edge.
        window = slice(max(0, start - 1), end + 1)
        candidates.append(float(np.average(boundaries[window], weights=gradient[window])))
        if index and _is_outline(profile, runs[index - 1], (start, end), 2 * radius_px):
            center = (candidates[-2] + candidates[-1]) / 2
            if abs(center - estimate) <= radius_px:
                return center
    nearest = min(candidates, key=lambda candidate: abs(candidate - estimate))
    return nearest if abs(nearest - estimate) <= radius_px else None


def _is_outline(
    profile: Array, first: tuple[int, int], second: tuple[int, int], max_width_px: float
) -> bool:
    before, inside, after = profile[[first[0], first[1], second[1]]].mean(1)
    is_extreme = (
        max(min(before, after) - inside, inside - max(before, after)) > MIN_OUTLINE_CONTRAST
    )
    return bool(is_extreme and second[0] - first[1] < max_width_px)


def refine_row(image: Array, y: float, left: float, right: float, radius_px: float) -> float | None:
    """Refine the horizontal edge or line at `y`. Pass the transposed image for a vertical one."""
    first_row = int(y - 2 * radius_px - 2)
    rows = np.arange(first_row, y + 2 * radius_px + 3)
    inset = min(0.2 * (right - left), 1.5 * radius_px) + 0.05 * (right - left)
    count = int(np.clip(right - left - 2 * inset, 1, MAX_PROFILE_SAMPLES)) | 1
    columns = np.linspace(left + inset, right - inset, count + 2)[1:-1]
    profile = np.median(sample_pixels(image, np.stack(np.meshgrid(columns, rows), -1)), axis=1)
    edge = refine_edge(profile, y - first_row, radius_px)
    return None if edge is None else first_row + edge


def refine_box(image: Array, box: Box, radius_px: float) -> Box:
    """Move each edge of `box` to the colour transition within `radius_px`, if there is one."""
    transposed = image.transpose(1, 0, 2)
    left, right = (refine_row(transposed, x, box.top, box.bottom, radius_px) or x for x in box[::2])
    if right <= left:
        left, right = box[::2]
    top, bottom = (refine_row(image, y, left, right, radius_px) or y for y in box[1::2])
    return Box(left, top, right, bottom) if bottom > top else Box(left, box.top, right, box.bottom)


def compute_normals(vertices: Array, sigma: float = 1.5) -> Array:
    """Return unit normals [n, 2] of a curve that is smoothed by `sigma` vertices."""
    tangents = gaussian_filter1d(np.gradient(vertices, axis=0), sigma, axis=0, mode="nearest")
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)
    return np.asarray(tangents[:, ::-1] * (-1, 1))


def refine_stroke(
    image: Array, vertices: Array, color: Array, background: Array, radius_px: float
) -> Array:
    """Move dense `vertices` along their normals to the centre of the stroke.

    Where dashes, markers or other marks hide the stroke, the correction is interpolated.
    """
    normals = compute_normals(vertices)
    half_width = 2 * radius_px + 1
    offsets = np.linspace(-1, 1, min(MAX_PROFILE_SAMPLES, int(2 * half_width / PROFILE_STEP_PX)))
    offsets *= half_width
    colors = interpolate_pixels(image, vertices[:, None] + offsets[:, None] * normals[:, None])
    coverage = compute_coverage(colors, background, color)
    peaks = coverage.max(1)
    weights = (coverage - MAX_MARGIN_COVERAGE * peaks[:, None]).clip(0)
    shifts = weights @ offsets / np.maximum(weights.sum(1), 1e-9)
    is_clear = (peaks > MIN_STROKE_COVERAGE) & (weights[:, [0, -1]].max(1) == 0)
    return _apply_shifts(vertices, normals, shifts, is_clear & (abs(shifts) < radius_px))


def refine_boundary(image: Array, vertices: Array, radius_px: float) -> Array:
    """Move dense `vertices` along their normals to the centroid of the colour gradient."""
    normals = compute_normals(vertices)
    offsets = np.linspace(-1, 1, MAX_PROFILE_SAMPLES // 2) * (radius_px + 1.5)
    colors = interpolate_pixels(image, vertices[:, None] + offsets[:, None] * normals[:, None])
    gradient = np.linalg.norm(np.diff(colors, axis=1), axis=2)
    weights = (gradient - MIN_RELATIVE_GRADIENT * gradient.max(1, keepdims=True)).clip(0)
    shifts = weights @ (offsets[1:] + offsets[:-1]) / np.maximum(2 * weights.sum(1), 1e-9)
    is_clear = (gradient.sum(1) > MIN_EDGE_CONTRAST) & (weights[:, [0, -1]].max(1) == 0)
    return _apply_shifts(vertices, normals, shifts, is_clear)


def _apply_shifts(vertices: Array, normals: Array, shifts: Array, is_valid: Array) -> Array:
    if is_valid.mean() < 0.1:
        return vertices
    indices = np.arange(len(vertices))
    shifts = np.interp(indices, indices[is_valid], median_filter(shifts[is_valid], 3))
    return np.asarray(vertices + shifts[:, None] * normals)
