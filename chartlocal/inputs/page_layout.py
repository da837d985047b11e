"""Layout analysis on a rendered page, which treats vector, embedded and scanned figures alike."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from chartlocal.datamodel.geometry import Array, Box, union_boxes
from chartlocal.inputs.components import (
    apply_morphology,
    compute_foreground_mask,
    find_connected_components,
    merge_boxes,
)
from chartlocal.inputs.page_text import PageText

MAX_GLYPH_SIZE_PT = 22
MIN_FIGURE_SIZE_PT = 80, 50
MAX_DRAWING_GAP_PT = 16
MAX_LABEL_GAP_PT = 18
LABEL_SEARCH_MARGINS_PT = Box(130, 80, 120, 120)
FIGURE_MARGIN_PT = 5
MAX_TEXT_FRACTION = 0.16
"""Of a figure's area. A table has more."""
MAX_PANEL_GAP_PT = 45
MAX_IMAGE_AREA_FRACTION = 0.8
"""Of the page. A larger image is a scan or a background."""


class FigureRegion(NamedTuple):
    box: Box
    caption: str | None
    is_guess: bool = False
    """Whether it is a figure only if the detector finds a plot in it."""
    body_text: tuple[Box, ...] = ()
    """The page's paragraphs and captions, which are part of no panel."""

    def scale(self, factor: float) -> FigureRegion:
        body_text = tuple(box.scale(factor) for box in self.body_text)
        return self._replace(box=self.box.scale(factor), body_text=body_text)


class RenderedPage(NamedTuple):
    pixels: Array
    scale: float
    """Pixels per point."""
    text_mask: Array
    """Where the page's text layer has text."""
    get_text: Callable[[Box], str]
    image_boxes: list[Box]


def find_figures(page: RenderedPage) -> list[FigureRegion]:
    """Return the figures from top to bottom, in pixels."""
    scale, foreground = page.scale, compute_foreground_mask(page.pixels)
    drawings, glyph_mask, rules = _classify_components(foreground, scale, page.text_mask)
    text = PageText(glyph_mask, scale, page.get_text)
    images = [
        box
        for box in page.image_boxes
        if _is_figure_sized(box, scale) and box.area < MAX_IMAGE_AREA_FRACTION * foreground.size
    ]
    paragraphs = [
        box
        for box, content in text.blocks.items()
        if box in text.captions
        or (text.is_paragraph(box) and (content or not any(map(box.intersects, images))))
    ]
    plots = _group_drawings(drawings, paragraphs, page)
    labels = foreground & ~rules
    for box in paragraphs:
        labels[box.slices] = 0
    boxes = merge_boxes(
        _stop_at_captions(_extend_to_labels(plot, labels, rules, scale), plot, text.captions)
        for plot in plots
    )
    figures = _assign_captions(boxes, text, scale)
    guesses = dict(zip(images, text.assign_captions(images), strict=True))
    body_text = [box for box in paragraphs if box in text.captions or text.is_body_text(box)]
    for caption in (box for box in text.captions if box not in figures.values()):
        guesses |= dict.fromkeys(_find_areas_beside(caption, body_text, foreground, scale), caption)
    regions = (
        item._replace(body_text=tuple(body_text)) for item in _add_guesses(figures, guesses, text)
    )
    return sorted(regions, key=lambda item: (item.box.top, item.box.left))


def _group_drawings(drawings: list[Box], paragraphs: list[Box], page: RenderedPage) -> list[Box]:
    def should_merge(first: Box, second: Box) -> bool:
        is_near = first.expand(MAX_DRAWING_GAP_PT * page.scale).intersects(second)
        union = union_boxes([first, second])
        return first.intersects(second) or (is_near and not any(map(union.intersects, paragraphs)))

    return [
        box
        for box in merge_boxes(drawings, should_merge)
        if _is_figure_sized(box, page.scale)
        and page.text_mask[box.slices].mean() < MAX_TEXT_FRACTION
    ]


def _assign_captions(boxes: list[Box], text: PageText, scale: float) -> dict[Box, Box | None]:
    figures = dict(zip(boxes, text.assign_captions(boxes), strict=True))
    for box in sorted(boxes, key=lambda box: -box.bottom):
        # Vertically separated panels inherit the caption below the last of them.
        near = box.expand(0, MAX_PANEL_GAP_PT * scale)
        neighbours = (figures[other] for other in boxes if near.intersects(other))
        figures[box] = figures[box] or next(filter(None, neighbours), None)
    return figures


def _stop_at_captions(box: Box, plot: Box, captions: list[Box]) -> Box:
    """Cut off the parts of `box` that lie beyond a caption above or below `plot`."""
    for caption in captions:
        if caption.left < plot.right and plot.left < caption.right:
            if caption.bottom < plot.top:
                box = box._replace(top=max(box.top, caption.bottom))
            elif caption.top > plot.bottom:
                box = box._replace(bottom=min(box.bottom, caption.top))
    return box


def _add_guesses(
    figures: dict[Box, Box | None], guesses: dict[Box, Box | None], text: PageText
) -> list[FigureRegion]:
    """A guess with a caption absorbs the figures in it that have none."""
    regions = [FigureRegion(box, item and text.read_caption(item)) for box, item in figures.items()]
    for box, caption in guesses.items():
        overlapping = [region for region in regions if region.box.intersects(box)]
        if not overlapping or (caption and not any(region.caption for region in overlapping)):
            regions = [region for region in regions if region not in overlapping]
            union = union_boxes([box, *(region.box for region in overlapping)])
            regions.append(
                FigureRegion(union, caption and text.read_caption(caption), not overlapping)
            )
    return regions


def _is_figure_sized(box: Box, scale: float) -> bool:
    return box.width > MIN_FIGURE_SIZE_PT[0] * scale and box.height > MIN_FIGURE_SIZE_PT[1] * scale


def _find_areas_beside(
    caption: Box, body_text: list[Box], foreground: Array, scale: float
) -> Iterator[Box]:
    """Yield the content above and below `caption`, as for a forest plot that looks like a table."""
    height, width = foreground.shape
    column = [box for box in body_text if box.intersects(caption.expand(0, height))]
    top = max((box.bottom for box in column if box.bottom <= caption.top), default=0)
    bottom = min((box.top for box in column if box.top >= caption.bottom), default=height)
    for band in (Box(0, top, width, caption.top), Box(0, caption.bottom, width, bottom)):
        beside = [box for box in body_text if box.intersects(band) and box not in column]
        left = max((box.right for box in beside if box.right <= caption.left), default=0)
        right = min((box.left for box in beside if box.left >= caption.right), default=width)
        band = band._replace(left=left, right=right)
        if _is_figure_sized(band, scale):
            x, y, content_width, content_height = cv2.boundingRect(foreground[band.slices])
            area = Box(x, y, x + content_width, y + content_height).translate(band.left, band.top)
            if _is_figure_sized(area, scale):
                yield area


def _classify_components(
    foreground: Array, scale: float, text_mask: Array
) -> tuple[list[Box], Array, Array]:
    """Return the boxes of drawings, a mask of glyphs, and a mask of the rules of text tables."""
    labels, boxes = find_connected_components(foreground)
    is_large = np.zeros(len(boxes) + 1, bool)
    for number, box in enumerate(boxes, start=1):
        if max(box.width, box.height) > MAX_GLYPH_SIZE_PT * scale:
            # Glyphs may touch, but a word is neither tall nor solid.
            is_large[number] = box.height > 14 * scale or foreground[box.slices].mean() > 0.9
    if not is_large.any():
        return [], foreground, foreground
    glyph_mask = foreground & ~is_large[labels]
    words = text_mask | apply_morphology(glyph_mask, cv2.MORPH_CLOSE, 4 * scale, 1)
    straight = apply_morphology(foreground, cv2.MORPH_OPEN, 40 * scale, 1)
    straight |= apply_morphology(foreground, cv2.MORPH_OPEN, 1, 14 * scale)
    drawings, rules = [], np.zeros_like(foreground)
    for number in np.flatnonzero(is_large).tolist():
        box = boxes[number - 1]
        component = labels[box.slices] == number
        straight_fraction, text = straight[box.slices][component].mean(), words[box.slices].mean()
        if (
            component.mean() < 0.3
            and straight_fraction > 0.4
            and text > MAX_TEXT_FRACTION / (1 + (straight_fraction > 0.8))
        ):
            rules[box.slices] |= component
        else:
            drawings.append(box)
    return drawings, glyph_mask, rules


def _extend_to_labels(plot: Box, labels: Array, rules: Array, scale: float) -> Box:
    """Extend `plot` over the nearby foreground, up to the next rule."""
    rows, columns = plot.slices
    rule_columns, rule_rows = (
        [-1, *np.flatnonzero(coverage > 0.6).tolist(), len(coverage)]
        for coverage in (rules[rows].mean(0), rules[:, columns].mean(1))
    )
    margins = LABEL_SEARCH_MARGINS_PT.scale(scale)
    limits = Box(
        int(max(plot.left - margins.left, *(x + 1 for x in rule_columns if x < plot.left))),
        int(max(plot.top - margins.top, *(y + 1 for y in rule_rows if y < plot.top))),
        int(min(plot.right + margins.right, *(x for x in rule_columns if x >= plot.right))),
        int(min(plot.bottom + margins.bottom, *(y for y in rule_rows if y >= plot.bottom))),
    )
    near, inner = labels[limits.slices].copy(), plot.translate(-limits.left, -limits.top)
    near[inner.slices] = 1
    size = MAX_LABEL_GAP_PT * scale
    groups, _ = find_connected_components(apply_morphology(near, cv2.MORPH_DILATE, size, size))
    x, y, width, height = cv2.boundingRect(
        near & (groups == groups[int(inner.center_y), int(inner.center_x)])
    )
    box = (
        Box(x, y, x + width, y + height)
        .translate(limits.left, limits.top)
        .expand(FIGURE_MARGIN_PT * scale)
    )
    return box.clip(limits)
