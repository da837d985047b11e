"""Nothing is dropped, overwritten or disclosed in silence."""

import logging
import shutil
from pathlib import Path

import pytest
from PIL import Image

import chartlocal
from chartlocal.pipeline import tasks
from chartlocal.runs.schema import ChartRecord
from chartlocal.runs.source_paths import SourcePaths

from chart_factories import save_chart, save_charts
from run_files import read_summary


def test_unsupported_files_are_counted_by_type(measure):
    save_chart("in/a.png")
    for name in ("b.eps", "c.EPS", "d.docx", "README"):
        Path("in", name).touch()
    closing_message = measure("in").stderr.splitlines()[-1]
    assert "2 .eps, 1 without an extension, 1 .docx" in closing_message


def test_run_and_export_hold_no_absolute_path(measure, cli, tmp_path):
    save_chart("in/a.png")
    Path("in/gone.png").symlink_to("nowhere.png")
    measure(tmp_path / "in", status=1)
    cli("export", "out", "--out", "out/all.csv")
    for path in filter(Path.is_file, Path("out").rglob("*")):
        assert tmp_path.name.encode() not in path.read_bytes(), path
    assert chartlocal.read_run("out")["a"].file == str(tmp_path / "in" / "a.png")


def test_input_outside_the_runs_tree_is_stored_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    table = dict.fromkeys(("rows", "row_ids", "columns", "column_ids", "cells"), ())
    paths, source = SourcePaths(Path("/results/run")), Path("/data/private/a.png")
    record = paths.set_path(ChartRecord(name="a", status="ok", corner="", **table), source)
    assert (record.file, paths.get_path(record)) == ("a.png", source)
    shutil.rmtree("cache")
    assert paths.get_path(record) is None


def test_report_has_no_copy_of_an_image_without_a_chart(measure):
    Image.new("RGB", (300, 200), "white").save("blank.png")
    measure("blank.png")
    assert read_summary()["blank"]["status"] == "no_chart"
    assert {path.suffix for path in Path("out/report/charts").iterdir()} == {".js"}


def test_deleted_report_is_rebuilt(measure):
    measure(save_chart("a.png"))
    expected = {path.name: path.read_bytes() for path in Path("out/report/charts").iterdir()}
    shutil.rmtree("out/report")
    measure("a.png")
    assert {p.name: p.read_bytes() for p in Path("out/report/charts").iterdir()} == expected


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_empty_manifest_is_written_again(measure, options):
    measure(save_chart("a.png"))
    Path("out/run.json").write_text("")
    assert [*chartlocal.read_run("out")] == ["a"]
    measure("a.png", *options)
    assert chartlocal.read_run("out").info["model"] == "none"


def test_points_file_has_a_line_per_point(measure):
    measure(save_chart("a.png"))
    header, *lines = Path("out/points/a.csv").read_text().splitlines()
    assert header.startswith("series,type,label,x,value,low,high,q1,q3,x_start,x_end,flags")
    assert [line.split(",")[1:3] for line in lines[:2]] == [["bar", "Apple"], ["bar", "Pear"]]


def test_redirected_log_has_no_progress_bar(measure):
    assert measure(save_charts(2)).stderr.splitlines()[:-1] == ["2/2 images"]


@pytest.fixture
def failing_measurement(monkeypatch):
    monkeypatch.setattr(tasks, "measure_figure", lambda *arguments: [][0])


def test_programming_error_is_logged_with_its_traceback(failing_measurement, monkeypatch, caplog):
    monkeypatch.delenv("CHARTLOCAL_RAISE_ERRORS")
    monkeypatch.setattr(logging.getLogger("chartlocal"), "propagate", True)
    results = chartlocal.extract(save_charts(2), model="none")
    assert [result.status for result in results] == ["failed", "failed"]
    assert "internal error in measuring: IndexError" in results[0].message
    assert "Traceback (most recent call last)" in caplog.text


def test_programming_error_is_raised_under_test(failing_measurement):
    with pytest.raises(RuntimeError, match="IndexError"):
        chartlocal.extract(save_chart("a.png"), model="none")
