"""The command and its run directory, with a tiny model."""

import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import chartlocal

from run_files import read_summary
from tiny.charts import MAX_PATCHES, VALUES, draw_chart, format_expected_csv


def read_run_file(path):
    return json.loads(Path("out", path).read_text())


def test_directory_is_walked_recursively_and_written(extract, charts):
    (charts / "deep" / "er").mkdir(parents=True)
    (charts / "blue.png").rename(charts / "deep/er/blau ü.PNG")
    (charts / "notes.txt").write_text("no chart")
    (charts / "._red.png").write_text("a resource fork")
    (charts / "deep" / "up").symlink_to(charts)
    result = extract(charts, "--device", "cpu", "--precision", "fp32")

    assert result.stdout == ""
    assert "engine torch, device cpu, precision fp32" in result.stderr
    assert Path("out/tables/red.csv").read_text() == format_expected_csv("red")
    assert Path("out/tables/deep/er/blau ü.csv").read_text() == format_expected_csv("blue")
    assert list(read_summary()) == ["deep/er/blau ü", "red"]
    line = read_summary()["red"]
    assert ",".join(line) == (
        "name,source,page,status,rows,columns,samples,confidence,u_med,u_mean,u_max,seconds,"
        "message,reviewed"
    )
    assert [line[key] for key in ("status", "rows", "columns", "samples")] == ["ok", "3", "1", "20"]
    chart = read_run_file("charts/red.json")
    assert (chart["title"], chart["rows"], chart["u_max"]) == ("Bäume", ["Ash", "Elm", "Oak"], 0)
    cell = {"row": "Elm", "column": "Age", "value": 47, "origin": "read", "support": 20}
    assert cell.items() <= chart["cells"][1].items()
    assert {sample["finish"] for sample in chart["samples"]} == {"stop"}
    info = read_run_file("run.json")
    assert (info["format_version"], info["images_encoded"], info["settings"]["k"]) == (1, 2, 20)
    assert (len(info["weights_sha256"]), info["model"]) == (64, "deplot")
    assert "torch" in info["versions"]


def test_a_single_chart_is_printed(extract, charts):
    assert extract(charts / "red.png", "--k", 1).stdout == format_expected_csv("red")
    assert read_summary()["red"]["u_med"] == read_summary()["red"]["confidence"] == ""


def test_zero_temperature_yields_one_sample_and_null_uncertainty(extract, charts):
    extract(charts / "red.png", "--temperature", 0)
    assert (read_summary()["red"]["samples"], read_summary()["red"]["u_med"]) == ("1", "")


def test_unreadable_images_fail_without_affecting_others(extract, charts):
    (charts / "a-empty.png").touch()
    (charts / "b-cut.png").write_bytes((charts / "red.png").read_bytes()[:200])
    (charts / "c-text.jpg").write_text("<html>")
    (charts / "d-gone.png").symlink_to("nowhere.png")
    result = extract(charts, status=1)
    causes = {
        "a-empty": "empty",
        "b-cut": "truncated",
        "c-text": "not an image",
        "d-gone": "No such",
    }
    for name, cause in causes.items():
        assert (
            read_summary()[name]["status"] == "failed" and cause in read_summary()[name]["message"]
        )
        assert f"{name}: failed" in result.stderr
    assert sorted(path.stem for path in Path("out/tables").iterdir()) == ["blue", "red"]


def test_truncated_table_gets_review_status(extract, charts):
    extract(charts / "red.png", "--max-tokens", 44)
    assert read_summary()["red"]["status"] == "review"
    assert Path("out/tables/red.csv").read_text() == "Tree,Age\nAsh,12\nElm,47\n"
    assert {sample["finish"] for sample in read_run_file("charts/red.json")["samples"]} == {
        "length"
    }


def test_replies_without_a_table_are_kept_and_reported(extract, charts):
    extract(charts / "red.png", "--max-tokens", 9, status=1)
    assert "20 of 20 replies held no table" in read_summary()["red"]["message"]
    assert read_run_file("charts/red.json")["samples"][0]["text"] == "TITLE | B"


def test_each_chart_is_written_as_it_finishes(tiny, charts):
    options = {"model": tiny("deplot"), "max_patches": MAX_PATCHES, "measure": False}
    with chartlocal.Extractor(**options) as extractor:
        results = extractor.stream(charts, out="out")
        name = next(results).name
        assert list(read_summary()) == list(chartlocal.read_run("out")) == [name]
        results.close()


def test_samples_are_reused_until_their_cache_key_changes(extract, charts):
    def count_encoded_images(*options):
        extract(charts, *options)
        return read_run_file("run.json")["images_encoded"]

    assert count_encoded_images() == 2
    assert count_encoded_images("--aggregator", "huber", "--early-stop") == 0
    assert (
        count_encoded_images("--seed", 1)
        == count_encoded_images("--max-tokens", 199)
        == count_encoded_images("--overwrite")
        == 2
    )
    draw_chart("blue").save(charts / "red.png", compress_level=1)
    assert count_encoded_images() == 1
    assert Path("out/tables/red.csv").read_text() == format_expected_csv("blue")


def test_paper_method_stops_early_after_one_batch(extract, charts):
    extract(charts / "red.png", "--method", "paper", "--temperature", 0.3)
    assert read_summary()["red"]["samples"] == "4" and read_run_file("charts/red.json")["converged"]
    (kept,) = Path("out/samples").iterdir()
    assert len(json.loads(kept.read_text())["samples"]) == 8


def test_later_batches_reuse_the_encoded_image(extract, charts):
    extract(charts / "red.png", "--early-stop", "--patience", 50, "--k", 70)
    assert (read_summary()["red"]["samples"], read_run_file("run.json")["images_encoded"]) == (
        "52",
        1,
    )


def test_colliding_names_are_disambiguated(extract, charts):
    draw_chart("blue").save(charts / "red.bmp")
    for directory, name in (("one", "red"), ("two", "blue")):
        Path(directory).mkdir()
        draw_chart(name).save(f"{directory}/fig.png")
    extract(charts, "one", "two", "--k", 1)
    assert set(read_summary()) == {"blue", "red.png", "red.bmp", "one/fig", "two/fig"}

    draw_chart("red").save("blue.png")
    extract("blue.png", "--k", 1)
    assert Path("out/tables/blue.csv").read_text() == format_expected_csv("blue")
    assert Path("out/tables/blue.png.csv").read_text() == format_expected_csv("red")

    before = set(read_summary())
    extract(charts.rename("moved"), "--k", 1)
    assert set(read_summary()) == before


def test_an_edited_table_is_not_overwritten(extract, charts):
    extract(charts)
    Path("out/tables/red.csv").write_text("Tree,Age\nAsh,13\n")
    extract(charts, "--k", 3)
    extract(charts, "--overwrite")
    assert Path("out/tables/red.csv").read_text() == "Tree,Age\nAsh,13\n"


def test_two_models_are_not_mixed_in_one_run(extract, charts):
    extract(charts, "--precision", "fp32")
    Path("out/tables/mine.csv").write_text("kept")
    assert "--overwrite" in extract(charts, "--precision", "bf16", status=2).stderr
    assert "another model" in extract(charts, family="tinychart", status=2).stderr
    extract(charts / "red.png", "--precision", "bf16", "--overwrite")
    assert list(read_summary()) == ["red"]
    assert sorted(path.name for path in Path("out/tables").iterdir()) == ["mine.csv", "red.csv"]


def test_foreign_directory_is_refused_and_unchanged(extract, charts):
    Path("out").mkdir()
    Path("out/summary.csv").write_text("a year of work")
    assert "not a run directory" in extract(charts, "--overwrite", status=2).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["a year of work"]


def test_locked_run_directory_is_refused(extract, charts):
    with FileLock("out/.lock"):
        assert "another run" in extract(charts, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.png"], "absent.png does not exist"),
        (["--k", "0"], "k must be from 1"),
        (["--temperature", "nan"], "temperature must be"),
        (["--device", "cuda:99"], "no device cuda:99"),
        (["--model", "plot"], "is not deplot"),
        (["--prompt", "Hello"], "--prompt is for chat models"),
    ],
)
def test_invalid_arguments_name_the_cause_and_write_nothing(extract, charts, arguments, cause):
    assert cause in extract(charts, *arguments, status=2).stderr
    assert not Path("out").exists()


def test_python_api_and_run_directory_agree(tiny, charts):
    results = chartlocal.extract(
        charts, model=tiny("deplot"), max_patches=64, k=3, out="out", measure=False
    )
    run = chartlocal.read_run(shutil.move("out", "elsewhere"))
    assert results == list(run.values())
    assert run["red"].to_frame()["Age"].to_dict() == VALUES["red"]
    assert run.summary()["rows"].tolist() == [2, 3]
    with pytest.raises(chartlocal.UsageError, match="not a chartlocal run"):
        chartlocal.read_run(charts)
