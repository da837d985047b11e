import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartlocal.evaluate.metrics.points import PointSeries, PointTruth, ScoredPoint, score_points

LINE = [(0, 10), (5, 50), (10, 90)]


def make_series(points, name=None, is_curve=False, **extras):
    return PointSeries(name, [ScoredPoint(x, y, str(x), extras) for x, y in points], is_curve)


def make_truth(*series, **options):
    return PointTruth("line", series, **{"x_range": (0, 10), "y_range": (0, 100)} | options)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (LINE, 1),
        ([(0, 11.9), (5.19, 50), (10, 90)], 1),
        ([(0, 12.1), (5.15, 51.5), (10, 90)], 1 / 3),
        (LINE[:2], 0.8),
        ([*LINE, LINE[0]], 6 / 7),
    ],
)
def test_points_match_one_to_one_within_two_percent(points, expected):
    scores = score_points(make_truth(make_series(LINE)), [make_series(points)])
    assert scores.f1 == pytest.approx(expected)


def test_curve_score_is_independent_of_sampling():
    truth = make_truth(make_series(LINE, is_curve=True))
    assert score_points(truth, [make_series([(0, 10), (2, 26), (10, 90)])]).f1 == 1


def test_log_axis_tolerance_is_in_decades():
    truth = make_truth(make_series([(1, 1), (2, 1000)]), y_scale="log", y_range=(1, 1000))
    assert score_points(truth, [make_series([(1, 1.2), (2, 1100)])]).f1 == 0.5


def test_categories_match_by_text_similarity_and_numeric_equality():
    truth = make_truth(make_series([("Control", 5), (2019, 7)]), x_scale="category")
    assert score_points(truth, [make_series([("contro1", 5), (2018, 7)])]).f1 == 0.5


def test_surplus_series_lowers_the_score():
    assert score_points(make_truth(make_series(LINE)), [make_series(LINE)] * 2).f1 == 0.5


def test_names_and_extras_are_counted_for_assigned_series():
    truth = make_truth(make_series(LINE[:1], "Treated", low=5, high=15), make_series(LINE[1:], "B"))
    predicted = [make_series(LINE[1:], "Z"), make_series(LINE[:1], "treated", low=6, high=20)]
    scores = score_points(truth, predicted)
    assert (scores.correct_name_count, scores.name_count) == (1, 2)
    assert (scores.correct_extra_count, scores.extra_count) == (1, 2)


@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 10), st.integers(0, 99)), min_size=1, max_size=5),
        max_size=3,
    )
)
def test_score_is_invariant_to_point_and_series_order(members):
    predicted = [make_series(points[::-1]) for points in reversed(members)]
    assert score_points(make_truth(*map(make_series, members)), predicted).f1 == 1


def write_truth(name, *point_lists):
    series = [{"points": [{"x": x, "y": y} for x, y in points]} for points in point_lists]
    Path("set/truth").mkdir(parents=True, exist_ok=True)
    Path(f"set/truth/{name}.json").write_text(json.dumps({"kind": "line", "series": series}))


def test_eval_selects_point_f1_and_pools_panels(cli):
    write_truth("figure", [(1, 2), (2, 4)], [(1, 7)])
    write_truth("absent", LINE)
    Path("tables").mkdir()
    Path("tables/figure-a.csv").write_text("x,y\n1,2\n2,4\n")
    Path("tables/figure-b.csv").write_text("x,y\n1,7\n")
    report = json.loads(cli("eval", "tables", "--truth", "set", "--json").stdout)
    assert (report["point_f1"], report["ok"], report["wrong_when_ok"]) == (50, 50, 0)
    assert (report["without_prediction"], report["without_truth"]) == (["absent"], [])
    assert "Point F1" in cli("eval", "tables", "--truth", "set/truth").stdout


def test_malformed_point_truth_names_the_file(cli):
    Path("a.csv").write_text("x,y\n1,2\n")
    Path("a.json").write_text('{"kind": "line", "series": [{"points": [{"x": 1}]}]}')
    assert "a.json is not of the form" in cli("eval", "a.csv", "--truth", "a.json", status=1).stderr
