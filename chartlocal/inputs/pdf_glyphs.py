"""Reads the visible glyphs of a PDF page."""

import contextlib
import ctypes
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pypdfium2.raw as pdfium_c

from chartlocal.datamodel.drawing import Glyph
from chartlocal.datamodel.marks import Color
from chartlocal.inputs.pdf_objects import Matrix, PageObject, get_address

UNKNOWN_CHARACTER = "\ufffd"
LINE_END_HYPHEN = 2
"""PDFium's code for a hyphen at the end of a line."""
SIZE_DIGITS = 1
"""Text objects whose bounds agree to this many decimals, in pixels, have equal sizes."""


def read_glyphs(page: Any, to_image: Matrix, text_objects: Sequence[PageObject]) -> list[Glyph]:
    """Return the glyphs of `text_objects`, which belong to `page`."""
    objects = {
        get_address(item.handle): item
        for item in text_objects
        if pdfium_c.FPDFTextObj_GetTextRenderMode(item.handle)
        != pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
    }
    if not objects:
        return []
    colors = {address: _read_color(item.handle) for address, item in objects.items()}
    glyphs: dict[int, list[Glyph]] = {}
    with contextlib.closing(page.get_textpage()) as text_page:
        for index in range(text_page.count_chars()):
            address = get_address(pdfium_c.FPDFText_GetTextObject(text_page.raw, index))
            if address in objects and not pdfium_c.FPDFText_IsGenerated(text_page.raw, index):
                glyph = _read_glyph(text_page, index, to_image, colors[address])
                glyphs.setdefault(address, []).append(glyph)
    visible = [
        glyph
        for address, members in glyphs.items()
        for glyph in members
        if objects[address].clip.contains_point(glyph.box.center_x, glyph.box.center_y)
    ]
    return [*visible, *_restore_overlapping_symbols(objects, glyphs)]


def _read_color(text_object: Any) -> Color:
    mode = pdfium_c.FPDFTextObj_GetTextRenderMode(text_object)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    if mode == pdfium_c.FPDF_TEXTRENDERMODE_STROKE:
        pdfium_c.FPDFPageObj_GetStrokeColor(text_object, red, green, blue, alpha)
    else:
        pdfium_c.FPDFPageObj_GetFillColor(text_object, red, green, blue, alpha)
    return red.value, green.value, blue.value


def _read_glyph(text_page: Any, index: int, to_image: Matrix, color: Color) -> Glyph:
    handle, raw = text_page.raw, pdfium_c.FS_MATRIX()
    pdfium_c.FPDFText_GetMatrix(handle, index, raw)
    matrix = Matrix(raw.a, raw.b, raw.c, raw.d).compose(to_image)
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium_c.FPDFText_GetCharOrigin(handle, index, x, y)
    font_size = pdfium_c.FPDFText_GetFontSize(handle, index)
    sign = math.copysign(1, font_size)
    angle = math.atan2(-sign * matrix.b, sign * matrix.a)
    origin = to_image.map_point(x.value, y.value)
    box = to_image.map_box(*text_page.get_charbox(index))
    size = abs(font_size) * matrix.scale
    is_slanted = round(math.degrees(angle)) % 90 != 0
    cell = box if is_slanted else to_image.map_box(*text_page.get_charbox(index, loose=True))
    center_offset = (cell.center_x - origin[0]) * math.cos(angle) - (
        cell.center_y - origin[1]
    ) * math.sin(angle)
    return Glyph(
        _read_character(handle, index),
        origin,
        max(0, 2 * center_offset),
        size,
        round(math.degrees(angle), 1) + 0.0,
        box,
        color,
    )


def _read_character(text_page: Any, index: int) -> str:
    code = pdfium_c.FPDFText_GetUnicode(text_page, index)
    if pdfium_c.FPDFText_HasUnicodeMapError(text_page, index) or code > 0x10FFFF:
        return UNKNOWN_CHARACTER
    if code == LINE_END_HYPHEN and pdfium_c.FPDFText_IsHyphen(text_page, index):
        return "-"
    character = "-" if code == 0xAD else chr(code)
    is_control = unicodedata.category(character)[0] == "C"
    return " " if character.isspace() else UNKNOWN_CHARACTER if is_control else character


def _restore_overlapping_symbols(
    objects: dict[int, PageObject], glyphs: dict[int, list[Glyph]]
) -> Iterator[Glyph]:
    """PDFium's text page omits a text object that overlaps an equal one, such as a marker."""
    symbols: dict[tuple[float, float], tuple[PageObject, Glyph]] = {}
    for address, item in objects.items():
        size = round(item.box.width, SIZE_DIGITS), round(item.box.height, SIZE_DIGITS)
        members = glyphs.get(address, [])
        if len(members) == 1 and not members[0].character.isalnum():
            symbols[size] = item, members[0]
        elif not members and size in symbols:
            model, glyph = symbols[size]
            dx, dy = item.box.left - model.box.left, item.box.top - model.box.top
            yield replace(glyph.translate(dx, dy), color=_read_color(item.handle))
