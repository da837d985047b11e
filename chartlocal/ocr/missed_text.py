"""Short labels that the text detector misses, such as a lone 0. Lengths are in cap heights."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array, Box
from chartlocal.inputs.components import estimate_background_color
from chartlocal.ocr.colors import compute_contrast, project_onto_color_line
from chartlocal.ocr.word import Word

MAX_BOX_COUNT = 40
MIN_REFERENCE_SCORE = 0.9
MIN_STROKE_CONTRAST = 0.45
"""Relative to the contrast of the recognized text."""
MAX_BACKGROUND_CONTRAST = 25
MAX_COLOR_DISTANCE = 15
HEIGHT_RANGE = (0.55, 1.6)
WIDTH_RANGE = (0.22, 7)
MAX_GLYPH_WIDTH = 3
HALF_LETTER_GAP = 0.22
MAX_MISALIGNMENT = 0.6
MAX_SURROUNDING_AREA_RATIO = 1.35
"""The foreground within half a line above and below, with the label, relative to the label."""


def find_missed_text(image: Array, words: Sequence[Word]) -> list[Box]:
    """Return isolated components with the size and color of `words`, and aligned with one."""
    background = estimate_background_color(image)
    references = [
        word
        for word in words
        if word.score > MIN_REFERENCE_SCORE
        and word.angle_degrees == 0
        and abs(word.background - background).max() < MAX_BACKGROUND_CONTRAST
    ]
    if not references:
        return []
    cap_height = median(word.cap_height_px for word in references)
    text_color = np.median([word.color for word in references], axis=0)
    contrast = compute_contrast(image, background)
    strokes = contrast > MIN_STROKE_CONTRAST * abs(text_color - background).max()
    for word in words:
        strokes[word.box.expand(1 + 0.15 * cap_height).slices] = False

    def is_label(box: Box) -> bool:
        pixels = image[box.slices][strokes[box.slices]]
        if not len(pixels) or not any(_is_aligned(box, w.box, cap_height) for w in references):
            return False
        color_distance = project_onto_color_line(pixels.mean(0), background, text_color)[1]
        area, surrounding_area = (
            (contrast[region.slices] > MAX_BACKGROUND_CONTRAST).sum()
            for region in (box, box.expand(0, cap_height / 2))
        )
        is_isolated = surrounding_area < MAX_SURROUNDING_AREA_RATIO * area
        return bool(color_distance < MAX_COLOR_DISTANCE and is_isolated)

    boxes = filter(is_label, _find_glyph_groups(strokes, cap_height))
    return [box.expand(0.3 * cap_height) for box in boxes][:MAX_BOX_COUNT]


def _find_glyph_groups(strokes: Array, cap_height: float) -> list[Box]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.astype(np.uint8))
    widths, heights = stats[:, 2] / cap_height, stats[:, 3] / cap_height
    is_letter = (heights > 0.5) & (heights < HEIGHT_RANGE[1]) & (widths < MAX_GLYPH_WIDTH)
    is_punctuation = (heights <= 0.5) & (widths < 1)
    radius = round(HALF_LETTER_GAP * cap_height)
    glyph_mask = (is_letter | is_punctuation)[np.asarray(labels, np.intp)].astype(np.uint8)
    joined = cv2.dilate(glyph_mask, np.ones((1, 2 * radius + 1), np.uint8))
    return [
        Box(x + radius, y, x + width - radius, y + height)
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist()
        if HEIGHT_RANGE[0] < height / cap_height < HEIGHT_RANGE[1]
        and WIDTH_RANGE[0] < (width - 2 * radius) / cap_height < WIDTH_RANGE[1]
    ]


def _is_aligned(box: Box, other: Box, cap_height: float) -> bool:
    """Return whether the boxes are in one column or in one row."""
    column_offsets = box.left - other.left, box.right - other.right, box.center_x - other.center_x
    offset = min(*map(abs, column_offsets), 2 * abs(box.center_y - other.center_y))
    return offset < MAX_MISALIGNMENT * cap_height
