"""Finds the shapes that belong to text: label boxes, leader lines and significance brackets."""

import re
from collections import defaultdict
from collections.abc import Sequence

from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.layout import Text
from chartlocal.detection.vector.scales import is_number
from chartlocal.detection.vector.shapes import Shape, contains_box

MAX_PADDING_EM = 0.7
MIN_LABEL_BOX_FRACTION = 0.8
"""Of the shapes of one appearance. If fewer enclose a text, they are bars with data labels."""
MAX_LEADER_GAP_EM = 0.6
MAX_LEADER_LENGTH_EM = 8
MAX_BRACKET_GAP_EM = 1
MAX_BRACKET_HEIGHT_EM = 12
SIGNIFICANCE = re.compile(r"[*∗⁎#†‡§ ]+|n\.?s\.?|N\.?S\.?|[Pp] ?[<=>≤].*")


def find_annotation_shapes(
    texts: Sequence[Text], shapes: Sequence[Shape], legend_keys: Sequence[Shape], em_px: float
) -> list[Shape]:
    boxes = _find_label_boxes(texts, shapes, legend_keys)
    targets = [shape.box for shape in boxes] + [t.box for t in texts if not is_number(t)]
    marks = [text.box for text in texts if SIGNIFICANCE.fullmatch(text.text)]
    strokes = [shape for shape in shapes if shape.is_open]
    leaders = [shape for shape in strokes if _is_leader(shape, targets, em_px)]
    arrowheads = [
        shape
        for leader in leaders
        for shape in shapes
        if abs(shape.object_index - leader.object_index) <= 1
        and shape.size_px < em_px
        and shape.box.expand(em_px / 4).intersects(leader.box)
    ]
    brackets = [shape for shape in strokes if _is_bracket(shape, marks, em_px)]
    return [*boxes, *leaders, *arrowheads, *brackets]


def _find_label_boxes(
    texts: Sequence[Text], shapes: Sequence[Shape], legend_keys: Sequence[Shape]
) -> list[Shape]:
    groups = defaultdict(list)
    for shape in shapes:
        if not shape.is_open:
            groups[shape.kind, shape.fill, shape.stroke].append(shape)
    for key in legend_keys:
        groups.pop((key.kind, key.fill, key.stroke), None)
    reaches = {text.box: text.box.expand(MAX_PADDING_EM * text.height_px) for text in texts}
    boxes = []
    for group in groups.values():
        if len(group) * MIN_LABEL_BOX_FRACTION <= len(texts):
            enclosing = [s for s in group if any(_encloses(s, *pair) for pair in reaches.items())]
            boxes += enclosing if len(enclosing) >= MIN_LABEL_BOX_FRACTION * len(group) else []
    return boxes


def _encloses(shape: Shape, text_box: Box, reach: Box) -> bool:
    return contains_box(reach, shape.box) and (
        shape.box.compute_intersection_area(text_box) > MIN_LABEL_BOX_FRACTION * text_box.area
    )


def _is_leader(shape: Shape, targets: Sequence[Box], em_px: float) -> bool:
    """A leader is a short slanted line that starts at a text."""
    if (
        len(shape.points if shape.nodes is None else shape.nodes) > 3
        or shape.is_rectilinear
        or shape.size_px > MAX_LEADER_LENGTH_EM * em_px
    ):
        return False
    ends = shape.points[[0, -1]].tolist()
    gap = min((box.compute_distance(*end) for box in targets for end in ends), default=em_px)
    return gap < MAX_LEADER_GAP_EM * em_px


def _is_bracket(shape: Shape, marks: Sequence[Box], em_px: float) -> bool:
    box = shape.box
    return any(
        abs(mark.center_x - box.center_x) < em_px
        and -em_px < box.top - mark.bottom < MAX_BRACKET_GAP_EM * em_px
        and box.width > 1.5 * em_px
        and box.height < MAX_BRACKET_HEIGHT_EM * em_px
        and shape.is_rectilinear
        for mark in marks
    )
