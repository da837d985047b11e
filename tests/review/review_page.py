"""Drives the review page as a user does."""

import contextlib
import threading

from playwright.sync_api import expect

from chartlocal import read_run
from chartlocal.review.server import ReviewServer

TO_SCREEN = """([id, x, y]) =>
  new DOMPoint(x, y).matrixTransform(document.getElementById(id).getScreenCTM()).toJSON()"""


@contextlib.contextmanager
def serve_run(run_directory):
    with ReviewServer(run_directory) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def read_chart(name):
    return read_run("out")[name]


def read_column(name, column=0):
    table = read_chart(name).table
    return {label: row[column] for label, row in zip(table.rows, table.values, strict=True)}


def read_points(name, series_index):
    return [(point.x, point.value) for point in read_chart(name).data.series[series_index].points]


class ReviewPage:
    def __init__(self, page):
        self.page, self.mouse, self.locate = page, page.mouse, page.locator

    def open_chart(self, name):
        self.locate(f'.entry[title="{name}"]').click()
        self.expect_chart(name)

    def expect_chart(self, name):
        expect(self.locate("#name")).to_have_text(name)

    def get_cell(self, row, column):
        """Index -1 is the header row or the column of labels."""
        return self.locate("#grid tr").nth(row + 1).locator("th, td").nth(column + 1)

    def get_point(self, row, column):
        return self.locate(f'.point[data-row="{row}"][data-column="{column}"]')

    def get_badge(self, name):
        return self.locate(f'.entry[title="{name}"] .badge')

    def click_button(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def set_cell(self, row, column, text):
        self.get_cell(row, column).click()
        self.type(f"{text}\n")

    def wait_until_saved(self):
        expect(self.locate("#saved")).to_be_visible()

    def to_screen(self, pixel, element_id="canvas"):
        point = self.page.evaluate(TO_SCREEN, [element_id, *pixel])
        return point["x"], point["y"]

    def click_image(self, pixel):
        self.mouse.click(*self.to_screen(pixel))

    def drag(self, start, end, element_id="canvas"):
        self.mouse.move(*self.to_screen(start, element_id))
        self.mouse.down()
        self.mouse.move(*self.to_screen(end, element_id), steps=2)
        self.mouse.up()

    def set_axis(self, *ticks):
        """Click each (pixel, text) of `ticks` in the open axis form, and type its text."""
        for pixel, text in ticks:
            self.click_image(pixel)
            self.type(text)

    def wait_for_marks(self):
        expect(self.locate("#place-bar")).to_have_attribute("aria-busy", "false")
