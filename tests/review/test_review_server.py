"""The server and its service, without a browser."""

import contextlib
import http.client
import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from matplotlib.figure import Figure

from chartlocal.review.requests import AxisRequest, MeasureRequest, TickRequest
from chartlocal.review.service import ReviewService
from chartlocal.runs.directory import RunDirectory, get_chart_key

from review_charts import FRUIT
from review_page import serve_run

BARS_ROUTE = f"report/charts/{get_chart_key('bars')}"


def send_request(url, route="", body=None, **headers):
    """Return the status and the content. A `route` that starts with a slash has no token."""
    address = urlsplit(url)
    path = route if route.startswith("/") else address.path + route
    with contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection:
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")


@pytest.fixture
def save_request(server):
    _, script = send_request(server.url, f"{BARS_ROUTE}.js")
    view = json.loads(script.removeprefix("chartLoaded(").removesuffix(");\n"))
    return {"name": "bars", "revision": view["revision"], "sheet": view["sheet"], "accepted": True}


def test_the_command_prints_a_loopback_address(run_directory):
    command = [sys.executable, "-m", "chartlocal", "review", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert urlsplit(url).hostname == "127.0.0.1"
            assert '"name":"bars"' in send_request(url, "report/index.js")[1]
        finally:
            process.terminate()


@pytest.mark.parametrize(
    ("route", "headers"),
    [
        ("/", {}),
        ("/wrong/report/index.js", {}),
        ("", {"Host": "example.org"}),
        ("", {"Origin": "http://example.org"}),
    ],
)
def test_a_request_needs_the_token_and_the_pages_origin(server, route, headers):
    assert send_request(server.url, route, **headers)[0] == 403


def test_no_file_outside_the_run_is_served(server, run_directory):
    Path("other.png").write_text("not part of the run")
    image_path = run_directory / f"{BARS_ROUTE}.png"
    image_path.unlink()
    image_path.symlink_to(Path("other.png").absolute())
    routes = f"{BARS_ROUTE}.png", "../other.png", "run.json"
    assert [send_request(server.url, route)[0] for route in routes] == [404] * 3


def test_an_invalid_request_names_its_field_and_saves_nothing(server, save_request):
    sheet = save_request["sheet"] | {"rows": [1, 2, 3, 4]}
    status, message = send_request(server.url, "save", save_request | {"sheet": sheet})
    assert (status, "sheet.rows[0]" in message) == (400, True)
    assert send_request(server.url, "save", save_request | {"name": "../run"})[0] == 404
    assert not Path("out/edits").exists()


def test_a_repeated_save_succeeds_but_a_stale_one_conflicts(server, save_request):
    bodies = save_request, save_request, save_request | {"accepted": False}
    assert [send_request(server.url, "save", body)[0] for body in bodies] == [200, 200, 409]


def test_a_programming_error_is_logged_with_its_traceback(server, monkeypatch, caplog):
    monkeypatch.setattr("chartlocal.review.service.describe_marks", lambda _: [][0])
    assert send_request(server.url, "detect", {"name": "bars"})[0] == 500
    assert caplog.records[-1].exc_info[0] is IndexError


def test_a_missing_report_is_rebuilt(run_directory):
    shutil.rmtree(run_directory / "report")
    with serve_run(run_directory):
        assert (run_directory / f"{BARS_ROUTE}.png").is_file()


def test_a_locked_run_without_a_report_is_served_without_writing(run_directory):
    shutil.rmtree(run_directory / "report")
    with RunDirectory(run_directory).lock(), serve_run(run_directory) as server:
        assert '"name":"bars"' in send_request(server.url, "report/index.js")[1]
        assert '"Apple"' in send_request(server.url, f"{BARS_ROUTE}.js")[1]
        assert send_request(server.url, f"{BARS_ROUTE}.png")[1][1:4] == "PNG"
    assert not (run_directory / "report").exists()


def test_manual_axes_measure_an_image_whose_axis_has_no_numbers(measure):
    figure = Figure(figsize=(4, 3))
    axes = figure.add_axes((0.2, 0.2, 0.7, 0.7), ylim=(0, 50), yticks=[0, 25, 50], yticklabels=[])
    axes.bar([*FRUIT], [*FRUIT.values()])
    figure.savefig("bare.png")
    measure("bare.png")
    axis = AxisRequest((TickRequest(80, 240.5, "0"), TickRequest(80, 30.5, "50")))
    sheet = ReviewService(Path("out")).measure_chart(MeasureRequest(name="bare", axes={"y": axis}))
    assert {cell["row"]: cell["value"] for cell in sheet["cells"]} == pytest.approx(FRUIT, abs=0.4)
