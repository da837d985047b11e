"""The geometry of a synthetic figure, in canvas pixels with the origin at the top left.

A `style_id` identifies a series; 0 means none. Ids in one block of STYLE_GROUP_SIZE belong to one
panel, and only those are compared in training.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

STYLE_GROUP_SIZE = 64

type Point = np.ndarray | tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_points(cls, points: np.ndarray) -> "Box":
        return cls(*points.min(0), *points.max(0))

    @classmethod
    def from_center(cls, center: Point, width: float, height: float) -> "Box":
        x, y = center
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def center(self) -> np.ndarray:
        return np.array([self.left + self.right, self.top + self.bottom]) / 2

    @property
    def corners(self) -> np.ndarray:
        left, top, right, bottom = self
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)

    def shrink(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        return Box(self.left + left, self.top + top, self.right - right, self.bottom - bottom)


class Keypoint(NamedTuple):
    kind: str
    point: Point
    style_id: int = 0


class Marker(NamedTuple):
    point: Point
    size: float
    marker_class: str
    style_id: int


class Line(NamedTuple):
    kind: str
    """A line class, "area_edge" or "wedge_edge"."""
    points: np.ndarray
    style_id: int = 0
    width: float = 1


class Edge(NamedTuple):
    """A bar's value end, a quartile, a median or a mean line."""

    kind: str
    ends: np.ndarray
    style_id: int = 0


class Rectangle(NamedTuple):
    kind: str
    """"bar_fill", "box_fill" or "heat_map"."""
    box: Box
    horizontal: bool = False
    style_id: int = 0


class Region(NamedTuple):
    kind: str
    polygon: np.ndarray
    style_id: int = 0


class Whisker(NamedTuple):
    end: Point
    anchor: Point


class TextLine(NamedTuple):
    text: str
    center: np.ndarray
    length: float
    height: float
    direction: np.ndarray
    role: str
    anchor: Point
    style_id: int


class PlotArea(NamedTuple):
    box: Box
    is_inset: bool = False


@dataclass
class Annotation:
    """Each list is in drawing order."""

    keypoints: list[Keypoint] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    rectangles: list[Rectangle] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    whiskers: list[Whisker] = field(default_factory=list)
    text_lines: list[TextLine] = field(default_factory=list)
    plot_areas: list[PlotArea] = field(default_factory=list)
