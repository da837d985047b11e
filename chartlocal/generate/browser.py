"""A headless Chromium with host resolution disabled."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from importlib import import_module
from random import Random
from typing import Any

from chartlocal.errors import ChartlocalError
from chartlocal.generate.plan import ChartPlan
from chartlocal.generate.style import ChartStyle

EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge")
FLAGS = ("--host-resolver-rules=MAP * ^NOTFOUND", "--no-proxy-server", "--disable-gpu")
PAGE = '<body style="margin: 0"><div id="chart"></div></body>'
CLEAR_SCRIPT = 'document.body.replaceChildren(document.getElementById("chart").cloneNode())'


def find_browser() -> str | None:
    configured = os.environ.get("CHARTLOCAL_BROWSER")
    return next(
        filter(None, map(shutil.which, [configured] if configured else EXECUTABLE_NAMES)), None
    )


@contextlib.contextmanager
def open_browser() -> Iterator[Browser]:
    from playwright.sync_api import Error, sync_playwright

    try:
        with sync_playwright() as playwright:
            yield Browser(playwright.chromium.launch(executable_path=find_browser(), args=FLAGS))
    except Error as error:
        cause = error.message.partition("\n")[0]
        raise ChartlocalError(f"the browser failed: {cause}") from error


class Browser:
    def __init__(self, chromium: Any) -> None:
        self.chromium = chromium
        self.pages: dict[str, Any] = {}

    def render_chart(self, plan: ChartPlan, chart_style: ChartStyle, rng: Random) -> bytes:
        library = import_module(f"{__package__}.{plan.library}_renderer")
        if plan.library not in self.pages:
            page = self.pages[plan.library] = self.chromium.new_page()
            page.set_viewport_size({"width": 1200, "height": 900})
            page.set_content(PAGE)
            for script in library.get_scripts():
                page.add_script_tag(content=script)
        page = self.pages[plan.library]
        page.evaluate(CLEAR_SCRIPT)
        page.evaluate(library.RENDER_SCRIPT, library.serialize_chart(plan, chart_style, rng))
        chart = {"x": 0, "y": 0, "width": chart_style.width, "height": chart_style.height}
        return bytes(page.screenshot(clip=chart))
