"""A table's CSV file, as spreadsheets save it, merged into the chart's data."""

import pytest

from chartlocal import ChartData, ChartlocalError, Point, Series, Table
from chartlocal.runs.table_csv import parse_table_csv
from chartlocal.runs.table_merge import merge_edited_table

STORED = Table(("Köln", "=A, B"), ("Mass", "n"), ((1.125, 1200), (-3.5, None)), corner="City")


@pytest.mark.parametrize(
    "text",
    [
        'City,Mass,n\nKöln,1.125,1300\n"\'=A, B",-3.5,\n',
        '\ufeffCity,Mass,n\r\nKöln,1.125,"1,300"\r\n"\'=A, B",-3.5\r\n,,\r\n',
        "City;Mass;n\r\nKöln;1,125;1.300\r\n'=A, B;-3,5;\r\n",
        "sep=;\nCity;Mass;n;;\nKöln;1,125;1 300;;\n=A, B;−3,5;#N/A;;\n",
        'City,Mass,n\nKöln,"1,125",1300\n"=A, B","-3,5",\n',
        "My title\t\t\n\nCity\tMass\tn\nKöln\t1.125\t1.3E+03\n=A, B\t-3.50\t\n",
    ],
)
def test_spreadsheet_dialects_give_the_same_table(text):
    table = parse_table_csv(text.encode(), STORED)
    assert (table.rows, table.columns) == (STORED.rows, STORED.columns)
    assert table.values == ((1.125, 1300), (-3.5, None))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("City,Mass\nKöln,1\n".encode("cp1252"), "not UTF-8"),
        (b"City,Mass\nBonn,about 3\n", "'about 3' is not a number"),
        (b"City,Mass\nBonn,3,5\n", "has 3 fields, but the header has 2"),
        (b"City;Mass\nBonn;7.250\n", "decimal or a thousands separator"),
        (b"just a note", "needs a header"),
    ],
)
def test_unreadable_file_names_the_cause(content, cause):
    with pytest.raises(ChartlocalError, match=cause):
        parse_table_csv(content, STORED)


@pytest.fixture
def data():
    points = (Point(1 / 3, x=0.5, low=0.1, confidence=0.9), Point(4, x=2, low=3, confidence=0.8))
    trend = Series("trend", "fit", (Point(0, x=0),))
    return ChartData.from_series([Series("a", "scatter", points), trend])


def merge(data, text):
    return merge_edited_table(data, parse_table_csv(text.encode(), data.table))


def test_rounding_and_number_format_are_not_edits(data):
    assert merge(data, ";a\n0,5;0,3333333333\n2;4\n") == data


def test_only_the_changed_value_becomes_edited(data):
    first, second = merge(data, ",a\n0.5,0.333333333333333\n2,6\n").series[0].points
    assert first == data.series[0].points[0]
    assert (second.value, second.origin, second.confidence, second.low) == (6, "edited", 1, 3)


def test_sorted_rows_keep_their_intervals(data):
    points = merge(data, ",a\n2,4\n0.5,1\n").series[0].points
    assert [(point.x, point.low) for point in points] == [(2, 3), (0.5, 0.1)]


def test_new_rows_and_columns_get_x_and_unused_ids(data):
    merged = merge(data, ",b,a\n0.5,,1\n1.5,7,\n2,,4\n")
    assert [series.id for series in merged.series] == ["c2", "c0", "c1"]
    assert [(point.x, point.value) for point in merged.series[0].points] == [(1.5, 7)]
