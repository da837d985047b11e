"""Figures in PDFs, and panels in any image."""

import textwrap
from pathlib import Path

import matplotlib
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

import chartlocal

from chart_factories import FRUIT, draw_bars, save_chart
from run_files import read_chart_record, read_first_column, read_summary

PROSE = textwrap.fill("The harvest of each orchard was weighed twice and written down. " * 9, 95)
OTHER = {"Fig": 300, "Date": 820, "Kiwi": 550}


def make_page(caption=None):
    figure = Figure(figsize=(8.5, 11))
    for top in (0.95, 0.3):
        figure.text(0.1, top, PROSE, va="top", size=10)
    if caption:
        figure.text(0.1, 0.44, caption, size=10)
    return figure


@pytest.fixture
def paper():
    """Text; a drawn figure; a table; an embedded figure; two panels."""
    pages = [
        make_page(),
        make_page("Figure 1: Drawn."),
        make_page(),
        make_page("Fig. 2. Embedded."),
        make_page("Figure 3"),
    ]
    draw_bars(pages[1].add_axes((0.25, 0.52, 0.5, 0.25)))
    grid = pages[2].add_axes((0.1, 0.5, 0.8, 0.2))
    grid.table([[f"Orchard {row}", "12.5 tonnes", "47 trees"] for row in range(9)], loc="center")
    image_axes = pages[3].add_axes((0.2, 0.48, 0.55, 0.32))
    image_axes.imshow(Image.open(save_chart("embedded.png", size=(6, 4.5))))
    for bare in (grid, image_axes):
        bare.set_axis_off()
    draw_bars(pages[4].add_axes((0.15, 0.52, 0.31, 0.22)))
    draw_bars(pages[4].add_axes((0.55, 0.52, 0.31, 0.22)), OTHER)
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages("paper.PDF") as document:
        for figure in pages:
            document.savefig(figure)
    return Path("paper.PDF")


def test_figures_are_found_and_text_is_not(measure, paper, monkeypatch):
    measure(paper)
    names = ["paper-p2-f1", "paper-p4-f1", "paper-p5-f1-a", "paper-p5-f1-b"]
    assert [*read_summary()] == names
    for name, values in zip(names, (FRUIT, FRUIT, FRUIT, OTHER), strict=True):
        assert read_first_column(name) == pytest.approx(values, rel=0.015)
    drawn = read_chart_record(names[0])
    assert (drawn["page"], drawn["caption"]) == (2, "Figure 1: Drawn.")
    assert drawn["box"] == pytest.approx(
        [0.25 * 612 - 35, 0.23 * 792, 0.75 * 612, 0.48 * 792 + 30], abs=12
    )
    assert read_chart_record(names[1])["caption"] == "Fig. 2. Embedded."

    monkeypatch.delattr("chartlocal.inputs.pdf.find_page_figures")  # pages are searched only once
    assert "4 ok" in measure(paper).stderr


def test_pages_are_chosen_and_a_changed_file_leaves_nothing_stale(measure, paper):
    measure(paper, "--pages", "1")
    measure(paper, "--pages", "1-2,9-")
    assert [*read_summary()] == ["paper-p2-f1"]
    assert "counted from 1" in measure(paper, "--pages", "3-2", status=2).stderr
    make_page().savefig(paper, format="pdf")
    measure(paper)
    assert [(x["status"], x["message"]) for x in read_summary().values()] == [
        ("no_chart", "the PDF has no figure")
    ]
    assert not [*Path("out/tables").iterdir()]


def test_unreadable_pdf_fails_with_its_cause(measure):
    whole = save_chart("in/good.pdf").read_bytes()
    locked = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /ID [(a)(a)] /Root"
    files = {
        "empty": b"",
        "cut off": whole[:300],
        "not a PDF": save_chart("x.png").read_bytes(),
        "encrypted": whole.replace(b"/Root", locked % (b"o" * 32, b"u" * 32)),
    }
    for cause, content in files.items():
        Path(f"in/{cause}.pdf").write_bytes(content)
    measure("in", status=1)
    assert read_first_column("good-p1-f1") == pytest.approx(FRUIT, rel=0.015)
    for cause in files:
        assert cause in read_summary()[cause]["message"]
    Path("in/empty.pdf").write_bytes(whole)
    measure("in", status=1)
    assert "empty" not in read_summary() and "empty-p1-f1" in read_summary()


def test_panels_of_an_image_are_charts_of_their_own(measure):
    figure = Figure(figsize=(8, 6), layout="constrained")
    values = [FRUIT, OTHER, OTHER, FRUIT]
    for axes, expected in zip(figure.subplots(2, 2).flat, values, strict=True):
        draw_bars(axes, expected)
    save_chart("in/fig-b.png")
    figure.savefig("in/fig.png")
    measure("in")
    for name, expected in zip(("fig-a", "fig-b_", "fig-c", "fig-d"), values, strict=True):
        assert read_first_column(name) == pytest.approx(expected, rel=0.02)
    assert read_chart_record("fig-d")["box"] == pytest.approx([400, 300, 800, 600], abs=15)
    assert len(chartlocal.extract("in", model="none", out="out")) == 5
    measure("in", "--no-split")
    assert [*read_summary()] == ["fig", "fig-b"]


def test_bars_that_stand_apart_between_two_axes_are_one_chart(measure):
    def draw(axes):
        draw_bars(axes, {"Fig": 40, "Date": 55})
        axes.twinx().set_ylim(0, 5)
        for twin in axes.figure.axes:
            twin.spines[:].set_visible(False)

    measure(save_chart("wide.png", draw, size=(6, 4)))
    assert [*read_summary()] == ["wide"]


def test_lines_that_lie_far_apart_on_one_axis_are_one_chart(measure):
    def draw(axes):
        axes.plot(
            [2020, 2021, 2022, 2023], [10, 40, 20, 30], [2020, 2021, 2022, 2023], [60, 90, 70, 80]
        )
        axes.set(yticks=range(0, 101, 10), xticks=range(2020, 2024))
        axes.spines[:].set_visible(False)

    measure(save_chart("apart.png", draw, size=(6, 4)))
    assert [(name, line["columns"]) for name, line in read_summary().items()] == [("apart", "2")]
