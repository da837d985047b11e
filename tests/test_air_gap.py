"""Installing chartlocal and a model on a machine with no network, as docs/air-gap.md describes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from references import read_expected_values

REMOVE_LOOPBACK_ADDRESS = """
import fcntl, socket, struct
SIOCSIFADDR = 0x8916
fcntl.ioctl(socket.socket(), SIOCSIFADDR, struct.pack('16sH22x', b'lo', socket.AF_INET))
"""


def test_install_import_and_extract_with_only_loopback(air_gapped, cli, checkout, published):
    variables = os.environ | {"CHARTLOCAL_CPU": "1", "PYTHON": sys.executable}
    subprocess.run([checkout / "scripts" / "wheels", "wheels"], env=variables, check=True)
    Path("outside/google").mkdir(parents=True)
    Path("outside/google/deplot").symlink_to(published("deplot"))
    cli("models", "export", "deplot", "--models-dir", "outside")

    def run_inside(*command, **options):
        return air_gapped(*command, CHARTLOCAL_MODELS="inside", HF_HOME="empty", **options)

    run_inside(sys.executable, "-m", "venv", "lab")
    run_inside("lab/bin/pip", "install", "--no-index", "--no-compile", "-f", "wheels", "chartlocal")
    chart = checkout / "examples" / "rainfall.png"
    extract = ("lab/bin/chartlocal", "extract", chart, "--k", 2, "--max-patches", 2048)
    assert "chartlocal models import" in run_inside(*extract, "--offline", status=1).stderr
    run_inside("lab/bin/chartlocal", "models", "import", "models.tar")
    assert run_inside("lab/bin/chartlocal", "models", "verify").stdout == "google/deplot: ok\n"
    run_inside(*extract, "--precision", "nf4", "--out", "out")
    assert read_expected_values(Path("out/tables/rainfall.csv")) == read_expected_values(
        chart.with_suffix(".csv")
    )
    for large_directory in ("lab", "wheels", "inside"):
        shutil.rmtree(large_directory)
    Path("models.tar").unlink()


def test_network_guard_detects_a_connection_from_native_code(air_gapped):
    # Once it is removed from the namespace's own interface, the loopback address has no route.
    script = f'"{sys.executable}" -c "$0"; echo >/dev/tcp/127.0.0.1/9; true'
    with pytest.raises(AssertionError, match="no route"):
        air_gapped("bash", "-c", script, REMOVE_LOOPBACK_ADDRESS)
