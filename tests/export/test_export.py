import csv
import io
import json
import resource
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from chartlocal import Cell, ChartData, Extraction, Point, Series, Table
from chartlocal.pipeline.output import open_output
from chartlocal.runs.schema import OriginRecord

ROWS = ("=1+1", "a|<b>", "a|<b>")


def write_results(*results):
    with open_output(Path("out"), {}, overwrite=False) as output:
        for result in results:
            output.write_chart(result, OriginRecord(result.name, 1, ""), {})


@pytest.fixture(autouse=True)
def run(tmp_path):
    values = ((1.5, None), (-2.0, 3.0), (4.0, 5.0))
    table = Table(ROWS, ("@x", "Größe"), values, corner="Key", title="T")
    cells = tuple(tuple(Cell(value, "%", confidence=0.5) for value in row) for row in values)
    data = ChartData.from_table(table, cells)
    write_results(
        Extraction(data, name="deep/[a]", file=str(tmp_path / "a.pdf"), page=3),
        Extraction(name="photo", status="no_chart"),
    )


@pytest.fixture
def chart_with_intervals():
    point = Point(5, x=2.5, low=1, high=9, q1=4, q3=7, flags=("clipped",))
    data = ChartData.from_series([Series("s", "box", (point,))], x_axis="Dose", y_axis="Effect")
    write_results(Extraction(data, status="review", name="box", caption="Figure 2"))


def test_csv_starts_with_the_released_columns(cli):
    header, first, *_ = csv.reader(io.StringIO(cli("export", "out").stdout))
    assert ",".join(header[:9]) == "chart,row,series,value,unit,confidence,origin,source,page"
    assert first[:9] == ["deep/[a]", "'=1+1", "'@x", "1.5", "%", "0.5", "read", "../a.pdf", "3"]


@pytest.mark.parametrize(
    ("path", "read_frame"),
    [
        ("all.csv", pd.read_csv),
        ("all.TSV", pd.read_table),
        ("all.parquet", pd.read_parquet),
        ("all.xlsx", pd.read_excel),
    ],
)
def test_long_table_has_every_field(cli, chart_with_intervals, path, read_frame):
    cli("export", "out", "--out", path)
    frame = read_frame(path)
    assert frame["value"].tolist() == [5, 1.5, -2, 3, 4, 5]
    assert frame.iloc[0, 9:].dropna().to_dict() == {
        **{"x_value": 2.5, "low": 1, "high": 9, "q1": 4, "q3": 7, "flags": "clipped"},
        **{"status": "review", "x_axis": "Dose", "y_axis": "Effect", "caption": "Figure 2"},
    }


def test_parquet_keeps_dates_beside_numbers(cli, chart_with_intervals):
    data = ChartData.from_series([Series("s", "line", (Point(1, x="2020-02-01"),))])
    write_results(Extraction(data, name="dates"))
    cli("export", "out", "--out", "all.parquet")
    assert pd.read_parquet("all.parquet")["x_value"].dropna().tolist() == ["2.5", "2020-02-01"]


def test_markdown_and_onechart_have_intervals(cli, chart_with_intervals):
    markdown = cli("export", "out", "--format", "markdown").stdout
    assert "| 2.5 | 5 (low 1, high 9, q1 4, q3 7, clipped) |" in markdown
    entry, _ = json.loads(cli("export", "out", "--format", "onechart").stdout)
    bounds = {"low": 1, "high": 9, "q1": 4, "q3": 7}
    assert entry["intervals"] == [{"series": "s", "row": "2.5", **bounds}]


def test_unread_chart_has_an_empty_table_and_no_rows_in_the_export(cli):
    write_results(Extraction(name="unread", status="review"))
    assert pd.read_csv("out/tables/unread.csv").empty
    assert "unread" not in cli("export", "out").stdout


def test_status_option_selects_charts(cli, chart_with_intervals):
    frame = pd.read_csv(io.StringIO(cli("export", "out", "--status", "ok").stdout))
    assert {*frame["chart"]} == {"deep/[a]"}


def test_workbook_keeps_text_as_text(cli):
    cli("export", "out", "--format", "xlsx")
    book = openpyxl.load_workbook("out/export.xlsx")
    assert book.sheetnames == ["values", "summary", "deep__a_"]
    for cell in (book["values"]["B2"], book["deep__a_"]["A2"]):
        assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert [cell.value for cell in book["deep__a_"][3]] == ["a|<b>", -2, 3]


def test_default_file_replaces_no_earlier_export(cli):
    for _ in range(2):
        cli("export", "out", "--format", "xlsx")
    assert {path.name for path in Path("out").glob("*.xlsx")} == {"export.xlsx", "export-2.xlsx"}


def test_markdown_escapes_labels(cli):
    assert "| a\\|\\<b\\> | -2 | 3 |" in cli("export", "out", "--format", "markdown").stdout


def test_onechart_keeps_repeated_labels(cli):
    (entry,) = json.loads(cli("export", "out", "--format", "onechart").stdout)
    answer = json.loads(entry["answer"])
    assert (answer["title"], answer["source"]) == ("T", "None")
    assert answer["values"]["Größe"] == {"a|<b>": "3", "a|<b> (2)": "5"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["keep.png"], "no export format has the extension .png"),
        (["keep.xls"], "no export format has the extension .xls"),
        (["keep.png", "--format", "csv"], "needs the extension .csv"),
        (["out/summary.csv"], "part of the run"),
    ],
)
def test_unsuitable_output_file_is_refused_and_kept(cli, arguments, cause):
    Path(arguments[0]).write_text("kept")
    assert cause in cli("export", "out", "--out", *arguments, status=2).stderr
    assert Path(arguments[0]).read_text() == "kept"


@pytest.mark.parametrize("max_file_bytes", [500, 4000])
def test_full_disk_in_an_excel_export_gives_one_line(max_file_bytes):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))

    command = [sys.executable, "-B", "-m", "chartlocal", "export", "out", "--out", "all.xlsx"]
    process = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert process.stderr == "Error: can't write all.xlsx: File too large\n"
    assert [*Path().iterdir()] == [Path("out")]
