import csv
import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.container import ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from PIL import Image

from chartlocal.generate.capabilities import FEATURES, LIBRARIES, PAPER_TYPES

YEARS = range(2001, 2007)
SERIES = {
    "Chad": [1, 2, 3, 4, 5, 6],
    "Korea, Rep.": [None, None, 7, 8, 9, 10.5],
    "Gappy": [1, 2, None, 4, 5, 6],
    "Short": [None, None, None, None, 5, 6],
}


def read_metadata(directory="out"):
    return json.loads(Path(directory, "metadata.json").read_text())


def read_files(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in files}


def test_every_library_draws_every_type_with_no_network(guarded, cli):
    guarded(sys.executable, "-m", "chartlocal", "generate", "--out", "out", "--count", 16)
    pairs = {(chart["chart_type"], chart["library"]) for chart in read_metadata().values()}
    assert pairs == {*itertools.product(PAPER_TYPES, LIBRARIES)}
    for name, chart in read_metadata().items():
        pixels = np.asarray(Image.open(f"out/png/{name}"), dtype=int)
        assert (np.ptp(pixels, axis=2) > 40).sum() > 300, f"{name} has no coloured marks"
        header, *rows = csv.reader(
            Path(f"out/tables/{Path(name).stem}.csv").read_text().splitlines()
        )
        assert (header, len(rows)) == (["Year", *chart["countries"]], chart["num_years"])
        assert "bar" not in chart["chart_type"] or len(rows) <= 15
    report = json.loads(cli("eval", "out/tables", "--truth", "out", "--json").stdout)
    assert (report["rms_f1_paper"], [*report["by"]["library"]]) == (100, sorted(LIBRARIES))


def test_output_is_deterministic_for_a_seed(cli):
    for directory, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = ("--varied", "--libraries", "matplotlib,seaborn", "--count", 4, "--seed", seed)
        cli("generate", "--out", directory, *options)
    assert read_files("a") == read_files("b") != read_files("c")


def detect_features(figure, image, table):
    """Return the features that the rendered figure and the saved image show."""
    axes = figure.axes[0]
    header, *rows = table
    texts = {text.get_text().removesuffix("%") for subplot in figure.axes for text in subplot.texts}
    values = {cell for row in rows for cell in row[1:]} - {"nan"}
    is_pie = any(isinstance(patch, Wedge) for patch in axes.patches)
    names = {row[0] for row in rows} if is_pie else {*header[1:]}
    is_horizontal = axes.get_ylabel() == header[0]
    tests = {
        "log_axis": axes.get_yscale() == "log",
        "twin_axes": len(figure.axes) == 2 and all(subplot.lines for subplot in figure.axes),
        "dates": axes.get_xlabel() == "Date" and axes.xaxis.get_converter() is not None,
        "negative": not is_pie and axes.dataLim.min[0 if is_horizontal else 1] < 0,
        "error_bars": any(isinstance(item, ErrorbarContainer) for item in axes.containers),
        "printed_values": values <= texts,
        "direct_labels": names <= texts and not (figure.legends or axes.get_legend()),
        "hatching": bool(axes.patches) and all(patch.get_hatch() for patch in axes.patches),
        "dark": image.convert("L").getpixel((0, 0)) < 50,
        "greyscale": image.mode == "L",
        "low_resolution": image.width < 700,
        "jpeg": image.format == "JPEG",
    }
    assert tests.keys() == FEATURES.keys()
    return {feature for feature, is_drawn in tests.items() if is_drawn}


@pytest.mark.parametrize(("feature", "types"), FEATURES.items())
def test_requested_feature_and_no_other_is_drawn_on_each_type(cli, monkeypatch, feature, types):
    figures, save_figure = [], Figure.savefig

    def record_figure(figure, *arguments, **options):
        figures.append(figure)
        save_figure(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", record_figure)
    options = ("--features", feature, "--types", ",".join(types), "--count", len(types))
    cli("generate", "--out", "out", "--libraries", "matplotlib", *options)
    assert {chart["chart_type"] for chart in read_metadata().values()} == {*types}
    for figure, (name, chart) in zip(figures, read_metadata().items(), strict=True):
        table = csv.reader(Path(f"out/tables/{Path(name).stem}.csv").read_text().splitlines())
        assert detect_features(figure, Image.open(f"out/png/{name}"), table) == {feature}
        assert chart["features"] == [feature]


def make_databank_rows():
    yield [
        "Series Name",
        "Series Code",
        "Country Name",
        "Country Code",
        *(f"{y} [YR{y}]" for y in YEARS),
    ]
    for country, values in SERIES.items():
        yield ["GDP (US$) in $", "X", country, "Y", *(x or ".." for x in values)]
    yield from [[""] * 10, ["Data from database: World Development Indicators", *[""] * 9]]


def make_indicator_rows():
    yield from [["Data Source", "World Development Indicators"], [], ["Last Updated Date", "x"], []]
    yield ["Country Name", "Country Code", "Indicator Name", "Indicator Code", *YEARS, ""]
    for country, values in SERIES.items():
        yield [country, "Y", "GDP (US$) in $", "X", *values, ""]


def make_long_rows():
    yield ["indicator_name", "country", "year", "value"]
    for country, values in SERIES.items():
        yield from (["GDP (US$) in $", country, *pair] for pair in zip(YEARS, values, strict=True))


@pytest.mark.parametrize("layout", [make_databank_rows, make_indicator_rows, make_long_rows])
def test_world_bank_csv_layouts_are_read(cli, layout):
    with open("bank.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(layout())
    options = ("--data", "bank.csv", "--libraries", "matplotlib", "--types", "line")
    assert "only 1 charts" in cli("generate", "--out", "out", *options, status=2).stderr
    cli("generate", "--out", "out", *options, "--count", 1)
    rows = [*csv.DictReader(Path("out/tables/1.csv").read_text().splitlines())]
    assert rows[0] == {"Year": "2001", "Chad": "1", "Korea, Rep.": "nan"}
    assert rows[-1] == {"Year": "2006", "Chad": "6", "Korea, Rep.": "10.5"}


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--types", "radar"], 2, "radar is not one of"),
        (["--types", "pie", "--features", "log_axis"], 2, "with those features"),
        (["--libraries", "plotly"], 2, "needs Chromium"),
        (["--data", "out/metadata.json"], 1, "not a World Bank CSV"),
        ([], 2, "already has metadata.json"),
    ],
)
def test_invalid_options_leave_output_directory_unchanged(cli, monkeypatch, options, status, cause):
    monkeypatch.setenv("CHARTLOCAL_BROWSER", "no-such-browser")
    Path("out").mkdir()
    Path("out/metadata.json").write_text("mine")
    assert cause in cli("generate", "--out", "out", *options, status=status).stderr
    assert read_files("out") == {Path("metadata.json"): b"mine"}
