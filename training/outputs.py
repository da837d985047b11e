"""The network's outputs, in channel order. docs/detector.md defines each of them."""

from typing import NamedTuple

STRIDE = 2
KEYPOINT_MAPS = (
    *("marker", "bar_end_vertical", "bar_end_horizontal", "whisker_end", "box_median", "box_edge"),
    *("x_tick", "y_tick", "legend_key", "line_vertex", "pie_center", "axis_break"),
)
SOFT_MAPS = ("line", "area_edge", "wedge_edge", "text")
"""Maps with antialiased targets."""
BINARY_MAPS = (
    *("plot_area", "bar_fill", "box_fill", "area_fill"),
    *("band", "pie", "heat_map", "color_bar"),
)
"""Maps whose targets are packed into the bits of one byte."""
MAPS = KEYPOINT_MAPS + SOFT_MAPS + BINARY_MAPS

EMBEDDING_SIZE = 16
SAME_SERIES_SIMILARITY = 0.6
CLASS_NAMES = {
    "marker_class": ("data", "overlay", "outlier", "censor"),
    "line_class": ("data", "connector", "fit", "reference"),
    "rectangle_class": ("vertical", "horizontal"),
    "plot_class": ("main", "inset"),
    "text_role": (
        *("x_tick_label", "y_tick_label", "group_label", "legend_label", "series_label"),
        *("x_axis_title", "y_axis_title", "data_label", "title", "multiplier", "panel_letter"),
        *("legend_title", "other"),
    ),
}


class Attribute(NamedTuple):
    name: str
    encoding: str
    """"class" (logits), "length" (asinh of a length in cells), "direction" or "embedding"."""
    channel_count: int
    loss_weight: float


class SampleGroup(NamedTuple):
    """Attributes that are supervised at the same `sample_count` cells of each figure."""

    sample_count: int
    attributes: tuple[Attribute, ...]


def _make_class_attribute(name: str, loss_weight: float) -> Attribute:
    return Attribute(name, "class", len(CLASS_NAMES[name]), loss_weight)


SAMPLE_GROUPS = {
    "marker": SampleGroup(
        96, (_make_class_attribute("marker_class", 0.7), Attribute("marker_size", "length", 1, 0.7))
    ),
    "line": SampleGroup(
        96,
        (
            _make_class_attribute("line_class", 0.7),
            Attribute("line_direction", "direction", 2, 0.5),
        ),
    ),
    "rectangle": SampleGroup(
        320,
        (
            _make_class_attribute("rectangle_class", 0.3),
            Attribute("rectangle_distances", "length", 4, 3),
        ),
    ),
    "plot": SampleGroup(
        128,
        (_make_class_attribute("plot_class", 0.5), Attribute("plot_distances", "length", 4, 1.5)),
    ),
    "whisker": SampleGroup(96, (Attribute("whisker_offset", "length", 2, 1.5),)),
    "text": SampleGroup(
        384,
        (
            _make_class_attribute("text_role", 2),
            Attribute("text_height", "length", 1, 1.5),
            Attribute("text_direction", "direction", 2, 1.5),
            Attribute("text_offset", "length", 2, 1.2),
        ),
    ),
    "embedding": SampleGroup(384, (Attribute("embedding", "embedding", EMBEDDING_SIZE, 3),)),
}
ATTRIBUTES = tuple(attribute for group in SAMPLE_GROUPS.values() for attribute in group.attributes)
SAMPLE_WIDTH = 9
"""A sample is (column, row, is_valid), then its group's targets; a class or style id takes one."""
