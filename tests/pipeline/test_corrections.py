"""A person's corrections always reach the export."""

import contextlib
import csv
import io
import itertools
import random
import shutil
from pathlib import Path

import pytest
from msgspec import structs
from PIL import Image

import chartlocal
from chartlocal import ChartData, Table
from chartlocal.datamodel.geometry import Box
from chartlocal.measure.panels import Panel
from chartlocal.pipeline import stages
from chartlocal.runs.store import ChartStore

from chart_factories import FRUIT, save_chart
from run_files import read_summary


def correct_in_review(name, value):
    store = ChartStore(Path("out"))
    record = store.read(name)
    cells = (structs.replace(record.cells[0], value=value, origin="edited"), *record.cells[1:])
    store.save_correction(name, structs.replace(record, cells=cells), accepted=True)


def correct_in_spreadsheet(name, value):
    path = Path(f"out/tables/{name}.csv")
    rows = [line.replace(";", ",").split(",") for line in path.read_text("utf-8-sig").splitlines()]
    rows[1][1] = str(value)
    path.write_text("".join(";".join(row) + "\r\n" for row in rows), "utf-8-sig")


@pytest.fixture(params=[correct_in_review, correct_in_spreadsheet])
def correct(request):
    return request.param


@pytest.fixture
def export(cli):
    """Returns the chart and the value of each exported row "Apple"."""

    def run():
        rows = csv.DictReader(io.StringIO(cli("export", "out").stdout))
        return [(row["chart"], round(float(row["value"]))) for row in rows if row["row"] == "Apple"]

    return run


@pytest.fixture
def corrected_run(measure, correct, monkeypatch):
    """A project in which "Apple" of in/a.png was corrected from 12 to 99."""
    Path("project").mkdir()
    monkeypatch.chdir("project")
    measure(save_chart("in/a.png").parent)
    correct("a", 99)


def test_correction_reaches_export_api_and_summary(corrected_run, measure, export):
    assert export() == [("a", 99)]
    assert chartlocal.read_run("out")["a"].cells[0][0].origin == "edited"
    measure("in")
    assert read_summary()["a"]["reviewed"]


def test_correction_survives_a_name_collision(corrected_run, measure, export):
    save_chart("in/a.jpg", values=FRUIT | {"Apple": 40})
    measure("in", "--overwrite")
    assert sorted(export()) == [("a", 99), ("a.jpg", 40)]


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_correction_follows_a_renamed_input(corrected_run, measure, export, options):
    Path("in/a.png").rename("in/b.png")
    measure("in", *options)
    assert export() == [("b", 99)]


def test_copied_project_has_each_chart_once(corrected_run, measure, export, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    measure("in")
    assert export() == [("a", 99)]


def test_overwriting_with_other_inputs_keeps_the_correction(corrected_run, measure, export):
    measure(save_chart("other.png", values=FRUIT | {"Apple": 40}), "--overwrite")
    assert export() == [("a", 99), ("other", 40)]


@pytest.fixture
def fast_measuring(monkeypatch):
    """Replaces measuring: the value of "Apple" is the image's grey level."""

    def combine_readings(samples, analysis, settings):
        table = Table(("Apple", "Pear"), ("v",), ((analysis.measurement,), (1,)), corner="k")
        return chartlocal.Extraction(ChartData.from_table(table)), None

    def analyze_image(job):
        return stages.ImageAnalysis(job.figure.image.getpixel((0, 0))[0])

    monkeypatch.setattr(stages, "analyze_image", analyze_image)
    monkeypatch.setattr(stages, "combine_readings", combine_readings)


def save_grey_image(path, level):
    Path(path).parent.mkdir(exist_ok=True)
    Image.new("L", (20, 20), level).save(path, "PNG")


def test_pages_of_one_file_have_their_own_corrections(fast_measuring, measure, export, correct):
    first, second = (Image.new("L", (20, 20), level) for level in (1, 2))
    first.save("a.tif", save_all=True, append_images=[second])
    measure("a.tif")
    correct("a-p2", 99)
    measure(Path("a.tif").rename("b.tif"), "--overwrite")
    assert export() == [("b-p1", 1), ("b-p2", 99)]


def test_correction_returns_with_the_former_content(fast_measuring, measure, export, correct):
    save_grey_image("a.png", 1)
    measure("a.png")
    correct("a", 99)
    save_grey_image("a.png", 2)
    assert "correction stays in edits/" in measure("a.png").stderr
    assert export() == [("a", 2)]
    save_grey_image("a.png", 1)
    measure("a.png")
    assert export() == [("a", 99)]


def test_corrected_region_is_not_split_again(fast_measuring, measure, export, monkeypatch):
    save_grey_image("a.png", 1)
    measure("a.png")
    correct_in_review("a", 99)
    panels = [Panel(Box(0, 0, 10, 20)), Panel(Box(10, 0, 20, 20))]
    monkeypatch.setattr("chartlocal.pipeline.loading.find_panels", lambda image, **_: panels)
    measure("a.png", "--overwrite")
    assert export() == [("a", 99)]


def test_unreadable_csv_is_reported_and_kept(fast_measuring, measure, cli):
    save_grey_image("a.png", 1)
    measure("a.png")
    Path("out/tables/a.csv").write_text(text := "k,v\nApple,about 3\n")
    assert "'about 3' is not a number" in cli("export", "out").stderr
    assert "a.csv was changed, but can't be read" in measure("a.png", "--overwrite").stderr
    assert read_summary()["a"]["status"] == "review"
    assert Path("out/tables/a.csv").read_text() == text
    save_grey_image("a.png", 2)
    measure("a.png")
    assert Path("out/edits/a.unreadable-1.csv").read_text() == text


class Killed(BaseException):
    pass


@contextlib.contextmanager
def kill_after(operation_count):
    """Fail every rename and deletion after `operation_count`, like a process that has ended."""
    counter = itertools.count()

    def limit(operation):
        def run(*arguments, **options):
            if next(counter) >= operation_count:
                raise Killed
            return operation(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        for name in ("replace", "rename", "unlink"):
            patch.setattr(Path, name, limit(getattr(Path, name)))
        yield


@pytest.mark.parametrize("seed", range(25))
def test_random_operations_lose_no_correction(fast_measuring, monkeypatch, seed):
    rng, counter = random.Random(seed), itertools.count(1)
    file_names = [f"in/{stem}.{suffix}" for stem in "abc" for suffix in ("png", "jpg")]
    expected = {}  # by grey level
    Path("project").mkdir()
    monkeypatch.chdir("project")

    def extract(paths, overwrite=False):
        chartlocal.extract(paths, model="none", out="out", overwrite=overwrite, split=False)

    def read_values():
        return {
            name: result.table.values[0][0] for name, result in chartlocal.read_run("out").items()
        }

    def add_image():
        if unused := [name for name in file_names if not Path(name).exists()]:
            save_grey_image(rng.choice(unused), level := next(counter))
            expected[level] = level

    def rename_image():
        source, target = map(Path, rng.sample(file_names, 2))
        for old, new in ((target, "swap"), (source, target), (Path("swap"), source)):
            if old.exists():
                old.rename(new)

    def copy_project():
        monkeypatch.chdir(shutil.copytree(".", f"../copy-{next(counter)}"))

    def edit_chart():
        extract("in")
        name, value = rng.choice([*read_values().items()])
        (level,) = (level for level in expected if expected[level] == value)
        expected[level] = 1000 + next(counter)
        rng.choice([correct_in_review, correct_in_spreadsheet])(name, expected[level])

    def overwrite_subset():
        extract(rng.choice(sorted(Path("in").iterdir())), overwrite=True)

    def kill_extraction():
        with kill_after(rng.randrange(50)):
            extract("in", overwrite=rng.random() < 0.7)

    add_image()
    edit_chart()
    operations = [
        add_image,
        rename_image,
        copy_project,
        edit_chart,
        overwrite_subset,
        kill_extraction,
    ]
    for _ in range(16):
        rng.choice(operations)()
        if rng.random() < 0.3:
            extract("in", overwrite=rng.random() < 0.5)
            assert sorted(read_values().values()) == sorted(expected.values())
    extract("in")
    assert sorted(read_values().values()) == sorted(expected.values())
