"""Walks the objects of a PDF page, with their transforms and clipping bounds."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium_c

from chartlocal.datamodel.drawing import compute_bounds
from chartlocal.datamodel.geometry import Array, Box
from chartlocal.datamodel.marks import Position

MAX_FORM_DEPTH = 32


class Matrix(NamedTuple):
    """An affine transform, as in PDF: x' = a x + c y + e and y' = b x + d y + f."""

    a: float
    b: float
    c: float
    d: float
    e: float = 0
    f: float = 0

    @property
    def scale(self) -> float:
        return math.sqrt(abs(self.a * self.d - self.b * self.c))

    def compose(self, outer: Matrix) -> Matrix:
        """Return the transform that applies `self` and then `outer`."""
        linear = Matrix(*outer[:4])
        return Matrix(
            *linear.map_point(self.a, self.b),
            *linear.map_point(self.c, self.d),
            *outer.map_point(self.e, self.f),
        )

    def map_point(self, x: float, y: float) -> Position:
        return self.a * x + self.c * y + self.e, self.b * x + self.d * y + self.f

    def map_points(self, points: Array) -> Array:
        return np.asarray(points @ ((self.a, self.b), (self.c, self.d)) + (self.e, self.f))

    def map_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        corners = [self.map_point(x, y) for x in (left, right) for y in (top, bottom)]
        xs, ys = zip(*corners, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))


class PageObject(NamedTuple):
    handle: Any
    type: int
    parent_to_image: Matrix
    """Maps the coordinates of the page or form XObject that contains the object."""
    box: Box
    clip: Box


def compute_page_transform(page: Any, box: Box, scale: float) -> Matrix:
    """Return the transform from page space to the rendering of `box` at `scale`."""
    left, bottom, right, top = page.get_bbox()
    to_shown = {
        0: Matrix(1, 0, 0, -1, -left, top),
        90: Matrix(0, 1, 1, 0, -bottom, -left),
        180: Matrix(-1, 0, 0, 1, right, -bottom),
        270: Matrix(0, -1, -1, 0, top, right),
    }[page.get_rotation()]
    pixel_box = box.scale(scale).round_outward()
    return to_shown.compose(Matrix(scale, 0, 0, scale, -pixel_box.left, -pixel_box.top))


def get_address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def get_object_matrix(handle: Any) -> Matrix:
    raw = pdfium_c.FS_MATRIX()
    pdfium_c.FPDFPageObj_GetMatrix(handle, raw)
    return Matrix(raw.a, raw.b, raw.c, raw.d, raw.e, raw.f)


def walk_objects(page: Any, to_image: Matrix, bounds: Box) -> Iterator[PageObject]:
    """Yield the objects that may be visible within `bounds` in painting order, except forms."""
    count = pdfium_c.FPDFPage_CountObjects(page)
    handles = (pdfium_c.FPDFPage_GetObject(page, index) for index in range(count))
    yield from _walk_container(handles, to_image, bounds, 0)


def _walk_container(
    handles: Iterator[Any], to_image: Matrix, bounds: Box, depth: int
) -> Iterator[PageObject]:
    clip_cache: dict[int, Box] = {}
    edges = [ctypes.c_float() for _ in range(4)]
    for handle in handles:
        if not pdfium_c.FPDFPageObj_GetBounds(handle, *edges):
            continue
        box = to_image.map_box(*(edge.value for edge in edges))
        if not _is_visible(box, bounds):
            continue
        clip = _read_clip(handle, to_image, bounds, clip_cache)
        if not _is_visible(box, clip):
            continue
        object_type = pdfium_c.FPDFPageObj_GetType(handle)
        if object_type != pdfium_c.FPDF_PAGEOBJ_FORM:
            yield PageObject(handle, object_type, to_image, box, clip)
        elif depth < MAX_FORM_DEPTH:
            count = pdfium_c.FPDFFormObj_CountObjects(handle)
            children = (pdfium_c.FPDFFormObj_GetObject(handle, index) for index in range(count))
            matrix = get_object_matrix(handle).compose(to_image)
            yield from _walk_container(children, matrix, clip, depth + 1)


def _is_visible(box: Box, window: Box) -> bool:
    common = box.clip(window)
    return common.width >= 0 and common.height >= 0


def _read_clip(handle: Any, to_image: Matrix, clip: Box, cache: dict[int, Box]) -> Box:
    """Intersect `clip` with the object's clipping paths. `cache` is keyed by segment address."""
    clip_path = pdfium_c.FPDFPageObj_GetClipPath(handle)
    for index in range(pdfium_c.FPDFClipPath_CountPaths(clip_path)):
        key = get_address(pdfium_c.FPDFClipPath_GetPathSegment(clip_path, index, 0))
        if not key:
            continue
        if key not in cache:
            x, y = ctypes.c_float(), ctypes.c_float()
            points = []
            for position in range(pdfium_c.FPDFClipPath_CountPathSegments(clip_path, index)):
                segment = pdfium_c.FPDFClipPath_GetPathSegment(clip_path, index, position)
                pdfium_c.FPDFPathSegment_GetPoint(segment, x, y)
                points.append((x.value, y.value))
            cache[key] = compute_bounds(to_image.map_points(np.array(points)))
        clip = cache[key].clip(clip)
    return clip
