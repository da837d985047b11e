"""Typing, pasting, dragging and accepting."""

import pytest
from playwright.sync_api import expect

from review_charts import FRUIT, Y_AXIS
from review_page import read_chart, read_column


@pytest.mark.parametrize("name", ["Screening", "Uruguay", "Male"])
def test_typing_on_a_header_renames_the_series_and_runs_no_command(app, name):
    app.open_chart("bars")
    app.set_cell(0, 0, "13")
    app.set_cell(-1, 0, name)
    app.wait_until_saved()
    chart = read_chart("bars")
    assert (chart.table.columns, chart.reviewed) == ((name,), "edited")
    assert read_column("bars") == FRUIT | {"Apple": 13}


def test_a_letter_is_a_command_only_without_a_selection(app):
    app.open_chart("bars")
    app.get_cell(0, 0).click()
    app.press("a")
    expect(app.locate("#grid input")).to_have_value("a")
    app.press("Escape", "Escape", "a")
    expect(app.get_badge("bars")).to_have_text("accepted")
    assert read_column("bars") == FRUIT


def test_accept_stores_the_number_that_is_being_typed(app):
    app.open_chart("bars")
    app.get_cell(0, 0).click()
    app.type("200,000")
    app.click_button("Accept and next")
    expect(app.get_badge("bars")).to_have_text("accepted")
    assert read_column("bars")["Apple"] == 200_000


def test_an_invalid_number_blocks_accepting_and_leaving(app):
    app.open_chart("bars")
    app.get_cell(0, 0).click()
    app.type("12x")
    app.click_button("Accept and next")
    expect(app.locate("#grid input")).to_be_focused()
    app.locate('.entry[title="pie"]').click()
    expect(app.locate("#notice")).to_contain_text('"12x" is not a number')
    app.press("Backspace", "5", "Enter")
    app.wait_until_saved()
    assert (read_chart("bars").reviewed, read_column("bars")["Apple"]) == ("edited", 125)


def test_a_double_click_accepts_one_chart(app):
    app.locate("#accept").hover()
    for click_count in (1, 2):
        app.mouse.down(click_count=click_count)
        app.mouse.up(click_count=click_count)
        expect(app.locate("#name")).not_to_have_text("model")
    expect(app.get_badge("model")).to_have_text("accepted")
    assert app.locate(".entry .badge:is(.accepted, .saving)").count() == 1


def test_enter_moves_down_and_undo_can_be_redone(app):
    app.open_chart("bars")
    app.set_cell(0, 0, "1\n2\n3")
    app.press("Control+z", "Control+z")
    app.click_button("Redo")
    app.wait_until_saved()
    assert read_column("bars") == FRUIT | {"Apple": 1, "Pear": 2}


def test_pasting_adds_rows_and_series(app):
    app.open_chart("bars")
    app.page.evaluate(
        "text => navigator.clipboard.writeText(text)", "Fig\t1,5\t2\r\nKiwi\t3\t4\r\n"
    )
    app.get_cell(3, -1).click()
    app.press("Control+v")
    app.wait_until_saved()
    table = read_chart("bars").table
    assert (table.rows[3:], table.values[3:]) == (("Fig", "Kiwi"), ((1.5, 2), (3, 4)))


def test_edits_reach_the_export_and_can_be_dropped(app, cli, run_directory):
    app.open_chart("bars")
    app.set_cell(0, -1, "=1+1")
    app.press("Control+Delete", "Alt+Enter")
    app.type("Sloe")
    app.press("Tab", "7", "Enter")
    app.wait_until_saved()
    assert read_column("bars") == {"=1+1": 12, "Plum": 30, "Sloe": 7, "Lime": 21}
    assert "bars,Sloe,Weight,7,,1,edited," in cli("export", "out").stdout
    app.press("Control+c")
    assert "'=1+1\t12\n" in app.page.evaluate("navigator.clipboard.readText()")
    app.click_button("Drop edits")
    expect(app.get_badge("bars")).to_have_text("ok")
    assert read_column("bars") == FRUIT
    assert not [*(run_directory / "edits").iterdir()]


def test_dragging_a_layer_changes_the_layer_beyond_it(app):
    app.open_chart("stack")
    app.drag((150, Y_AXIS.to_pixel(20)), (170, Y_AXIS.to_pixel(45)))
    app.wait_until_saved()
    assert read_chart("stack").table.values[0] == pytest.approx((45, 15), abs=0.2)


@pytest.mark.parametrize("keys", [("3", "5", "Enter"), ("Delete",)])
def test_a_layer_moves_by_one_pixel_after_the_layer_beneath_has_changed(app, keys):
    app.open_chart("stack")
    app.get_cell(0, 0).click()
    app.press(*keys)
    app.get_cell(0, 1).click()
    app.press("Shift+ArrowUp")
    app.wait_until_saved()
    assert read_column("stack", 1)["Apple"] == 40.3


def test_a_point_is_dragged_along_the_axis_of_its_series(app):
    app.open_chart("two-axes")
    app.drag((450, Y_AXIS.to_pixel(80)), (450, Y_AXIS.to_pixel(90)))
    app.wait_until_saved()
    assert read_column("two-axes", 1)["Lime"] == pytest.approx(9, abs=0.02)


def test_a_wedge_is_typed_but_not_dragged(app):
    app.open_chart("pie")
    app.drag((350, 200), (350, 100))
    expect(app.locate("#undo")).to_be_disabled()
    app.type("55%\n")
    app.wait_until_saved()
    assert read_column("pie") == {"Yes": 55, "No": 40}


def test_one_action_switches_the_number_format_and_keeps_typed_values(app):
    app.set_cell(1, 0, "7.5")
    app.page.select_option("#number-format", ",")
    expect(app.get_cell(0, 0)).to_have_text("1200")
    app.wait_until_saved()
    assert read_column("model") == {"A": 1200, "B": 7.5, "C": 850}
