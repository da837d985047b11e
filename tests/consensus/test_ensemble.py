import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import chartlocal
from chartlocal import Sample


def make_reply(header="k,v", **rows):
    return "\n".join([header, *(f"{label},{value}" for label, value in rows.items())])


@pytest.fixture
def ensemble(cli):
    """`chartlocal ensemble` on replies, as CSV lines or as JSON."""

    def run(replies, *options):
        for index, text in enumerate(replies):
            Path(f"{index}.txt").write_text(text)
        stdout = cli(
            "ensemble", *(f"{index}.txt" for index in range(len(replies))), *options
        ).stdout
        return json.loads(stdout) if "--json" in options else stdout.splitlines()

    return run


def test_median_and_uncertainty(ensemble):
    result = ensemble(
        [make_reply(a=9, b=100, c=0), make_reply(a=10, b=100, c=0), make_reply(a=14, b=100, c=1)],
        "--json",
    )
    cells = [(c["value"], c["support"], c["relative_mad"]) for c in result["cells"]]
    assert cells == [(10, 3, 0.1), (100, 3, 0), (0, 3, None)]
    assert (result["u_med"], result["u_mean"], result["u_max"]) == (0.05, 0.05, 0.1)


def test_one_sample_has_no_uncertainty(ensemble):
    result = ensemble([make_reply(a=1, b=2)], "--json")
    assert [result[name] for name in ("u_med", "u_mean", "u_max", "confidence")] == [None] * 4
    assert result["cells"][0]["relative_mad"] is None


@pytest.mark.parametrize(
    ("aggregator", "value"),
    [("median", 12), ("mean", 29.6), ("weighted", 11), ("ransac", 12), ("huber", 12.997)],
)
def test_aggregators(ensemble, aggregator, value):
    replies = [make_reply(a=x) for x in (10, 11, 12, 15, 100)]
    result = ensemble(replies, "--aggregator", aggregator, "--json")
    assert result["cells"][0]["value"] == pytest.approx(value, abs=1e-3)


def test_years_align_by_value_except_with_paper_method(ensemble):
    replies = ["k,v\n1990,1\n1991,2\n1992,3"] + ["k,v\n1991,2\n1992,3\n1993,4"] * 2
    replies.append("k,v\n1993,4\n1992,3\n1991,2")
    assert ensemble(replies) == ["k,v", "1991,2", "1992,3", "1993,4"]
    mixed = ensemble(replies[:2], "--method", "paper", "--json")["cells"]
    assert sorted(cell["readings"] for cell in mixed) == [[1, 4], [2, 2], [3, 3]]


def test_similar_names_stay_distinct_and_typos_merge(ensemble):
    replies = [
        make_reply(Male=1, x=5),
        make_reply(Female=2, x=5),
        make_reply(Female=2, Male=1, x=5),
    ]
    replies.append(make_reply(Femal=2, Mal=1, x=5))
    cells = ensemble(replies, "--json")["cells"]
    readings_by_row = {c["row"]: c["readings"] for c in cells}
    assert readings_by_row == {"Male": [1, 1, 1], "Female": [2, 2, 2], "x": [5] * 4}


@pytest.mark.parametrize(
    "spellings",
    [
        ("Jan 2020", "2020-01", "January '20"),
        ("Q1 2019", "2019 Q1", "Q1 '19"),
        ('"Mar 5, 2021"', "2021-03-05", "5th March 2021"),
        ("1000", '"1,000"', "1k"),
        ("2020*", "2020", "2020.0"),
        ("18–24", "18-24", "18 - 24"),
    ],
)
def test_spellings_of_one_label_align(ensemble, spellings):
    cells = ensemble([f"k,v\n{label},7\nother,1" for label in spellings], "--json")["cells"]
    assert [cell["support"] for cell in cells] == [3, 3]


def test_similar_month_names_stay_distinct(ensemble):
    replies = ["k,v\nJun 2020,1\nAug 2020,3"] * 2 + ["k,v\nJul 2020,2\nAug 2020,3"]
    assert ensemble(replies, "--json")["cells"][0]["readings"] == [1, 1]


def test_order_and_orientation_are_preserved(ensemble):
    wide = "k,2,10,1\nb,1,2,3\na,4,5,6"
    assert ensemble([wide] * 3) == wide.splitlines()
    assert ensemble([wide] * 3, "--method", "paper") == ["k,a,b", "1,6,3", "10,5,2", "2,4,1"]


def test_square_tables_are_oriented_by_labels(ensemble):
    original, transposed = "k,men,women\nnorth,1,2\nsouth,3,4", "k,north,south\nmen,1,3\nwomen,2,4"
    assert ensemble([transposed, original, original]) == original.splitlines()


def test_repeated_labels_are_separate_rows(ensemble):
    table = "k,v\nQ1,1\nQ2,2\nQ1,3\nQ2,4"
    for method, order in (("default", "1234"), ("paper", "1324")):
        lines = ensemble([table] * 3, "--method", method)
        assert "".join(line[-1] for line in lines[1:]) == order


def test_repeated_labels_match_by_occurrence_unless_shuffled(ensemble):
    typical, noisy = "k,v\nQ1,10\nQ2,2\nQ1,11\nQ2,4", "k,v\nQ1,10.9\nQ2,2\nQ1,10.1\nQ2,4"
    shuffled = "k,v\nQ2,4.1\nQ1,11.1\nQ1,9.9\nQ2,2.1"
    cells = ensemble([typical, noisy, shuffled], "--json")["cells"]
    readings = [[10, 10.9, 9.9], [2, 2, 2.1], [11, 10.1, 11.1], [4, 4, 4.1]]
    assert [cell["readings"] for cell in cells] == readings


def test_single_series_matches_under_any_name(ensemble):
    replies = [
        make_reply(f"k,{name}", a=1, b=2) for name in ("Share", "Percent", "%", "Value", "Share")
    ]
    assert ensemble(replies) == ["k,Share", "a,1", "b,2"]


def test_pruning(ensemble):
    replies = [make_reply(a=1, b=2, zzz=9)] + [make_reply(a=1, b=2)] * 4
    paper = ("--method", "paper", "--no-early-stop")
    assert ensemble(replies) == ["k,v", "a,1", "b,2"]
    assert "zzz,9" in ensemble(replies, *paper)
    assert "zzz,9" not in ensemble([*replies, replies[1]], *paper)
    assert "zzz,9" in ensemble(replies, "--min-support", "0.2")


def test_majority_of_blanks_removes_a_value(ensemble):
    replies = [make_reply(a=1, b="")] * 3 + [make_reply(a=1, b=9)]
    assert ensemble(replies)[2] == "b,"
    assert ensemble(replies, "--method", "paper")[2] == "b,9"


@pytest.mark.parametrize(
    ("values", "options", "used"),
    [
        ([10] * 9, (), 4),
        ([10] * 9, ("--patience", "3"), 5),
        ([10, 20, 30, 40, 25, 25, 25, 25, 25], (), 6),
        ([10, 20, 30, 40, 50, 60], (), 6),
        ([10, 20, 30, 40, 50, 60], ("--tolerance", "0.4"), 4),
        ([10, 20, 30, 40, 50, 60], ("--coverage", "0.5"), 4),
    ],
)
def test_early_stopping(ensemble, values, options, used):
    result = ensemble([make_reply(a=x, b=1) for x in values], "--early-stop", "--json", *options)
    assert len(result["samples"]) == used


def test_replies_without_a_table_are_counted_and_named(cli):
    Path("good.txt").write_text(make_reply(a=1))
    Path("chat.txt").write_text("I see no chart.")
    Path("wide.txt").write_text(make_reply(a=1), encoding="utf-16")
    result = cli("ensemble", "good.txt", "chat.txt")
    assert result.stdout == "k,v\na,1\n"
    assert "chat.txt: not a table" in result.stderr
    assert "1 of 2 replies" in result.stderr
    assert "wide.txt: not UTF-8" in cli("ensemble", "good.txt", "wide.txt", status=1).stderr
    assert cli("ensemble", "chat.txt", status=1).stdout == ""
    assert "absent.txt" in cli("ensemble", "absent.txt", status=2).stderr


def test_truncated_sample_does_not_count_against_later_rows():
    complete, truncated = make_reply(a=1, b=2, c=3, d=4), Sample("k,v\na,1\nb,2\nc,", "length")
    result = chartlocal.ensemble([truncated, truncated, truncated, complete])
    assert result.table.rows == ("a", "b", "c", "d")
    assert (result.status, result.message) == ("review", "3 of 4 samples were cut off or looped")
    assert chartlocal.ensemble([truncated, complete, complete]).status == "ok"


def test_samples_that_disagree_are_sent_to_review():
    on_labels = chartlocal.ensemble([f"k,v\n0,1\n{n},2\n{n + 1},3" for n in (10, 20, 30)])
    on_values = chartlocal.ensemble([make_reply(a=x, b=2 * x) for x in (1, 2, 3)])
    assert on_labels.status == on_values.status == "review"
    assert "labels" in on_labels.message
    assert "values" in on_values.message


@pytest.mark.parametrize("extra_rows", ["\nb,2\na,1", "\nd,\nd,"])
def test_repeated_or_empty_rows_need_review_although_samples_agree(extra_rows):
    result = chartlocal.ensemble([make_reply(a=1, b=2, c=3) + extra_rows] * 3)
    assert (result.status, result.message) == ("review", "2 of 5 rows are empty or repeated")


def test_python_api_accepts_and_returns_frames():
    frame = pd.DataFrame({"v": [1.0, None]}, index=pd.Index(["a", "b"], name="k"))
    result = chartlocal.ensemble([frame, chartlocal.Table.from_frame(frame), make_reply(a=4, b="")])
    pd.testing.assert_frame_equal(result.to_frame(), frame)
    assert result.cells_frame()["support"].tolist() == [3, 0]
    with pytest.raises(chartlocal.NotATable):
        chartlocal.ensemble(["no table"])
    with pytest.raises(chartlocal.UsageError, match="aggregator must be one of"):
        chartlocal.ensemble([frame], aggregator="mode")


@pytest.mark.parametrize("arguments", [["--help"], ["ensemble", "a.csv"]])
def test_help_and_ensemble_import_no_large_library(arguments):
    Path("a.csv").write_text(make_reply(a=1))
    command = [sys.executable, "-X", "importtime", "-m", "chartlocal", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "transformers", "vllm", "pandas"}
