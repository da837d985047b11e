"""Opening runs, finding charts, and what happens to work that can't be saved."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

from chartlocal.runs.directory import RunDirectory

from review_charts import FRUIT, HTML_NAME
from review_page import read_chart, read_column, serve_run


def test_the_report_opens_from_a_moved_directory(page, run_directory):
    moved = run_directory.rename("moved #1").absolute()
    page.page.goto((moved / "report.html").as_uri())
    page.expect_chart("model")
    page.open_chart(HTML_NAME)
    page.open_chart("bars")
    page.page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    expect(page.locate("#accept")).to_be_hidden()
    with page.page.expect_download() as download:
        page.click_button("Download CSV")
    text = download.value.path().read_text(encoding="utf-8-sig")
    assert text == (moved / "tables" / "bars.csv").read_text()


def test_a_cell_and_its_point_highlight_each_other(app):
    app.open_chart("bars")
    app.get_cell(1, 0).hover()
    expect(app.get_point(1, 0)).to_contain_class("highlighted")
    expect(app.locate("#evidence")).to_contain_text("Pear, Weight")
    app.get_point(2, 0).hover()
    expect(app.get_cell(2, 0)).to_contain_class("highlighted")


def test_a_table_without_points_is_plotted_and_shows_its_samples(app):
    expect(app.locate("#table-plot rect")).to_have_count(3)
    app.get_cell(2, 0).click()
    expect(app.locate("#evidence")).to_contain_text("850 ×3")


def test_search_covers_file_names_captions_and_series_names(app):
    for query, name in {"PIE.png": "pie", "orchard": "bars", "survival": "steps"}.items():
        app.page.fill("#search", query)
        expect(app.locate(".entry .name")).to_have_text([name])


def test_an_accepted_chart_leaves_the_list_of_open_charts(app):
    app.page.select_option("#filter", "open")
    app.open_chart("dates")
    app.press("Control+Enter")
    expect(app.get_badge("dates")).to_have_count(0)
    app.expect_chart("pie")


def test_the_axis_form_leaves_room_for_the_image_in_a_small_window(app):
    app.page.set_viewport_size({"width": 960, "height": 900})
    app.open_chart("bars")
    app.click_button("Set axes")
    expect(app.locate("#cancel-axes")).to_be_in_viewport()
    assert app.locate("#image").bounding_box()["height"] > 360


def test_an_acceptance_is_marked_unsaved_and_retried_while_the_run_is_locked(app, run_directory):
    app.open_chart("bars")
    with RunDirectory(run_directory).lock():
        app.click_button("Accept and next")
        expect(app.locate("#failures")).to_contain_text("bars is not saved: another run is writing")
        app.open_chart("bars")
        expect(app.locate("#badge")).to_contain_text("unsaved")
    expect(app.locate("#badge")).to_contain_text("accepted")
    assert read_chart("bars").reviewed == "accepted"


def test_changes_made_while_the_server_is_down_are_saved_after_a_restart(page, run_directory):
    with serve_run(run_directory) as server:
        page.page.goto(server.url)
        page.open_chart("bars")
    page.set_cell(0, 0, "99")
    expect(page.get_badge("bars")).to_have_text("unsaved")
    with serve_run(run_directory) as server:
        page.page.goto(server.url)
        expect(page.get_badge("bars")).to_have_text("edited")
    assert read_column("bars") == FRUIT | {"Apple": 99}


def edit_csv(run_directory, old, new):
    path = run_directory / "tables" / "bars.csv"
    path.write_text(path.read_text().replace(old, new))


def test_a_spreadsheet_edit_shows_when_the_window_gets_the_focus(app, run_directory):
    app.open_chart("bars")
    edit_csv(run_directory, "47", "48.5")
    app.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(app.get_cell(1, 0)).to_have_text("48.5")


def test_a_change_elsewhere_is_overwritten_only_on_request(app, run_directory):
    app.open_chart("bars")
    edit_csv(run_directory, "47", "48.5")
    app.set_cell(0, 0, "99")
    expect(app.locate("#failures")).to_contain_text("changed elsewhere")
    assert read_column("bars") == FRUIT | {"Pear": 48.5}
    app.click_button("Keep my version")
    app.wait_until_saved()
    assert read_column("bars") == FRUIT | {"Apple": 99}


def test_an_unreadable_csv_shows_its_message(app, run_directory):
    edit_csv(run_directory, "47", "many")
    app.open_chart("bars")
    expect(app.locate("#message")).to_contain_text("'many' is not a number")


def test_a_released_run_without_a_report_can_be_edited(page, checkout):
    shutil.copytree(checkout / "tests" / "runs" / "format-1-reviewed", "out")
    with serve_run(Path("out")) as server:
        page.page.goto(server.url)
        page.expect_chart("commute")
        page.set_cell(0, 0, "5")
        page.wait_until_saved()
    assert read_chart("commute").table.values[0][0] == 5
