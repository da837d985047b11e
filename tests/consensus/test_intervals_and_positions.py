import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import chartlocal


def get_intervals(replies):
    return [(cell.value, cell.low, cell.high) for (cell,) in chartlocal.ensemble(replies).cells]


@pytest.mark.parametrize("delimiter", ["\t", " | "])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("12.3 ± 1.2", (12.3, 11.1, 13.5)),
        ("12.3+/-1.2", (12.3, 11.1, 13.5)),
        ("12.3 (± 1.2)", (12.3, 11.1, 13.5)),
        ("12,3 ± 1,2 kg", (12.3, 11.1, 13.5)),
        ("12.3% ± 1.2%", (12.3, 11.1, 13.5)),
        ("200 ± 5%", (200, 190, 210)),
        ("(1.2 ± 0.1)e3", (1200, 1100, 1300)),
        ("12.3 +1.2/-0.8", (12.3, 11.5, 13.5)),
        ("1.70 [0.49, 5.90]", (1.7, 0.49, 5.9)),
        ("1.70 [0.49,5.90]", (1.7, 0.49, 5.9)),
        ("1,70 [0,49; 5,90]", (1.7, 0.49, 5.9)),
        ("1.70 (0.49–5.90)", (1.7, 0.49, 5.9)),
        ("1.70 (95% CI: 0.49 to 5.90)", (1.7, 0.49, 5.9)),
        ("1.70, 95% CI 0.49-5.90", (1.7, 0.49, 5.9)),
        ("−2.5 (−4.0–−1.5)", (-2.5, -4, -1.5)),
        ("-2.5 [-4.0, 1.5]*", (-2.5, -4, 1.5)),
        ("1,200 (1,100-1,350.5)", (1200, 1100, 1350.5)),
        ("120 (35%)", (120, None, None)),
        ("7 (2019-2020)", (7, None, None)),
    ],
)
def test_interval_notations(cell, delimiter, expected):
    assert get_intervals([f"Study{delimiter}Effect\nA{delimiter}{cell}"]) == [expected]


@pytest.mark.parametrize(
    "reply",
    [
        "Study,OR\nA,1.70 [0.49, 5.90]",
        'Study,OR\nA,"1.70 [0.49, 5.90]"',
        "Study;OR\nA;1,70 [0,49; 5,90]",
        '{"values": {"A": "1.70 [0.49, 5.90]"}}',
    ],
)
def test_interval_that_contains_the_delimiter_stays_one_cell(reply):
    assert get_intervals([reply]) == [(1.7, 0.49, 5.9)]


def test_intervals_are_aggregated_across_orientations():
    replies = ["k|v\na|10 ± 1\nb|5", "k|a|b\nv|11 ± 3|5", "k|v\nb|5 ± 1\na|12 ± 1"]
    assert get_intervals(replies) == [(11, 9, 13), (5, None, None)]


@given(st.lists(st.tuples(st.integers(-99, 99), st.none() | st.integers(0, 9)), min_size=1))
def test_aggregated_interval_contains_the_value(readings):
    cells = [f"{value}" if error is None else f"{value} ± {error}" for value, error in readings]
    ((value, low, high),) = get_intervals([f"k|v\na|{cell}" for cell in cells])
    assert low is high is None or low <= value <= high


def test_command_gives_intervals_in_json_and_mentions_them_with_csv(cli):
    Path("reply.txt").write_text("Dose | Effect\n0.5 | 12.3 ± 1.2")
    (cell,) = json.loads(cli("ensemble", "reply.txt", "--json").stdout)["cells"]
    assert (cell["x_value"], cell["low"], cell["high"]) == (0.5, 11.1, 13.5)
    assert "--json" in cli("ensemble", "reply.txt").stderr


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["2019", "2020*"], [2019, 2020]),
        (["0,5 mg", "10 mg"], [0.5, 10]),
        (["Jan 2020", "2020-02-15", "Q3 2020"], ["2020-01-01", "2020-02-15", "2020-07-01"]),
        (["2019", "Total"], [None, None]),
        (["4G", "5G"], [None, None]),
        (["Jan", "Feb"], [None, None]),
        (["<5", "10"], [None, None]),
    ],
)
def test_numeric_and_date_labels_give_x(labels, expected):
    result = chartlocal.ensemble(["k | v\n" + "".join(f"{label} | 1\n" for label in labels)])
    assert [point.x for point in result.data.series[0].points] == expected
