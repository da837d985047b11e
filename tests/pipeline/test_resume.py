"""An interrupted run resumes."""

import resource
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import psutil
import pytest

from chart_factories import FRUIT, save_chart, save_charts
from run_files import read_chart_record, read_first_column, read_summary, read_table_files

COMMAND = [sys.executable, "-m", "chartlocal", "extract", "--model", "none", "in", "--out"]


def get_record_mtimes():
    """Only of the charts whose table is written."""
    records = (
        Path("out/charts", f"{table.stem}.json") for table in Path("out/tables").glob("*.csv")
    )
    return {path: path.stat().st_mtime_ns for path in records}


def restore_sigint():
    """A job in the background, as in CI, starts with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_resuming_after_sigkill_and_sigint_repeats_no_chart(measure):
    save_charts(26)
    finished = {}
    for count, stop in ((3, signal.SIGKILL), (10, signal.SIGINT)):
        options = {"stderr": subprocess.DEVNULL, "preexec_fn": restore_sigint}
        with subprocess.Popen([*COMMAND, "out"], **options) as process:
            while len(get_record_mtimes()) < count:
                assert process.poll() is None
                time.sleep(0.01)
            workers = psutil.Process(process.pid).children()
            process.send_signal(stop)
        assert not [x for x in psutil.wait_procs(workers, 15)[1] if x.status() != "zombie"]
        assert finished.items() <= get_record_mtimes().items()
        finished = get_record_mtimes()
    assert len(finished) < 26
    measure("in")
    assert finished.items() <= get_record_mtimes().items()
    measure(*(f"in/{index:02}.png" for index in (2, 3, 4, 10, 11, 25)), "--out", "unbroken")
    assert read_table_files("unbroken").items() <= read_table_files("out").items()
    assert [*read_summary()] == [f"{index:02}" for index in range(26)]


def test_a_full_disk_is_named_and_leaves_only_whole_files(measure):
    save_charts(2)
    measure("in")
    save_chart("in/big.png", size=(12, 9))

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000))

    process = subprocess.run(
        [*COMMAND, "out"], preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert process.returncode == 1 and "File too large" in process.stderr.splitlines()[-1]
    assert {*read_summary()} == {"00", "01"}
    assert not [*Path("out").rglob("*.partial")]
    measure("in")
    assert read_first_column("big") == pytest.approx(FRUIT, rel=0.01)


def test_changed_or_damaged_charts_are_extracted_again(measure):
    save_charts(4)
    measure("in")
    before = get_record_mtimes()
    save_chart("in/00.png", values=FRUIT | {"Apple": 40})
    Path("out/tables/01.csv").unlink()
    Path("out/charts/02.json").write_text("")
    measure("in")
    assert [path.stem for path, mtime in get_record_mtimes().items() if before[path] == mtime] == [
        "03"
    ]
    apples = [read_first_column(name)["Apple"] for name in read_summary()]
    assert apples == pytest.approx([40, 11, 12, 13], abs=0.4)


def test_run_inside_its_input_directory_skips_report_images(measure):
    save_chart("图 表.png")
    save_chart("n" * 250 + ".png")
    for _ in range(2):
        measure(".")
        assert [*read_summary()] == ["n" * 200, "图 表"]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_image_is_refused_by_its_header(measure):
    png = bytearray(save_chart("in/small.png").read_bytes())
    png[16:24] = struct.pack(">II", 13_000, 13_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("in/huge.png").write_bytes(png)
    measure("in", status=1)
    assert "more than 150,000,000 pixels" in read_chart_record("huge")["message"]
    assert read_summary()["small"]["status"] == "ok"
