"""The text blocks of a rendered page: paragraphs and figure captions."""

from collections.abc import Callable, Sequence

import cv2

from chartlocal.datamodel.captions import CAPTION
from chartlocal.datamodel.geometry import Array, Box, find_true_runs
from chartlocal.inputs.components import apply_morphology, find_connected_components

MAX_WORD_GAP_PT = 8
MAX_LINE_GAP_PT = 9
MIN_BLOCK_WIDTH_PT = 22
MIN_PARAGRAPH_WIDTH_PT = 150
MAX_LINE_HEIGHT_PT = 14
MIN_LETTER_FRACTION = 0.6
MIN_PARAGRAPH_LETTER_COUNT = 45
MIN_SINGLE_LINE_LETTER_COUNT = 70
MIN_BODY_TEXT_LETTER_COUNT = 150
MAX_CAPTION_DISTANCE_PT = 90
MAX_HEADING_GAP_PT = 20
ABOVE_DISTANCE_FACTOR = 1.5
"""Captions are below their figures more often than above them."""


class PageText:
    def __init__(self, glyph_mask: Array, scale: float, get_text: Callable[[Box], str]) -> None:
        """`scale` is in pixels per point. `get_text` reads the text layer within a box."""
        self._glyph_mask, self._scale = glyph_mask, scale
        closed = apply_morphology(
            glyph_mask, cv2.MORPH_CLOSE, MAX_WORD_GAP_PT * scale, MAX_LINE_GAP_PT * scale
        )
        self.blocks = {
            box: get_text(box)
            for box in find_connected_components(closed)[1]
            if box.width > MIN_BLOCK_WIDTH_PT * scale
        }
        self.captions = [box for box, text in self.blocks.items() if CAPTION.match(text)]

    def is_paragraph(self, block: Box) -> bool:
        """Detect long lines of words. Without a text layer, at least three lines are required."""
        if block.width < MIN_PARAGRAPH_WIDTH_PT * self._scale:
            return False
        lines = [
            line
            for line in self._find_lines(block)
            if line.height < MAX_LINE_HEIGHT_PT * self._scale
        ]
        if self.blocks[block]:
            min_count = MIN_PARAGRAPH_LETTER_COUNT if lines[1:] else MIN_SINGLE_LINE_LETTER_COUNT
            return self._has_letters(block, min_count)
        return sum(bool(self._glyph_mask[line.slices].any(0).mean() > 0.4) for line in lines) > 2

    def is_body_text(self, block: Box) -> bool:
        return self._has_letters(block, MIN_BODY_TEXT_LETTER_COUNT)

    def assign_captions(self, figures: Sequence[Box]) -> list[Box | None]:
        """Return each figure's caption block. One page has its captions all on the same side."""
        nearest = [self._find_caption(figure, self.captions) for figure in figures]
        above = [
            self._find_caption(figure, [c for c in self.captions if c.center_y < figure.center_y])
            for figure in figures
        ]
        return above if len({*above} - {None}) > len({*nearest} - {None}) else nearest

    def read_caption(self, caption: Box) -> str:
        text = self.blocks[caption]
        if not CAPTION.fullmatch(text):
            return text
        # It is only a heading. The text follows at its right or below it.
        gap = MAX_HEADING_GAP_PT * self._scale
        right = caption._replace(left=caption.right, right=caption.right + gap)
        below = caption._replace(top=caption.bottom, bottom=caption.bottom + gap + caption.height)
        following = (
            content
            for area in (right, below)
            for box, content in self.blocks.items()
            if box.intersects(area)
        )
        return f"{text} {next(following, '')}".strip()

    def _find_caption(self, figure: Box, captions: Sequence[Box]) -> Box | None:
        def compute_distance(box: Box) -> float:
            gap_x = max(0, box.left - figure.right, figure.left - box.right)
            gap_above = ABOVE_DISTANCE_FACTOR * (figure.top - box.bottom)
            return gap_x + max(box.top - figure.bottom, gap_above, 0)

        max_distance = MAX_CAPTION_DISTANCE_PT * self._scale
        near = (box for box in captions if compute_distance(box) <= max_distance)
        return min(near, key=compute_distance, default=None)

    def _has_letters(self, block: Box, min_count: int) -> bool:
        text = self.blocks[block]
        return sum(map(str.isalpha, text)) > max(MIN_LETTER_FRACTION * len(text), min_count)

    def _find_lines(self, block: Box) -> list[Box]:
        runs = find_true_runs(self._glyph_mask[block.slices].mean(1) > 0.02)
        return [block._replace(top=block.top + top, bottom=block.top + end) for top, end in runs]
