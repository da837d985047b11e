"""Redrawing a crop and adding a missed figure, on runs that `extract` has written."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from msgspec import structs
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from chartlocal import read_run
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Attachment, Region
from chartlocal.datamodel.geometry import Box
from chartlocal.errors import UsageError
from chartlocal.inputs.pages import load_figure, open_page
from chartlocal.review.crop_transfer import transfer_correction
from chartlocal.review.requests import PageRequest, RegionRequest
from chartlocal.review.service import ReviewService
from chartlocal.runs.chart_records import set_region, to_record

from review_charts import FRUIT, make_category_chart, make_category_series
from review_page import read_chart, read_column, serve_run

CHART_BOX = (20, 15, 340, 250)
"""In points. It holds the whole chart."""


@pytest.fixture
def pdf_run(measure):
    """A run of the first of two pages, which each have a chart."""
    with PdfPages("paper.pdf") as document:
        for _ in range(2):
            figure = Figure(figsize=(6, 6))
            figure.add_axes((0.15, 0.5, 0.55, 0.42)).bar([*FRUIT], [*FRUIT.values()])
            document.savefig(figure)
    measure("paper.pdf", "--pages", "1")
    return Path("out")


def test_a_redrawn_crop_keeps_its_edits_also_in_a_later_run(page, pdf_run, measure):
    (name,) = read_run(pdf_run)
    with serve_run(pdf_run) as server:
        page.page.goto(server.url)
        page.expect_chart(name)
        page.set_cell(0, 0, "99")
        page.wait_until_saved()
        page.click_button("Crop or add figure")
        expect(page.locate(".region.current")).to_be_visible()
        page.drag(CHART_BOX[:2], CHART_BOX[2:], "page-view")
        page.click_button("Use as this chart's crop")
        expect(page.locate("#region-dialog")).to_be_hidden()
    measure("paper.pdf", "--pages", "1", "--overwrite")
    assert [*read_run(pdf_run)] == [name]
    assert read_chart(name).box == pytest.approx(CHART_BOX, abs=2)
    assert read_column(name) == pytest.approx(FRUIT | {"Apple": 99}, abs=0.3)


def test_a_figure_added_on_another_page_is_measured_and_stays(pdf_run, measure):
    (name,) = read_run(pdf_run)
    request = RegionRequest(name=name, revision="", page=2, box=CHART_BOX, replace=False)
    assert ReviewService(pdf_run).save_region(request)["name"] == "paper-p2-m1"
    measure("paper.pdf")
    assert [*read_run(pdf_run)] == [name, "paper-p2-m1"]
    assert read_column("paper-p2-m1") == pytest.approx(FRUIT, abs=0.3)


def test_a_page_needs_its_unchanged_input_file(run_directory):
    Path("in/bars.png").write_bytes(Path("in/pie.png").read_bytes())
    with pytest.raises(UsageError, match="was moved or changed"):
        ReviewService(run_directory).describe_page(PageRequest(name="bars", page=None))


@pytest.mark.parametrize("rotation_degrees", [0, 3])
def test_a_point_stays_on_its_mark_in_a_new_crop(rotation_degrees):
    image = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(image).circle((320, 130), 4, "black")
    image.save("dot.png")
    page = open_page(Path("dot.png"), None)

    def create_record(region):
        crop = load_figure(page, region).image
        y, x = np.argwhere(np.asarray(crop.convert("L")) < 128).mean(axis=0) + 0.5
        data = make_category_chart(make_category_series("Weight", FRUIT.values()))
        record = to_record(Extraction(data, reviewed="accepted", image_size=crop.size))
        cells = tuple(structs.replace(cell, x=float(x), y=float(y)) for cell in record.cells)
        return set_region(structs.replace(record, cells=cells), region)

    legend = Attachment(Box(0, 0, 50, 50), 100, 20)
    old = create_record(Region(Box(200, 100, 400, 200), (legend,), rotation_degrees))
    new = create_record(Region(Box(250, 20, 590, 390), (), rotation_degrees))
    actual, expected = transfer_correction(page, old, new).cells[0], new.cells[0]
    assert (actual.x, actual.y) == pytest.approx((expected.x, expected.y), abs=0.5)
