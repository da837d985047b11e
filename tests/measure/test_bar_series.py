"""Bars, histograms, waterfalls and boxes, on exact geometry."""

import numpy as np
import pytest

from chartlocal.datamodel.marks import Style

from chart_elements import ChartBuilder, get_columns, get_fields

FRUIT = ("Apple", "Pear", "Plum", "Lime")
NORTH, SOUTH = [12, 47, 30, 21], [35, 18, 41, 9]
both_directions = pytest.mark.parametrize("is_horizontal", [False, True])


def make_grouped_chart(styles=(0, 1), south=SOUTH, **options):
    chart = ChartBuilder(FRUIT, **options)
    chart.add_bars(NORTH, styles[0], -0.2, 0.4)
    chart.add_bars(south, styles[1], 0.2, 0.4)
    chart.add_legend("North", "South")
    return chart


@both_directions
def test_grouped_bars_give_one_column_per_legend_entry(is_horizontal):
    measurement = make_grouped_chart(is_horizontal=is_horizontal).measure()
    assert get_columns(measurement) == {"North": NORTH, "South": SOUTH}
    assert measurement.data.table.rows == FRUIT
    assert measurement.review_reasons == ()


def test_position_in_group_separates_bars_of_one_style():
    assert get_columns(make_grouped_chart(styles=(0, 0)).measure()) == {
        "North": NORTH,
        "South": SOUTH,
    }


def test_missing_bar_leaves_its_cell_empty():
    south = [35, None, 41, 9]
    assert get_columns(make_grouped_chart(south=south).measure())["South"] == south


@both_directions
def test_stack_segments_give_their_lengths(is_horizontal):
    chart = ChartBuilder(FRUIT, is_horizontal=is_horizontal)
    chart.add_bars(NORTH)
    for index, (start, length) in enumerate(zip(NORTH, SOUTH, strict=True)):
        chart.add_rectangle(index, start, start + length, style=1)
    chart.add_legend("North", "South")
    measurement = chart.measure()
    assert get_columns(measurement) == {"North": NORTH, "South": SOUTH}
    assert measurement.data.kind == "stacked_bar"


def test_negative_bars_are_negative():
    chart = ChartBuilder(FRUIT, (-40, -20, 0, 20, 40))
    chart.add_bars([-30, 12, -8, 25])
    assert get_columns(chart.measure()) == {"": [-30, 12, -8, 25]}


def test_bars_on_a_truncated_axis_give_their_ends():
    chart = ChartBuilder(FRUIT, (50, 60, 70, 80))
    for index, value in enumerate([55, 72, 64, 78]):
        chart.add_rectangle(index, 50, value)
    assert get_columns(chart.measure()) == {"": [55, 72, 64, 78]}


def test_one_color_per_category_is_one_series():
    chart = ChartBuilder(FRUIT)
    for index, value in enumerate(NORTH):
        chart.add_rectangle(index, 0, value, style=-1 - index)
    assert get_columns(chart.measure()) == {"": NORTH}


def test_grouped_bars_between_labeled_years_get_their_years():
    chart = ChartBuilder((2000, 2005, 2010))
    for year in range(2000, 2011):
        chart.add_rectangle(year - 0.2, 0, year - 1990, 0, 0.4)
        chart.add_rectangle(year + 0.2, 0, 50, 1, 0.4)
    chart.add_legend("North", "South")
    measurement = chart.measure()
    assert measurement.data.table.rows == tuple(map(str, range(2000, 2011)))
    assert get_columns(measurement)["North"] == [*range(10, 21)]


@both_directions
def test_error_bars_may_be_one_sided(is_horizontal):
    chart = ChartBuilder(FRUIT, is_horizontal=is_horizontal)
    chart.add_bars(NORTH)
    chart.add_whisker((0, 12), (0, 17))
    chart.add_whisker((1, 47), (1, 40))
    chart.add_whisker((1, 47), (1, 55))
    (series,) = chart.measure().data.series
    assert get_fields(series, "low", "high") == [(None, 17), (40, 55), (None, None), (None, None)]


def test_dots_over_bars_stay_out_of_the_table():
    chart = ChartBuilder(FRUIT)
    chart.add_bars(NORTH)
    chart.add_markers([(0, 10), (0.1, 14), (1, 45), (1.1, 50)], style=-1, role="overlay")
    measurement = chart.measure()
    assert get_columns(measurement) == {"": NORTH}
    assert [series.type for series in measurement.data.series] == ["bar", "dots"]


def test_line_over_bars_uses_the_second_axis():
    chart = ChartBuilder(FRUIT)
    chart.add_right_axis((0, 2, 4, 6, 8, 10))
    chart.add_bars(NORTH)
    chart.add_line([*enumerate(SOUTH)], style=1)
    chart.add_legend("Sales", "Margin")
    measurement = chart.measure()
    assert get_columns(measurement) == {"Sales": NORTH, "Margin": [3.5, 1.8, 4.1, 0.9]}
    assert measurement.review_reasons == ()


def test_axis_color_assigns_series_to_axes():
    chart = make_grouped_chart(styles=(Style(0, (200, 30, 30)), Style(1, (30, 30, 200))))
    chart.add_right_axis((0, 2, 4, 6, 8, 10), color=(220, 20, 20))
    assert get_columns(chart.measure()) == {"North": [1.2, 4.7, 3, 2.1], "South": SOUTH}


def test_ambiguous_axis_assignment_needs_review():
    chart = make_grouped_chart()
    chart.add_right_axis((0, 2, 4, 6, 8, 10))
    assert "which value axis" in chart.measure().review_reasons[0]


def test_waterfall_gives_signed_changes_and_totals():
    chart = ChartBuilder(FRUIT)
    for index, (start, end) in enumerate([(0, 50), (50, 80), (80, 35), (0, 35)]):
        chart.add_rectangle(index, start, end, style=-1 - index % 3)
    assert get_columns(chart.measure()) == {"": [50, 30, -45, 35]}


def test_pyramid_gives_positive_values_on_both_sides():
    chart = ChartBuilder(FRUIT, (-60, 60), is_horizontal=True, has_value_axis=False)
    for value in range(-60, 61, 20):
        chart.add_tick(chart.to_pixel(chart.position_range[1], value), abs(value), is_value=True)
    chart.add_bars(np.negative(NORTH))
    chart.add_bars(SOUTH, style=1)
    chart.add_legend("Women", "Men")
    assert get_columns(chart.measure()) == {"Women": NORTH, "Men": SOUTH}


def test_histogram_has_bin_edges_and_empty_bins():
    chart = ChartBuilder()
    for center, count in [(1, 20), (3, 70), (5, 40), (9, 10)]:
        chart.add_rectangle(center, 0, count, width=2)
    (series,) = chart.measure().data.series
    assert series.type == "histogram"
    expected = [(1, 20, 0, 2), (3, 70, 2, 4), (5, 40, 4, 6), (7, 0, 6, 8), (9, 10, 8, 10)]
    assert get_fields(series, "x", "value", "x_start", "x_end") == expected


@both_directions
def test_box_gives_five_numbers_and_outliers(is_horizontal):
    chart = ChartBuilder(FRUIT[:2], is_horizontal=is_horizontal)
    expected = [(10, 20, 25, 40, 60), (30, 50, 62, 70, 75)]
    for index, (low, q1, median, q3, high) in enumerate(expected):
        chart.add_rectangle(index, q1, q3, role="box")
        chart.add_center_line(index, median)
        chart.add_whisker((index, q1), (index, low))
        chart.add_whisker((index, q3), (index, high))
    chart.add_markers([(0, 90)], role="outlier")
    boxes, outliers = chart.measure().data.series
    assert get_fields(boxes, "low", "q1", "value", "q3", "high") == expected
    assert get_fields(outliers, "label", "value", "flags") == [("Apple", 90, ("outlier",))]
