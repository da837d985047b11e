"""Data labels, pies, heat maps and the reasons for review, on exact geometry."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.layout import PlotArea
from chartlocal.datamodel.marks import ColorBar, Style, Wedge
from chartlocal.measure import measure_elements

from chart_elements import ChartBuilder, get_columns, get_fields

FRUIT = ("Apple", "Pear", "Plum", "Lime")
VALUES = [12.37, 47.02, 30.55, 21.91]


def make_labeled_bars(labels, lengths=VALUES, **options):
    chart = ChartBuilder(FRUIT, **options)
    chart.add_bars(lengths)
    for index, (label, length) in enumerate(zip(labels, lengths, strict=True)):
        if label is not None:
            chart.add_data_label(label, index, length)
    return chart


@pytest.mark.parametrize("has_value_axis", [True, False])
@pytest.mark.parametrize("is_horizontal", [True, False])
def test_printed_values_are_exact(has_value_axis, is_horizontal):
    chart = make_labeled_bars(VALUES, has_value_axis=has_value_axis, is_horizontal=is_horizontal)
    (series,) = chart.measure().data.series
    assert get_fields(series, "value", "origin") == [(value, "read") for value in VALUES]


def test_labels_calibrate_an_unlabeled_bar_without_an_axis():
    measurement = make_labeled_bars([*VALUES[:3], None], has_value_axis=False).measure()
    assert get_fields(measurement.data.series[0], "value", "origin")[3] == (21.9, "measured")


def test_disagreeing_label_needs_review_and_is_not_used():
    measurement = make_labeled_bars([12.37, 47.02, 80.55, 21.91]).measure()
    point = measurement.data.series[0].points[2]
    assert point.value == pytest.approx(30.55, abs=0.06)
    assert "disagrees" in point.doubt
    assert measurement.review_reasons == ("1 of the printed values disagree with their marks",)


def test_labels_of_another_quantity_are_ignored():
    measurement = make_labeled_bars([8, 9, 7, 8]).measure()
    assert get_columns(measurement)[""] == pytest.approx(VALUES, abs=0.06)
    assert measurement.review_reasons == ()


def test_labels_a_thousand_times_the_axis_need_review():
    assert make_labeled_bars([12370, 47020, 30550, 21910]).measure().review_reasons


@pytest.mark.parametrize(
    ("label", "expected", "needs_review"), [(470, 470, False), (None, 60, True)]
)
def test_clipped_bar_is_flagged(label, expected, needs_review):
    chart = make_labeled_bars([None, label, None, None], [12, 60, 30, 21], values=(0, 20, 40, 60))
    measurement = chart.measure()
    assert get_fields(measurement.data.series[0], "value", "flags")[1] == (expected, ("clipped",))
    assert bool(measurement.review_reasons) == needs_review


def test_bars_without_axis_or_labels_are_an_unreadable_chart():
    measurement = make_labeled_bars([None] * 4, has_value_axis=False).measure()
    assert (measurement.is_chart, measurement.data.series) == (True, ())
    assert "no legible value axis" in measurement.review_reasons[0]


def test_empty_figure_is_no_chart():
    assert not measure_elements(ChartElements((100, 100))).is_chart


def test_legend_entry_without_a_series_needs_review():
    chart = ChartBuilder()
    chart.add_markers([(1, 10), (5, 40), (9, 30)])
    chart.add_legend("North", "South")
    assert chart.measure().review_reasons == ("no series matches the legend entry 'South'",)


def test_categories_without_values_need_review():
    chart = ChartBuilder(FRUIT)
    chart.add_bars([10, None, None, 30])
    assert chart.measure().review_reasons == ("2 of 4 categories have no value",)


def test_overlapping_point_cloud_needs_review():
    chart = ChartBuilder()
    chart.add_markers(np.random.default_rng(0).normal((5, 50), (0.7, 7), (300, 2)))
    assert chart.measure().review_reasons == ("the points are too dense to separate",)


def test_faint_mark_has_a_lower_confidence():
    chart = ChartBuilder()
    chart.add_markers([(1, 50), (3, 50), (5, 50)])
    chart.add_markers([(9, 50)], score=0.35)
    first, *_, faint = chart.measure().data.series[0].points
    assert faint.confidence < first.confidence


def measure_pie(texts, role):
    builder, edges = ChartBuilder(), (0, 90, 216, 360)
    builder.items.clear()
    for text, (start, end) in zip(texts, itertools.pairwise(edges), strict=True):
        angle = np.radians((start + end) / 2)
        builder.items["wedges"].append(Wedge((300, 250), 150, start, end))
        builder.add_text(text, (300 + 190 * np.sin(angle), 250 - 190 * np.cos(angle)), role)
    return measure_elements(replace(builder.build(), plot_areas=()))


def test_pie_without_values_gives_percentages():
    (series,) = measure_pie(FRUIT[:3], "series_label").data.series
    expected = [("Apple", 25, "%"), ("Pear", 35, "%"), ("Plum", 40, "%")]
    assert get_fields(series, "label", "value", "unit") == expected


def test_pie_with_printed_counts_gives_the_counts():
    (series,) = measure_pie(["Apple 500", "Pear 700", "Plum 800"], "data_label").data.series
    expected = [("Apple", 500, None), ("Pear", 700, None), ("Plum", 800, None)]
    assert get_fields(series, "label", "value", "unit") == expected


def test_heat_map_reads_cells_through_the_color_bar():
    chart = ChartBuilder(("Left", "Right"), (0, 2), has_value_axis=False)
    for level, name in ((1.5, "Upper"), (0.5, "Lower")):
        chart.add_tick(chart.to_pixel(chart.position_range[0], level), name, is_value=True)
    values = [[10, 40], [25, 50]]
    for (row, column), value in np.ndenumerate(values):
        chart.add_rectangle(column, 1 - row, 2 - row, Style(0, (5 * value, 0, 0)), 1, role="cell")
    for value in range(0, 51, 10):
        chart.add_tick((780, 450 - 8 * value), value, is_value=True, side=1)
    steps = np.arange(401)
    positions = np.stack([np.full(401, 770), 450 - steps], 1)
    elements = chart.build()
    elements = replace(
        elements,
        plot_areas=(*elements.plot_areas, PlotArea(Box(760, 50, 780, 450), kind="color_bar")),
        color_bar=ColorBar(positions, np.outer(steps * 0.625, (1, 0, 0))),
    )
    table = measure_elements(elements).data.table
    assert (table.rows, table.columns) == (("Upper", "Lower"), ("Left", "Right"))
    np.testing.assert_allclose(table.values, values, atol=0.3)


coordinates = st.tuples(st.integers(0, 3), st.sampled_from([0, 0, 10, 50, 100]))
point_lists = st.lists(coordinates, max_size=5)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(st.sampled_from([FRUIT, (0, 1, 2, 3)]), st.booleans(), *[point_lists] * 4)
def test_degenerate_geometry_gives_finite_values(positions, has_axis, bars, markers, line, labels):
    chart = ChartBuilder(positions, has_value_axis=has_axis)
    for index, (position, value) in enumerate(bars):
        chart.add_rectangle(position, 0, value, style=index % 2)
    chart.add_markers(markers)
    if len({*line}) > 1:
        chart.add_line(line, role="connector")
    for position, value in labels:
        chart.add_data_label(value, position, value)
    values = [point.value for _, point in chart.measure().data.iterate_points()]
    assert np.isfinite(values).all()
