"""Box plots: the median, the quartiles, and through `attach_whiskers` the whisker ends."""

from collections import defaultdict
from dataclasses import replace

from chartlocal.datamodel.geometry import Box, union_boxes
from chartlocal.datamodel.marks import CenterLine, Rectangle, Style
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.grouping import (
    Column,
    find_columns,
    group_columns,
    merge_category_styles,
)
from chartlocal.measure.series.plot import Plot

MISSING_MEDIAN_SCORE = 0.3
"""For a box without a median line, whose centre is used."""


def extract_boxes(plot: Plot) -> list[DraftSeries]:
    rectangles = plot.marks.rectangles
    boxes = [rectangle for rectangle in rectangles if rectangle.role == "box"]
    if not boxes or 2 * len(boxes) < len(rectangles):
        return []
    columns = [*map(_merge_halves, find_columns([*boxes, *_find_flat_boxes(plot, boxes)]))]
    points: dict[Style, list[DraftPoint]] = defaultdict(list)
    for group in merge_category_styles(plot, group_columns(plot, columns)):
        for column in group.columns:
            point = _measure_box(plot, column.rectangles[0])
            point.row_position = group.center
            points[column.rectangles[0].style].append(point)
    marks = [*rectangles, *plot.marks.center_lines]
    return [DraftSeries("box", style, members, [*marks]) for style, members in points.items()]


def _find_flat_boxes(plot: Plot, boxes: list[Rectangle]) -> list[Rectangle]:
    """Return a box of height 0 for each median line that has no box."""
    return [
        Rectangle(Box(*line.start, *line.end), "box", style=boxes[0].style, score=line.score)
        for line in plot.marks.center_lines
        if line.end[0] > line.start[0]
        and not any(box.box.left < _get_center(line)[0] < box.box.right for box in boxes)
    ]


def _merge_halves(column: Column) -> Column:
    """Join the rectangles on either side of a median."""
    largest = max(column.rectangles, key=lambda rectangle: rectangle.box.area)
    return Column([replace(largest, box=union_boxes(mark.box for mark in column.rectangles))])


def _get_center(line: CenterLine) -> tuple[float, float]:
    return (line.start[0] + line.end[0]) / 2, (line.start[1] + line.end[1]) / 2


def _measure_box(plot: Plot, rectangle: Rectangle) -> DraftPoint:
    box = rectangle.box
    reach = box.expand(0, 2 * plot.tolerance_px)
    medians = [line for line in plot.marks.center_lines if reach.contains_point(*_get_center(line))]
    point = DraftPoint.from_mark(rectangle, box.center_x, box.center_y)
    if medians:
        median = max(medians, key=lambda line: line.score)
        point.end = min(max(_get_center(median)[1], box.top), box.bottom)
        point.score = min(point.score, median.score)
    else:
        point.score = MISSING_MEDIAN_SCORE
    point.intervals = {"q1": box.bottom, "q3": box.top}
    point.half_width_px = box.width / 2
    return point
