"""`ChartData`, its projections and its record."""

import math

import msgspec
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from chartlocal import Axis, ChartData, Extraction, Point, Series, Table
from chartlocal.datamodel.axis import AxisTick
from chartlocal.runs.chart_records import to_extraction, to_record
from chartlocal.runs.schema import ChartRecord, to_json_object
from chartlocal.runs.table_records import format_table_csv


def make_series(name, coordinates, series_type="line", **attributes):
    return Series(name, series_type, tuple(Point(y, x=x) for x, y in coordinates), **attributes)


def make_axis(scale, *ticks):
    return Axis("y", "y", scale, tuple(AxisTick(*tick) for tick in ticks))


def test_series_with_their_own_x_share_the_sorted_union():
    data = ChartData.from_series(
        [make_series("a", [(10, 1), (2, 2)]), make_series("b", [(2, 3), (5.5, 4)])]
    )
    assert data.table.to_csv() == ",a,b\n2,2,3\n5.5,,4\n10,1,\n"


def test_repeated_x_gets_a_row_for_each_point():
    data = ChartData.from_series([make_series("loop", [(0, 1), (1, 2), (0, 3)])])
    assert data.table.to_csv() == ",loop\n0,1\n0,3\n1,2\n"


def test_auxiliary_series_are_points_but_not_cells():
    series = [make_series("a", [(1, 2)], "scatter"), make_series("trend", [(0, 1), (9, 5)], "fit")]
    result = Extraction(ChartData.from_series(series))
    assert (result.table.columns, result.table.rows) == (("a",), ("1",))
    assert result.points_frame()["type"].tolist() == ["scatter", "fit", "fit"]


def test_cell_has_data_x_and_pixel_x_apart():
    point = Point(3, x=7.5, pixel_x=120, pixel_y=40, low=2, high=5, flags=("clipped",))
    ((cell,),) = ChartData.from_series([Series("a", "scatter", (point,))]).cells
    assert (cell.x_value, cell.x, cell.y, cell.low, cell.flags) == (7.5, 120, 40, 2, ("clipped",))


def test_points_frame_has_datetime_x_for_dates():
    data = ChartData.from_series([make_series("a", [("2020-03-01", 1), ("2021-01-15", 2)])])
    expected = [pd.Timestamp(2020, 3, 1), pd.Timestamp(2021, 1, 15)]
    assert Extraction(data).points_frame()["x"].tolist() == expected


def test_table_survives_conversion_with_repeated_labels_and_empty_rows():
    table = Table(("a", "a", "b"), ("s", "s"), ((1, None), (2, 3), (None, None)), title="T")
    assert ChartData.from_table(table).table == table


@pytest.mark.parametrize(
    ("axis", "pixel", "value"),
    [
        (make_axis("linear", (0, 300), (10, 200)), 350, -5),
        (make_axis("log", (1, 300), (100, 100)), 0, 1000),
        (make_axis("linear", (0, 300), (50, 200), (400, 190), (500, 90)), 140, 450),
        (make_axis("symlog", (-100, 0), (-1, 20), (0, 30), (1, 40), (100, 60)), 10, -10),
    ],
)
def test_axis_converts_between_pixels_and_values(axis, pixel, value):
    assert (axis.to_value(pixel), axis.to_pixel(value)) == pytest.approx((value, pixel))


def test_log_axis_has_no_pixel_for_zero():
    assert math.isnan(make_axis("log", (1, 300), (100, 100)).to_pixel(0))


NUMBERS = st.floats(-1e9, 1e9)
POINTS = st.builds(
    Point,
    NUMBERS,
    x=st.integers(0, 5).map(float),
    low=st.none() | NUMBERS,
    q3=st.none() | NUMBERS,
    flags=st.sampled_from([(), ("censored", "occluded")]),
)
SERIES = st.builds(
    Series,
    st.text(max_size=3),
    st.sampled_from(["line", "box", "fit", "dots"]),
    st.lists(POINTS, max_size=6).map(tuple),
    is_stacked=st.booleans(),
    value_axis_id=st.just("y"),
)


@settings(max_examples=40)
@given(st.lists(SERIES, max_size=4))
def test_record_round_trip_is_lossless(series):
    series.sort(key=lambda member: member.is_auxiliary)
    data = ChartData.from_series(series, axes=(make_axis("log", (1, 9), (10, 0)),), fit=0.5)
    record = msgspec.convert(to_json_object(to_record(Extraction(data))), ChartRecord)
    assert to_extraction(record).data == data
    assert format_table_csv(record) == data.table.to_csv()


def plot(*series, categories=()):
    return Extraction(ChartData.from_series(series, categories)).plot(Figure().add_subplot())


def test_plot_draws_a_line_in_drawing_order():
    (line,) = plot(make_series("loop", [(0, 1), (1, 2), (0, 3)])).lines
    assert line.get_xydata().tolist() == [[0, 1], [1, 2], [0, 3]]


def test_plot_stacks_bars_and_keeps_labels_as_text():
    layers = [Series(f"${y}", "bar", (Point(y, row_index=0),), is_stacked=True) for y in (2, 5)]
    axes = plot(*layers, categories=[r"$\bad$"])
    assert [(bar.get_y(), bar.get_height()) for bar in axes.patches] == [(0, 2), (2, 5)]
    axes.figure.savefig("chart.png")


def test_plot_draws_a_box_between_its_quartiles():
    point = Point(5, q1=4, q3=7, low=1, high=9, row_index=0)
    axes = plot(Series("a", "box", (point,)), categories=["x"])
    assert [(bar.get_y(), bar.get_height()) for bar in axes.patches] == [(4, 3)]
    assert axes.collections[0].get_segments()[0][:, 1].tolist() == [1, 9]
