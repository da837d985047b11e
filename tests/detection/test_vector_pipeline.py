"""Vector figures through the command line, from panel splitting to the run directory."""

import json
import subprocess
import sys

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

from vector_charts import CLOUD_X, CLOUD_Y, NORTH, SOUTH, X


def draw_panels():
    figure = Figure((8, 3), layout="constrained")
    for axes, values in zip(figure.subplots(1, 2, sharey=True), (NORTH, SOUTH), strict=True):
        axes.plot(X, values)
        axes.set_xlabel("Month")
    return figure


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    directory = tmp_path_factory.mktemp("vector")
    draw_panels().savefig(directory / "panels.pdf")
    figure = Figure((5, 3.5), layout="constrained")
    points = figure.subplots().scatter(CLOUD_X, CLOUD_Y)
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(directory / "cloud.svg")
    points.set_rasterized(True)
    figure.savefig(directory / "mixed.pdf", dpi=150)
    command = [sys.executable, "-m", "chartlocal", "extract", "--model", "none", "--out", "run"]
    subprocess.run([*command, "panels.pdf", "cloud.svg", "mixed.pdf"], cwd=directory, check=True)
    paths = (directory / "run" / "charts").glob("*.json")
    return {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in paths}


def get_values(record):
    return [cell["value"] for cell in record["cells"] if cell["value"] is not None]


@pytest.mark.parametrize(("letter", "expected"), [("a", NORTH), ("b", SOUTH)])
def test_panels_with_a_shared_axis_have_exact_values(records, letter, expected):
    record = records[f"panels-p1-f1-{letter}"]
    assert (record["status"], record["geometry"]) == ("ok", "vector")
    assert get_values(record) == pytest.approx(expected, abs=0.001)


def test_svg_is_named_like_an_image_and_has_every_point(records):
    assert sorted(get_values(records["cloud"])) == pytest.approx(sorted(CLOUD_Y), abs=0.001)


def test_partly_raster_figure_takes_the_raster_route(records):
    assert records["mixed-p1-f1"]["geometry"] == "raster"
