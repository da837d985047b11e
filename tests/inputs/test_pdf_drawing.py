"""Paths and glyphs of PDF and SVG files, from content streams with known coordinates."""

import base64
import io
import pickle

import numpy as np
import pytest
from PIL import Image

from chartlocal.datamodel.drawing import Paint
from chartlocal.datamodel.figure import Attachment, Region
from chartlocal.datamodel.geometry import Box
from chartlocal.detection.vector.text_lines import group_glyphs, read_drawn_text
from chartlocal.errors import ChartError
from chartlocal.inputs import pdf_drawing
from chartlocal.inputs.pages import load_figure, open_page
from chartlocal.ocr.region import TextRegion

RED_SQUARE = "1 0 0 rg 30 20 10 10 re f"


@pytest.fixture
def make_page(tmp_path):
    """Return a function that writes a page of 200 by 100 points, with a font and a form."""

    def make_page(content, form="", attributes=""):
        resources = "/Resources << /Font << /F 5 0 R >> /XObject << /X 6 0 R >> >>"
        objects = [
            "<< /Type /Catalog /Pages 2 0 R >>",
            "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] {attributes} {resources}"
            " /Contents 4 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
            "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
            f"<< /Subtype /Form /BBox [0 0 50 50] /Matrix [2 0 0 2 0 0] /Length {len(form)} >>"
            f"\nstream\n{form}\nendstream",
        ]
        body = "".join(
            f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1)
        )
        path = tmp_path / "page.pdf"
        path.write_text(f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF", encoding="ascii")
        return open_page(path, 1)

    return make_page


def read_page(page):
    return page.read_drawing(page.bounds, 1)


def read_lines(page):
    return [run.to_string() for run in group_glyphs(read_page(page).glyphs)]


def find_red_bounds(image):
    rows, columns = np.nonzero((np.asarray(image) == (255, 0, 0)).all(2))
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_path_lies_where_it_is_rendered(make_page, rotation):
    page = make_page(RED_SQUARE, attributes=f"/Rotate {rotation} /CropBox [10 5 190 95]")
    figure = load_figure(page, Region(page.bounds.expand(-3.3)))
    assert figure.drawing.paths[0].box == pytest.approx(find_red_bounds(figure.image), abs=1.01)


def test_attachment_moves_its_paths(make_page):
    region = Region(Box(100, 0, 200, 100), (Attachment(Box(20, 60, 50, 90), 40, -30),))
    figure = load_figure(make_page(RED_SQUARE), region)
    assert figure.drawing.paths[0].box == pytest.approx(find_red_bounds(figure.image), abs=1.01)


def test_form_is_transformed_and_inherits_the_color(make_page):
    [path] = read_page(make_page("0 0 1 rg 1 0 0 1 100 0 cm /X Do", "5 5 10 10 re f")).paths
    assert (path.box, path.fill) == ((110, 70, 130, 90), Paint((0, 0, 255)))


def test_clipping_paths_are_intersected(make_page):
    [path] = read_page(make_page("20 0 180 100 re W n /X Do", "0 5 m 90 5 l S")).paths
    assert (path.clip.left, path.clip.right) == (20, 100)


def test_clipped_objects_are_omitted(make_page):
    page = make_page(f"100 0 100 100 re W n {RED_SQUARE} BT /F 10 Tf 10 50 Td (a) Tj ET")
    assert read_page(page) is None


def test_curve_keeps_its_nodes(make_page):
    [path] = read_page(make_page("0 0 m 10 40 30 40 40 0 c 60 10 l S")).paths
    assert path.nodes.tolist() == [[0, 100], [40, 100], [60, 90]]
    assert path.box.top == 70


def test_resolution_is_the_step_of_the_coordinates(make_page):
    page = make_page("10.25 20.13 m 30.47 41.91 l 55.02 7.38 l S")
    assert page.read_drawing(page.bounds, 4).resolution_px == pytest.approx(0.04)


def test_drawing_beyond_the_size_limit_is_omitted(make_page, monkeypatch):
    monkeypatch.setattr(pdf_drawing, "MAX_SEGMENT_COUNT", 3)
    assert read_page(make_page(RED_SQUARE)) is None


def test_drawing_can_be_pickled(make_page):
    drawing = read_page(make_page(f"{RED_SQUARE} BT /F 10 Tf 10 50 Td (a) Tj ET"))
    restored = pickle.loads(pickle.dumps(drawing))
    assert (restored.glyphs, restored.paths[0].box) == (drawing.glyphs, drawing.paths[0].box)


@pytest.mark.parametrize(
    ("operators", "expected"),
    [
        ("(10) Tj /F 7 Tf 4 Ts (-3) Tj", ["10⁻³"]),
        ("(CO) Tj /F 7 Tf -2 Ts (2) Tj", ["CO2"]),
        ("[(2001) -300 (2002)] TJ", ["2001", "2002"]),
        ("(10 000) Tj", ["10 000"]),
        ("[(Body) -280 (mass)] TJ", ["Body mass"]),
        ("0 1 -1 0 50 10 Tm (Body mass) Tj", ["Body mass"]),
        ("(shown) Tj 3 Tr ( invisible) Tj", ["shown"]),
    ],
)
def test_glyphs_are_joined_into_lines(make_page, operators, expected):
    assert read_lines(make_page(f"BT /F 10 Tf 10 50 Td {operators} ET")) == expected


def test_text_in_a_region_includes_a_minus_sign_that_is_a_path(make_page):
    drawing = read_page(make_page("14 52.5 5 0.8 re f BT /F 10 Tf 20 50 Td (25) Tj ET"))
    assert read_drawn_text(drawing, TextRegion(22, 47, 18, 10)).text == "−25"


def test_region_with_few_glyphs_needs_ocr(make_page):
    drawing = read_page(make_page("BT /F 10 Tf 20 50 Td (25) Tj ET"))
    assert read_drawn_text(drawing, TextRegion(50, 47, 60, 10)) is None


def write_svg(directory, content):
    path = directory / "figure.svg"
    header = '<svg xmlns="http://www.w3.org/2000/svg" width="100" height="80">'
    path.write_text(f"{header}{content}</svg>", encoding="utf-8")
    return path


def test_svg_text_survives_a_missing_font(tmp_path):
    path = write_svg(tmp_path, '<text x="5" y="20" font-family="No Such Font">12.5</text>')
    assert read_lines(open_page(path, None)) == ["12.5"]


def test_svg_shows_an_embedded_image(tmp_path):
    Image.new("RGB", (9, 9), "red").save(buffer := io.BytesIO(), "PNG")
    href = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    path = write_svg(tmp_path, f'<image href="{href}" width="50" height="50"/>')
    assert load_figure(open_page(path, None), Region()).image.getpixel((50, 50)) == (255, 0, 0)


@pytest.mark.parametrize("href", ["red.png", "{directory}/red.png", "file://{directory}/red.png"])
def test_svg_does_not_read_a_linked_image(tmp_path, monkeypatch, href):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "red.png")
    monkeypatch.chdir(tmp_path)
    element = f'<image href="{href.format(directory=tmp_path)}" width="9" height="9"/>'
    with pytest.raises(ChartError, match="links to an external image"):
        open_page(write_svg(tmp_path, element), None)


def test_malformed_svg_is_an_error(tmp_path):
    with pytest.raises(ChartError, match="not a valid SVG"):
        open_page(write_svg(tmp_path, "<g>"), None)
