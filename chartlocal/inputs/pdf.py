"""The PDF backend. A box is in points from the top left of the upright page."""

import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from PIL.Image import Image

from chartlocal.datamodel.drawing import Drawing
from chartlocal.datamodel.figure import MAX_WORKING_SIDE_PX
from chartlocal.datamodel.geometry import Box
from chartlocal.inputs.page_layout import FigureRegion, RenderedPage, find_figures
from chartlocal.inputs.pdf_document import open_document, open_page
from chartlocal.inputs.pdf_drawing import read_drawing

LAYOUT_SCALE = 1.6
MAX_LAYOUT_SIDE_PX = 2600
RENDER_SCALE = 300 / 72
FIGURE_SIDE_RANGE_PX = 900, 1800
"""Of a rendered figure's longer side."""
MIN_IMAGE_COVERAGE = 0.8
"""A region that one embedded image covers to this fraction is rendered at its resolution."""


def is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def count_pages(path: Path) -> int:
    with open_document(path) as document:
        return len(document)


def get_page_size(path: Path, page_number: int) -> tuple[float, float]:
    with open_page(path, page_number) as page:
        return page.get_width(), page.get_height()


def find_page_figures(path: Path, page_number: int) -> list[FigureRegion]:
    with open_page(path, page_number) as page:
        if all(item.type == pdfium.raw.FPDF_PAGEOBJ_TEXT for item in page.get_objects(max_depth=1)):
            return []
        scale = min(LAYOUT_SCALE, MAX_LAYOUT_SIDE_PX / max(page.get_size()))
        with (
            contextlib.closing(page.render(scale, draw_annots=False)) as bitmap,
            contextlib.closing(page.get_textpage()) as text_page,
        ):
            pixels, converter = np.array(bitmap.to_pil().convert("RGB")), bitmap.get_posconv(page)
            text_mask = np.zeros(pixels.shape[:2], np.uint8)
            for left, bottom, right, top in map(text_page.get_rect, range(text_page.count_rects())):
                corners = converter.to_bitmap(left, top), converter.to_bitmap(right, bottom)
                text_mask[_make_box(*corners).slices] = 1

            def get_text(box: Box) -> str:
                left, top, right, bottom = map(int, box.expand(1))
                bounds = _make_box(converter.to_page(left, top), converter.to_page(right, bottom))
                return " ".join(text_page.get_text_bounded(*bounds).replace("\x02", "").split())

            images = [box.scale(scale) for box in _find_embedded_images(page)]
            figures = find_figures(RenderedPage(pixels, scale, text_mask, get_text, images))
        return [figure.scale(1 / scale) for figure in figures]


def choose_scale(path: Path, page_number: int, box: Box) -> tuple[float, bool]:
    """Return the pixels per point for rendering `box`, and whether an embedded image covers it."""
    side = max(box.width, box.height)
    with open_page(path, page_number) as page:
        for image_box, resolution in _find_embedded_images(page).items():
            if image_box.compute_intersection_area(box) > MIN_IMAGE_COVERAGE * box.area:
                multiple = math.ceil(FIGURE_SIDE_RANGE_PX[0] / (resolution * side))
                return min(multiple * resolution, MAX_WORKING_SIDE_PX / side), True
    return float(np.clip(RENDER_SCALE * side, *FIGURE_SIDE_RANGE_PX)) / side, False


def render_region(path: Path, page_number: int, box: Box, scale: float) -> Image:
    """Render `box` at `scale` pixels per point. Its edges are moved outward to whole pixels."""
    pixel_box = box.scale(scale).round_outward()
    size = int(pixel_box.width), int(pixel_box.height)
    with open_page(path, page_number) as page:
        bitmap = pdfium.PdfBitmap.new_native(*size, pdfium.raw.FPDFBitmap_BGR)
        with contextlib.closing(bitmap):
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
            matrix = pdfium.raw.FS_MATRIX(scale, 0, 0, scale, -pixel_box.left, -pixel_box.top)
            clip = pdfium.raw.FS_RECTF(0, 0, *size)
            pdfium.raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, 0)
            image: Image = bitmap.to_pil().convert("RGB")
            return image


def read_region_drawing(path: Path, page_number: int, box: Box, scale: float) -> Drawing | None:
    """Return the paths and glyphs of `box`, in the coordinates of `render_region`'s image."""
    with open_page(path, page_number) as page:
        return read_drawing(page, box, scale)


def _find_embedded_images(page: Any) -> dict[Box, float]:
    """Return each image's box and its resolution in pixels per point."""
    precision = 100  # the position converter returns integers
    size = (round(precision * side) for side in page.get_size())
    converter = pdfium.PdfPosConv(page, (0, 0, *size, 0))
    images = {}
    for item in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, container = item.get_bounds(), item.container
        while container is not None:
            bounds, container = container.get_matrix().on_rect(*bounds), container.container
        corners = converter.to_bitmap(*bounds[:2]), converter.to_bitmap(*bounds[2:])
        box = _make_box(*corners).scale(1 / precision)
        if box.area > 0 and (pixel_count := math.prod(item.get_px_size())):
            images[box] = math.sqrt(pixel_count / box.area)
    return images


def _make_box(first: tuple[float, float], second: tuple[float, float]) -> Box:
    return Box(*map(min, first, second, strict=True), *map(max, first, second, strict=True))
