"""The published metrics, against scores computed with their authors' scripts."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartlocal.evaluate.predictions import Prediction
from chartlocal.evaluate.score import ERROR_TYPES, score_chart
from chartlocal.evaluate.text_table import TextTable

TABLE = "year | argentina | brazil / 1999 | 200 | 158"
FRUIT = {"apple": "10", "banana": "20", "cherry": "30", "damson": "40"}
CAPTIONS = dict.fromkeys(["title", "source", "x_title", "y_title"], "None")


def format_csv(table):
    lines = (table if " | " in table else f"k | v / a | {table}").split(" / ")
    return "".join(",".join(f'"{cell}"' for cell in line.split(" | ")) + "\n" for line in lines)


@pytest.fixture
def score_tables(cli):
    def run(truth, prediction):
        for directory, table in (("truth", truth), ("predicted", prediction)):
            Path(directory).mkdir(exist_ok=True)
            Path(directory, "chart.csv").write_text(table and format_csv(table))
        return json.loads(cli("eval", "predicted", "--truth", "truth", "--json").stdout)

    return run


@pytest.fixture
def score_dicts(cli):
    def run(truths, answers):
        items = [{"images": f"{i}.png", "gts": CAPTIONS | x} for i, x in enumerate(truths)]
        Path("truth.json").write_text(json.dumps(items, ensure_ascii=False))
        texts = (x if isinstance(x, str) else json.dumps(CAPTIONS | x) for x in answers)
        items = [{"imagename": f"{i}.png", "answer": text} for i, text in enumerate(texts)]
        Path("predicted.json").write_text(json.dumps(items))
        return json.loads(cli("eval", "predicted.json", "--truth", "truth.json", "--json").stdout)

    return run


@pytest.mark.parametrize(
    ("truth", "prediction", "expected"),
    [
        (TABLE, "year | argentina | brazil / 1999 | 202 | 0", (49.5, 66.3333, 66.3333, 49.5)),
        (TABLE, "year | argentina | brazil / 1999 | 220 | 158", (50, 96.6667, 66.6667, 95)),
        (TABLE, "year | 1999 / argentina | 200 / brazil | 158", (100, 100, 100, 100)),
        (TABLE, "year | argentina / 1999 | 190", (63.3333, 98.3333, 78, 47.5)),
        (TABLE, "", (0, 0, 50, 0)),
        ("50", "50%", (0, 0, 100, 100)),
        ("0", "0", (100, 0, 100, 100)),
        ("0", "0.0", (0, 0, 100, 100)),
        ("0", "7", (0, 100, 100, 0)),
        ("nan", "7", (0, 0, 100, 0)),
        ("nan", "nan", (0, 0, 100, 100)),
        ("1200", "1,200", (80, 0, 100, 100)),
    ],
)
def test_rms_and_rnss(score_tables, truth, prediction, expected):
    report = score_tables(truth, prediction)
    scores = [report[name] for name in ("rms_f1", "rnss", "rms_f1_paper", "rnss_paper")]
    assert scores == pytest.approx(expected, abs=1e-3)


def test_deplot_reference_vectors(score_tables):
    title = "title | my table / "
    wrong = "year | argentina | brazil / 1999 | 202 | 0"
    assert score_tables(title + TABLE, title + wrong)["rms_f1"] == pytest.approx(199 / 3)
    assert score_tables("baz | foo | 0.4", "0.5 | foo | 0.6")["rnss"] == pytest.approx(87.5)


@pytest.mark.parametrize(
    ("cell", "read"), [("$1,200", "1200"), ("1.2M", "1.2"), (".5", "5"), ("-$5", "5"), ("−3", "3")]
)
def test_the_paper_takes_the_first_number(score_tables, cell, read):
    assert score_tables(read, cell)["rms_f1_paper"] == 100


def test_precision_recall_deviation_and_breakdown(score_tables):
    truth = "k | sales / apple | 10 / pear | 20 / plum | 30"
    predicted = "k | sales / apple | 10 / peas | 21 / xxxxxxxxxxxx | 30 / yyyyyyyyyyyy | 4"
    report, pear = score_tables(truth, predicted), 0.9 * 0.95
    assert report["rms_precision"] == pytest.approx(100 * (1 + pear) / 4)
    assert report["rms_recall"] == pytest.approx(100 * (1 + pear) / 3)
    assert report["rd"] == pytest.approx(5 / 3)
    masses = {"correct": 2 + 2 * pear, "value": 0.09, "label": 0.2, "missing": 1, "extra": 2}
    assert report["breakdown"] == pytest.approx({k: 100 * x / 7 for k, x in masses.items()})


@pytest.mark.parametrize(
    ("truth", "prediction", "expected"),
    [
        (FRUIT, FRUIT | {"damson": "41"}, [20, 100, 100]),
        (FRUIT, FRUIT | {"damson": "43"}, [20, 20, 100]),
        (FRUIT, {name: FRUIT[name] for name in ("apple", "banana", "cherry")}, [50, 50, 50]),
        ({"apple": "10"}, {"aple": "10"}, [0, 100, 100]),
        ({"apple": "10"}, {"sales": {"apple": "10"}}, [0, 0, 100]),
        ({"s": {"2020": "5%"}}, {"2020": {"s": 5}}, [100, 100, 100]),
        ({"销量": {"一月": "5", "二月": "7"}}, {"销量": {"一月": "5", "三月": "7"}}, [0, 100, 100]),
    ],
)
def test_scrm(score_dicts, truth, prediction, expected):
    report = score_dicts([{"values": truth}], [{"values": prediction}])
    assert [report[f"scrm_{x}"] for x in ("strict", "slight", "high")] == pytest.approx(expected)


def test_answer_is_repaired_only_by_closing_braces(score_dicts):
    complete = json.dumps(CAPTIONS | {"values": FRUIT})
    answers = [complete[:-2], complete[:-4], json.dumps({"values": FRUIT}), "[]"]
    report = score_dicts([{"values": FRUIT}] * 4, answers)
    assert (report["scrm_strict"], len(report["without_prediction"])) == (25, 3)


def test_reverse_edit_distance(score_dicts):
    truths = [{"values": FRUIT, "title": text} for text in ("Sales 2020", "None", "GDP")]
    answers = [{"values": FRUIT, "title": text} for text in ("sales 2021", "x", "None")]
    truths[0]["y_title"], answers[0]["y_title"] = ["left", "right"], "right"
    truths[0]["x_title"], answers[0]["x_title"] = ["ab", "cd"], ["ab", "cx"]
    report = score_dicts(truths, answers)
    scores = [report[f"re_{name}"] for name in ("title", "source", "x_axis", "y_axis")]
    assert scores == pytest.approx([45, None, 75, 50])


@st.composite
def text_tables(draw, cells):
    rows, columns = (
        draw(
            st.lists(st.text(letters, min_size=1, max_size=4), min_size=1, max_size=5, unique=True)
        )
        for letters in ("abc", "xyz")
    )
    return TextTable([["", *columns], *([row, *(draw(cells) for _ in columns)] for row in rows)])


NUMBERS = st.integers(1, 999).map(str)
ANY_CELL = NUMBERS | st.sampled_from(["", "0", "nan", "inf", "1e999", "-2", "5%", "1,5", "word"])


@given(text_tables(ANY_CELL), text_tables(ANY_CELL))
def test_scores_are_percentages_and_breakdown_sums_to_100(predicted, truth):
    scores = score_chart(Prediction(predicted), truth).scores
    assert all(-1e-9 <= x <= 100 + 1e-9 for x in scores.values() if x is not None)
    for variant in ("", "_paper"):
        assert sum(scores[x + variant] for x in ("rms_f1", *ERROR_TYPES)) == pytest.approx(100)


@given(text_tables(NUMBERS), st.randoms(), st.booleans())
def test_scores_are_invariant_to_order_and_orientation(truth, rng, is_transposed):
    header, *body = truth.lines
    predicted = TextTable([header, *rng.sample(body, len(body))])
    scores = score_chart(
        Prediction(predicted.transposed() if is_transposed else predicted), truth
    ).scores
    for name in ("rms_f1", "rms_f1_paper", "rnss", "rnss_paper", "scrm_strict"):
        assert scores[name] == pytest.approx(100)
