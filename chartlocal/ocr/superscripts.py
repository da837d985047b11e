"""Superscripts, which the recognizer often returns as ordinary digits: 10³ as 103."""

import re
from statistics import median

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array, Box, union_boxes
from chartlocal.ocr.colors import compute_contrast
from chartlocal.ocr.recognizer import Recognition

TO_SUPERSCRIPT = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
POWER_CANDIDATE = re.compile(r"(?P<base>(?:.*[x×·*] ?|[-−–])?(?:1[0Oo]|2|e)).{0,5}")
"""A label that may end in an exponent, whatever the recognizer made of the exponent."""
MIN_GLYPH_AREA_PX = 10
MIN_BASE_HEIGHT = 0.55
"""As a fraction of the tallest glyph."""
MIN_RISE = 0.38
"""From the baseline to the bottom of a superscript, in capital heights. It exceeds a descender."""
MIN_RISE_AFTER_DIGITS = 0.22
MIN_DIGIT_HEIGHT = 0.45
"""In capital heights."""
MIN_MINUS_WIDTH = 0.5
"""In exponent heights."""
MIN_MINUS_CONTRAST = 0.18
"""Relative to the exponent."""
MIN_TOP_OVERHANG = 0.04
"""How far a superscript extends above the base glyphs, in capital heights."""


def find_superscripts(crop: Array, min_rise: float = MIN_RISE) -> list[Box]:
    """Return a box around each run of raised glyphs that follows a glyph on the baseline."""
    glyphs = _find_glyphs(crop)
    capital_height = max((glyph.height for glyph in glyphs), default=0)
    bases: list[Box] = []
    runs: list[tuple[Box, list[Box]]] = []
    for glyph in glyphs:
        if bases and glyph.bottom < median(b.bottom for b in bases) - min_rise * capital_height:
            runs[-1][1].append(glyph)
        elif glyph.height > MIN_BASE_HEIGHT * capital_height:
            bases.append(glyph)
            runs.append((glyph, []))
    return [
        box
        for base, run in runs
        if run
        and (box := union_boxes(run)).height > MIN_DIGIT_HEIGHT * capital_height
        and box.top < base.top - MIN_TOP_OVERHANG * capital_height
    ]


def ends_in_superscript(crop: Array, superscripts: list[Box]) -> bool:
    """Return whether no glyph of text height follows the last of `superscripts`."""
    last = superscripts[-1]
    return not any(
        glyph.left >= last.right and glyph.height > last.height for glyph in _find_glyphs(crop)
    )


def has_faint_minus(crop: Array, exponent: Box) -> bool:
    """Return whether a horizontal stroke, too faint to be a glyph, precedes `exponent`."""
    left = max(glyph.right for glyph in _find_glyphs(crop) if glyph.left < exponent.left)
    if exponent.left - left < max(5, MIN_MINUS_WIDTH * exponent.height):
        return False
    contrast = compute_crop_contrast(crop)
    gap = Box(left, exponent.top, exponent.left, exponent.bottom).expand(-2, -exponent.height / 4)
    row_contrasts = np.median(contrast[gap.slices], axis=1)
    return bool(row_contrasts.max() > MIN_MINUS_CONTRAST * contrast[exponent.slices].max())


def mark_superscripts(recognition: Recognition, superscripts: list[Box], crop_width: int) -> str:
    """Return the text with Unicode superscripts for the digits that lie in `superscripts`."""
    characters = list(recognition.text)
    for index, position in enumerate(recognition.positions):
        x = position * crop_width
        if any(
            box.left - box.height / 8 <= x <= box.right + box.height / 4 for box in superscripts
        ):
            characters[index] = characters[index].translate(TO_SUPERSCRIPT)
    return "".join(characters)


def crop_exponent(crop: Array, box: Box) -> Array:
    """Return the glyphs in `box` alone, centered on the background color."""
    margin = round(0.3 * box.height)
    background = np.median(crop.reshape(-1, 3), axis=0).tolist()
    glyphs = crop[box.expand(1, 2).slices]
    border = margin, margin, margin, margin
    return np.asarray(cv2.copyMakeBorder(glyphs, *border, cv2.BORDER_CONSTANT, value=background))


def _find_glyphs(crop: Array) -> list[Box]:
    """Return the boxes of the foreground components from left to right, but for intruding lines."""
    contrast = compute_crop_contrast(crop)
    _, mask = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)
    height, width = mask.shape
    return sorted(
        Box(x, y, x + w, y + h)
        for x, y, w, h, area in cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        if area >= MIN_GLYPH_AREA_PX
        and h < height
        and x > 0
        and not ((y == 0 or y + h == height) and h < height / 4)
        and not (x + w == width and (h < height / 4 or w < height / 8))
    )


def compute_crop_contrast(crop: Array) -> Array:
    """Return each pixel's largest channel difference from the median color, as uint8."""
    return compute_contrast(crop, np.median(crop[::2, ::2].reshape(-1, 3), axis=0))
