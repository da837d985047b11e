"""Converts a figure's annotation to ChartElements, to test measuring on exact geometry.

Training does not import this module, which needs chartlocal. Styles carry ids but no colours.
"""

import itertools
import math
import re

import numpy as np

from chartlocal.datamodel import layout, marks
from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box, union_boxes
from training.outputs import CLASS_NAMES
from training.synthesis.annotation import Annotation, Point, Region, TextLine
from training.synthesis.canvas import Canvas

RECTANGLE_ROLES = {"bar_fill": "bar", "box_fill": "box", "heat_map": "cell"}
REGION_ROLES = {"area_fill": "area", "band": "band"}
SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def convert_annotation(canvas: Canvas) -> ChartElements:
    """Return everything drawn on `canvas`, in canvas pixels."""
    annotation = canvas.annotation
    texts = _convert_texts(annotation.text_lines)
    color_bars = [
        Box(*region.polygon[::2].ravel().tolist())
        for region in annotation.regions
        if region.kind == "color_bar"
    ]
    plot_areas = [
        layout.PlotArea(Box(*map(float, box)), kind="inset" if is_inset else "cartesian")
        for box, is_inset in annotation.plot_areas
    ]
    labels = {text.anchor: text for text in texts if text.role == "legend_label"}
    keypoints = [(kind, _to_position(point), i) for kind, point, i in annotation.keypoints]
    return ChartElements(
        image_size=(canvas.width, canvas.height),
        plot_areas=(*plot_areas, *(layout.PlotArea(box, kind="color_bar") for box in color_bars)),
        ticks=tuple(
            layout.Tick(kind[0], *point, is_drawn=True)
            for kind, point, _ in keypoints
            if kind in ("x_tick", "y_tick")
        ),
        texts=texts,
        legend_keys=tuple(
            layout.LegendKey(*point, labels.get(point), style=marks.Style(style_id))
            for kind, point, style_id in keypoints
            if kind == "legend_key"
        ),
        axis_breaks=tuple(point for kind, point, _ in keypoints if kind == "axis_break"),
        color_bar=_read_color_bar(canvas, color_bars[0]) if color_bars else None,
        **_convert_marks(annotation),
    )


def _to_position(point: Point) -> marks.Position:
    return float(point[0]), float(point[1])


def _convert_marks(annotation: Annotation) -> dict[str, tuple]:
    centers = [keypoint.point for keypoint in annotation.keypoints if keypoint.kind == "pie_center"]
    return {
        "markers": tuple(
            marks.Marker(*_to_position(point), size, role, style=marks.Style(style_id))
            for point, size, role, style_id in annotation.markers
        ),
        "polylines": tuple(
            marks.Polyline(line.points, line.kind, style=marks.Style(line.style_id))
            for line in annotation.lines
            if line.kind in CLASS_NAMES["line_class"]
        ),
        "regions": tuple(
            _convert_region(region) for region in annotation.regions if region.kind in REGION_ROLES
        ),
        "rectangles": tuple(
            marks.Rectangle(
                Box(*map(float, box)), RECTANGLE_ROLES[kind], horizontal, style=marks.Style(i)
            )
            for kind, box, horizontal, i in annotation.rectangles
        ),
        "center_lines": tuple(
            marks.CenterLine(*map(_to_position, edge.ends), style=marks.Style(edge.style_id))
            for edge in annotation.edges
            if edge.kind == "box_median"
        ),
        "whiskers": tuple(
            marks.Whisker(_to_position(anchor), _to_position(end))
            for end, anchor in annotation.whiskers
        ),
        "wedges": tuple(
            _convert_wedge(region, centers) for region in annotation.regions if region.kind == "pie"
        ),
    }


def _convert_region(region: Region) -> marks.Region:
    edge, base = np.split(region.polygon, 2)
    role, style = REGION_ROLES[region.kind], marks.Style(region.style_id)
    return marks.Region(edge[:, 0], edge[:, 1], base[::-1, 1], role, style=style)


def _convert_wedge(region: Region, centers: list[Point]) -> marks.Wedge:
    arc, _ = np.split(region.polygon, 2)
    center = min(centers, key=lambda point: np.ptp(np.hypot(*(arc - point).T)))
    x, y = (arc - center).T
    start, end = np.sort(np.degrees(np.unwrap(np.arctan2(x, -y)))[[0, -1]])
    angles = (start % 360, start % 360 + end - start)
    radius, style = math.hypot(x[0], y[0]), marks.Style(region.style_id)
    return marks.Wedge(_to_position(center), radius, *angles, style=style)


def _read_color_bar(canvas: Canvas, box: Box) -> marks.ColorBar:
    rows = np.arange(box.top + 2, box.bottom - 2)
    positions = np.column_stack([np.full_like(rows, box.center_x), rows])
    columns, rows = (positions * canvas.oversampling).astype(int).T
    return marks.ColorBar(positions, canvas.pixels[rows, columns, :3])


def _convert_texts(lines: list[TextLine]) -> tuple[layout.Text, ...]:
    texts = []
    blocks = itertools.groupby(lines, lambda line: (line.role, _to_position(line.anchor)))
    for (role, anchor), group in blocks:
        first, *_ = block = list(group)
        markup = " ".join(line.text for line in block)
        text = re.sub(r"\^(.*?)\^", lambda match: match[1].translate(SUPERSCRIPTS), markup)
        texts.append(
            layout.Text(
                text=text.replace("_", ""),
                box=union_boxes(map(_get_line_box, block)),
                role=role,
                angle_degrees=round(
                    math.degrees(math.atan2(-first.direction[1], first.direction[0]))
                ),
                font_size_px=first.height,
                anchor=anchor,
                style=marks.Style(first.style_id) if first.style_id else None,
            )
        )
    return tuple(texts)


def _get_line_box(line: TextLine) -> Box:
    half_size = (line.length * abs(line.direction) + line.height * abs(line.direction[::-1])) / 2
    return Box(*(line.center - half_size).tolist(), *(line.center + half_size).tolist())
