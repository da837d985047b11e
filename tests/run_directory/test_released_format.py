"""Run directories that earlier releases wrote are read, resumed, edited and exported."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import chartlocal
from chartlocal.pipeline.cache_keys import CacheKeys
from chartlocal.pipeline.executor import ModelIdentity
from chartlocal.runs.chart_records import to_record
from chartlocal.runs.schema import TableRecord, to_json_object
from chartlocal.settings import Settings

from run_files import read_chart_record, read_manifest, read_summary

RELEASED_RUNS = Path(__file__).parents[1] / "runs"
OPTIONS = {"model": "deplot", "k": 2, "precision": "bf16", "engine": "torch", "device": "cpu"}


@pytest.fixture
def released_run(checkout):
    shutil.copy(checkout / "examples" / "commute.png", ".")
    return Path(shutil.copytree(RELEASED_RUNS / "format-1-reviewed", "out"))


@pytest.mark.parametrize("directory", sorted(RELEASED_RUNS.iterdir()), ids=lambda path: path.name)
def test_every_stored_field_is_read(directory):
    run = chartlocal.read_run(directory)
    assert run["commute"].table.to_csv() == (directory / "tables" / "commute.csv").read_text()
    assert run.summary()["name"].tolist() == ["commute"]
    actual = json.loads(json.dumps(to_json_object(to_record(run["commute"]))))
    expected = read_chart_record("commute", directory)
    for actual_cell, expected_cell in zip(actual["cells"], expected["cells"], strict=True):
        assert expected_cell.items() <= actual_cell.items()
    for key in expected.keys() - {"cells", "origin", "machine"}:
        assert actual[key] == expected[key], key


def test_fingerprint_of_the_release_is_still_current():
    fingerprint = "c8417d571687745a57bb172c9c878592d7e6fe80c85b3582f2a5e2b85688d3d9"
    keys = CacheKeys(Settings.from_options(model="none"), ModelIdentity())
    assert keys.is_current(fingerprint, "0" * 64, Path("/data/a.png"))
    assert not keys.is_current(fingerprint, "1" * 64, Path("/data/a.png"))


def test_resuming_needs_no_inference_and_keeps_the_correction(released_run, published):
    published("deplot")
    (result,) = chartlocal.extract("commute.png", out="out", **OPTIONS)
    assert read_manifest()["images_encoded"] == 0
    assert (result.reviewed, result.table.values[0], len(result.samples)) == ("accepted", (6,), 2)
    assert [row["source"] for row in read_summary().values()] == ["../commute.png"]


def test_edit_reaches_the_export(released_run, cli):
    table = released_run / "tables" / "commute.csv"
    table.write_text(table.read_text().replace("Bus,11", "Bus,12"))
    rows = [line.split(",") for line in cli("export", "out").stdout.splitlines()[1:3]]
    assert [(row[1], row[3], row[6], row[7]) for row in rows] == [
        ("Walking", "6", "edited", "commute.png"),
        ("Bus", "12", "edited", "commute.png"),
    ]


def test_damaged_record_names_the_key(released_run):
    record = read_chart_record("commute")
    record["cells"][3]["value"] = "abc"
    Path("out/charts/commute.json").write_text(json.dumps(record))
    with pytest.raises(chartlocal.ChartlocalError, match=r"cells\[3\]\.value"):
        chartlocal.read_run("out")["commute"]


def test_schema_rejects_rows_without_ids(released_run):
    with pytest.raises(msgspec.ValidationError, match="rows has 5 items but row_ids has 1"):
        msgspec.convert(read_chart_record("commute") | {"row_ids": ["r0"]}, TableRecord)
