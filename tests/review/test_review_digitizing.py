"""Placing points, setting axes and editing intervals."""

import numpy as np
import pytest
from playwright.sync_api import expect

from chartlocal.datamodel.marks import Marker, Polyline, Style

from chart_elements import ChartBuilder
from review_charts import FRUIT, Y_AXIS, make_elements, to_pixel
from review_page import read_chart, read_column, read_points

MISSED_POINTS = [(index + 0.5, 90 - 4 * index) for index in range(10)]


def approx_points(points):
    return [pytest.approx(point, abs=0.35) for point in points]


def test_each_click_adds_a_point_with_its_own_x(app):
    app.open_chart("scatter")
    app.click_button("Add series")
    points = [*MISSED_POINTS[:8], (8, 32), (8.5, 58)]  # (8, 32) overlaps a point of Control
    for point in points:
        app.click_image(to_pixel(*point))
    app.wait_until_saved()
    assert read_points("scatter", 1) == approx_points(points)
    assert read_points("scatter", 0) == [(2, 10), (8, 30), (14, 50)]


def test_one_click_snaps_to_a_marker_and_offers_those_of_its_style(app, set_detection):
    markers = [Marker(*to_pixel(*point), style=Style(1, (255, 0, 0))) for point in MISSED_POINTS]
    set_detection(make_elements(markers=(*markers, Marker(*to_pixel(18, 18), style=Style(2)))))
    app.open_chart("scatter")
    app.click_button("Add series")
    app.wait_for_marks()
    app.type("Treated")
    app.click_image((markers[3].x + 3, markers[3].y - 3))
    expect(app.locate("#magnifier")).to_be_visible()
    app.click_button("Add 9 of the same style")
    app.wait_until_saved()
    series = read_chart("scatter").data.series[1]
    assert (series.name, series.color) == ("Treated", "#ff0000")
    assert read_points("scatter", 1) == MISSED_POINTS


def test_a_marker_under_a_point_of_another_series_is_offered_too(app, set_detection):
    points = [(5, 80), (8, 30), (11, 70)]
    set_detection(make_elements(markers=tuple(Marker(*to_pixel(*point)) for point in points)))
    app.open_chart("scatter")
    app.click_button("Add series")
    app.wait_for_marks()
    app.click_image(to_pixel(5, 80))
    expect(app.locate(".offered")).to_have_count(2)


def test_a_curve_is_offered_at_the_categories(app, set_detection):
    vertices = np.linspace((150, Y_AXIS.to_pixel(60)), (450, Y_AXIS.to_pixel(90)), 300)
    set_detection(make_elements(polylines=(Polyline(vertices, is_traced=True),)))
    app.open_chart("bars")
    app.click_button("Add series")
    app.wait_for_marks()
    app.click_image((252, Y_AXIS.to_pixel(70)))
    app.press("Enter")
    app.wait_until_saved()
    assert read_column("bars", 1) == dict(zip(FRUIT, (60, 70, 80, 90), strict=True))


def test_a_dragged_step_gets_x_and_value_from_the_axes(app):
    app.open_chart("steps")
    expect(app.locate(".curve.step")).to_have_attribute("d", "M100 50H200V140H340V230")
    app.drag(to_pixel(5, 70), to_pixel(16, 20))
    app.page.check("[name=censored]")
    app.wait_until_saved()
    assert read_points("steps", 0) == approx_points([(0, 100), (12, 40), (16, 20)])
    assert read_chart("steps").cells[2][0].flags == ("censored",)


def test_a_point_on_a_date_axis_gets_a_date(app):
    app.open_chart("dates")
    app.click_button("Place points")
    app.click_image((100 + 400 * 152 / 366, Y_AXIS.to_pixel(40)))
    app.wait_until_saved()
    assert read_chart("dates").table.rows == ("2020-02-01", "2020-06-01", "2020-10-01")
    assert read_points("dates", 0)[1][0] == "2020-06-01"


def test_setting_the_axes_again_keeps_all_edits(app):
    app.open_chart("bars")
    app.set_cell(0, 0, "99")
    app.drag((350, Y_AXIS.to_pixel(30)), (350, Y_AXIS.to_pixel(40)))
    app.get_cell(1, 0).click()
    app.click_button("Delete row")
    app.click_button("Add series")
    app.click_image((450, Y_AXIS.to_pixel(80)))
    app.wait_until_saved()
    app.page.reload()
    app.click_button("Set axes")
    app.set_axis(((100, 50), "1,000"), ((100, 350), "0\n"))
    app.wait_until_saved()
    assert read_column("bars") == pytest.approx({"Apple": 99, "Plum": 400, "Lime": 210}, abs=4)
    assert read_column("bars", 1)["Lime"] == pytest.approx(800, abs=4)


def test_axis_ticks_are_draggable_and_remembered(app):
    app.open_chart("bars")
    app.click_button("Set axes")
    app.drag((300, 50), (300, 200))
    app.click_button("Apply")
    app.wait_until_saved()
    assert read_column("bars")["Plum"] == pytest.approx(60, abs=0.4)
    app.page.reload()
    app.click_button("Set axes")
    pixel = app.page.get_by_label("Vertical tick 2 pixel").input_value()
    assert float(pixel) == pytest.approx(200, abs=1)


def test_log_and_date_axes_convert_existing_points(app):
    app.open_chart("scatter")
    app.click_button("Set axes")
    app.set_axis(((100, 350), "2020-01-01"), ((500, 350), "21 Jan 2020"))
    app.set_axis(((100, 350), "1"), ((100, 50), "100"))
    app.page.get_by_label("Vertical scale").select_option("log")
    app.click_button("Apply")
    app.wait_until_saved()
    assert read_points("scatter", 0)[2] == ("2020-01-15", pytest.approx(10, abs=0.2))


def test_a_series_moves_to_a_new_second_axis(app):
    app.open_chart("bars")
    app.click_button("Set axes")
    app.click_button("Add second axis")
    app.set_axis(((500, 350), "0"), ((500, 50), "1\n"))
    app.get_cell(-1, 0).click()
    app.page.get_by_label("Value axis").select_option(label="Vertical (0 to 1)")
    app.wait_until_saved()
    assert read_column("bars")["Pear"] == pytest.approx(0.47, abs=0.005)


def test_a_horizontal_chart_is_measured_along_manual_axes(app, set_detection):
    builder = ChartBuilder([*FRUIT], is_horizontal=True, has_value_axis=False)
    builder.add_bars(FRUIT.values())
    set_detection(builder.build())
    app.open_chart("blank")
    app.click_button("Set axes")
    app.set_axis(((400, 380), "50"), ((100, 380), "0\n"))
    app.wait_until_saved()
    assert read_column("blank") == pytest.approx(FRUIT, abs=0.3)
    expect(app.locate("#message")).to_be_empty()


def test_a_chart_without_detected_marks_is_digitized_by_hand(app):
    app.open_chart("blank")
    app.click_button("Set axes")
    app.set_axis(((100, 350), "0"), ((100, 50), "100"), ((100, 350), "0"), ((500, 350), "20\n"))
    expect(app.locate("#notice")).to_contain_text("No marks were found")
    app.click_button("Add series")
    for point in ((15, 20), (5, 60)):
        app.click_image(to_pixel(*point))
    app.wait_until_saved()
    assert read_points("blank", 0) == approx_points([(5, 60), (15, 20)])


def test_quartiles_are_dragged_and_whiskers_typed(app):
    app.open_chart("boxes")
    app.get_cell(0, 0).click()
    app.drag((150, Y_AXIS.to_pixel(60)), (150, Y_AXIS.to_pixel(70)))
    app.page.fill("[name=low]", "12,5")
    app.click_button("Accept and next")
    expect(app.get_badge("boxes")).to_have_text("accepted")
    cell = read_chart("boxes").cells[0][0]
    assert (cell.low, cell.q1, cell.value, cell.q3) == (12.5, 40, 50, pytest.approx(70, abs=0.3))


def test_an_error_bar_is_added_and_drawn(app):
    app.open_chart("bars")
    app.get_cell(2, 0).click()
    app.click_button("Add error bar")
    app.wait_until_saved()
    cell = read_chart("bars").cells[2][0]
    assert (cell.low, cell.high, app.locate(".interval").count()) == (25, 35, 1)


def test_a_fit_line_joins_the_table_and_merges_into_a_series(app):
    app.open_chart("scatter")
    app.click_button("Add to table")
    app.get_cell(-1, 1).click()
    app.page.get_by_label("Merge into").select_option(label="Control")
    app.wait_until_saved()
    assert read_chart("scatter").table.columns == ("Control",)
    assert read_points("scatter", 0) == [(2, 10), (2, 5), (8, 30), (14, 50), (14, 45)]
