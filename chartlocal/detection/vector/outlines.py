"""Finds lines of text that are drawn as filled paths, so that OCR can read them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from chartlocal.datamodel.drawing import Path
from chartlocal.datamodel.geometry import Array
from chartlocal.detection.vector.shapes import contains_box
from chartlocal.detection.vector.text_lines import CENTER_HEIGHT_EM
from chartlocal.ocr.region import TextRegion

ANGLES_DEGREES = 0, 90, 45, -45, 30, 60
MAX_GLYPH_SIZE = 0.08
"""As a fraction of the image's longer side."""
CAP_HEIGHT_EM = 0.72
MAX_GAP = 0.75
MAX_LINE_HEIGHT = 1.6
"""Both are multiples of the height of a line's tallest glyph."""
MAX_CONVEXITY = 0.93
"""A path that fills more of its convex hull may as well be a marker or a bar."""
MIN_GLYPH_POINT_COUNT = 7
MAX_MARKER_ASPECT_RATIO = 1.12
MIN_MARKER_COUNT = 4
MIN_GLYPH_FRACTION = 0.3
"""Of the paths of a line. The others are holes, dots and straight glyphs such as `l`."""
MAX_LINE_PATH_COUNT = 150
ROTATION_PENALTY = 1.15
"""A rotated line must be narrower than a horizontal one by this factor."""


class OutlinedLine(NamedTuple):
    region: TextRegion
    paths: Sequence[Path]


def find_outlined_lines(paths: Sequence[Path], image_side_px: float) -> Iterator[OutlinedLine]:
    """Yield runs of adjacent paths, in painting order, that look like glyphs."""
    max_size = MAX_GLYPH_SIZE * image_side_px
    small = [
        path
        for path in paths
        if path.fill
        and path.fill.alpha == 255
        and (not path.stroke or path.stroke.paint == path.fill)
        and 0
        < min(path.box.width, path.box.height)
        <= max(path.box.width, path.box.height)
        < max_size
    ]
    is_glyph = _detect_glyphs(small)
    if not any(is_glyph):
        return
    extents = np.array([_compute_extents(path.points) for path in small])
    start = 0
    while start < len(small):
        if not any(is_glyph[start : start + MIN_MARKER_COUNT]):
            start += 1
            continue
        count, angle_index = _choose_line(
            small[start:], extents[start : start + MAX_LINE_PATH_COUNT]
        )
        members = slice(start, start + count)
        if sum(is_glyph[members]) >= MIN_GLYPH_FRACTION * count:
            region = _make_region(extents[members, angle_index], ANGLES_DEGREES[angle_index])
            yield OutlinedLine(region, small[members])
        start += count


def _detect_glyphs(paths: Sequence[Path]) -> list[bool]:
    """A glyph is concave or has a hole. A marker with such a shape is square and repeated."""
    sizes = [(round(path.box.width, 1), round(path.box.height, 1)) for path in paths]
    repeats = Counter(a for a, b in pairwise(sizes) if a == b)
    flags = []
    for path, size, following in zip(paths, sizes, [*paths[1:], None], strict=False):
        is_square = max(size) < MAX_MARKER_ASPECT_RATIO * min(size)
        if len(path.points) < MIN_GLYPH_POINT_COUNT or (
            is_square and repeats[size] >= MIN_MARKER_COUNT
        ):
            flags.append(False)
            continue
        contour = path.points.astype(np.float32)
        is_concave = cv2.contourArea(contour) < MAX_CONVEXITY * cv2.contourArea(
            cv2.convexHull(contour)
        )
        has_hole = (
            following is not None
            and following.object_index == path.object_index
            and (contains_box(path.box, following.box) or contains_box(following.box, path.box))
        )
        flags.append(is_concave or (has_hole and not is_square))
    return flags


def _get_basis(angle_degrees: float) -> Array:
    """Return the reading direction and the downward normal as rows."""
    cosine, sine = math.cos(math.radians(angle_degrees)), math.sin(math.radians(angle_degrees))
    return np.array([(cosine, -sine), (sine, cosine)])


BASES = np.array([*map(_get_basis, ANGLES_DEGREES)])


def _compute_extents(points: Array) -> Array:
    """Return start, top, end and bottom in the frame of each of `ANGLES_DEGREES`."""
    rotated = BASES @ points.T
    return np.concatenate([rotated.min(2), rotated.max(2)], axis=1)


def _choose_line(paths: Sequence[Path], extents: Array) -> tuple[int, int]:
    """Return the number of paths in the longest line from the first one, and its angle's index."""
    limit = next((i for i in range(len(extents)) if paths[i].fill != paths[0].fill), len(extents))
    options = []
    for index in range(len(ANGLES_DEGREES)):
        count, height = _follow_line(extents[:limit, index].tolist())
        is_plausible = index == 0 or count > 2 or (index == 1 and count == 2)
        options.append((is_plausible, count, -height * (ROTATION_PENALTY if index else 1), index))
    _, count, _, index = max(options)
    sizes = extents[:count, 0, 2:] - extents[:count, 0, :2]
    bounds = extents[:count, 0, 2:].max(0) - extents[:count, 0, :2].min(0)
    if (bounds <= sizes.max(0)).all():  # a single glyph, which is taller than it is wide
        return count, int(bounds[0] > MAX_MARKER_ASPECT_RATIO * bounds[1])
    return count, index


def _follow_line(boxes: list[list[float]]) -> tuple[int, float]:
    """Return how many of `boxes` form a line, and its height."""
    start, top, end, bottom = boxes[0]
    glyph_height = bottom - top
    for count, box in enumerate(boxes[1:], 1):
        height = max(glyph_height, box[3] - box[1])
        gap = max(box[0] - end, start - box[2])
        line_height = max(bottom, box[3]) - min(top, box[1])
        if gap > MAX_GAP * height or line_height > MAX_LINE_HEIGHT * height:
            return count, bottom - top
        start, top, end, bottom = (
            *map(min, (start, top), box[:2], strict=True),
            *map(max, (end, bottom), box[2:], strict=True),
        )
        glyph_height = height
    return len(boxes), bottom - top


def _make_region(boxes: Array, angle_degrees: float) -> TextRegion:
    heights = boxes[:, 3] - boxes[:, 1]
    baseline = float(np.median(boxes[heights > 0.7 * heights.max(), 3]))
    start, end = boxes[:, 0].min(), boxes[:, 2].max()
    em = float(baseline - boxes[:, 1].min()) / CAP_HEIGHT_EM
    center = np.array([(start + end) / 2, baseline - CENTER_HEIGHT_EM * em])
    x, y = (center @ _get_basis(angle_degrees)).tolist()
    return TextRegion(x, y, float(end - start), em, angle_degrees)
