"""Real Ray workers in a network namespace with only loopback."""

import json
import sys
from pathlib import Path

from chart_factories import save_charts
from run_files import read_summary, read_table_files
from tiny.charts import MAX_PATCHES, VALUES, format_expected_csv

EXTRACT = (sys.executable, "-m", "chartlocal", "extract", "--out", "out")


def test_jobs_of_a_killed_worker_are_retried(air_gapped, measure):
    save_charts(10)
    cluster = (sys.executable, Path(__file__).with_name("guard") / "two_nodes.py")
    stderr = air_gapped(*cluster, *EXTRACT, "in", "--model", "none", on_loopback=False).stderr
    assert "starting 2 workers" in stderr
    assert "a worker crashed" in stderr
    measure("in", "--out", "local")
    assert read_table_files("out") == read_table_files("local")
    assert len(read_summary()) == 10


def test_local_workers_each_load_the_model(air_gapped, tiny, charts):
    model = ("--model", tiny("deplot"), "--max-patches", MAX_PATCHES, "--no-measure")
    air_gapped(*EXTRACT, charts, *model, "--workers", 2, "--device", "cpu")
    for name in VALUES:
        assert Path(f"out/tables/{name}.csv").read_text() == format_expected_csv(name)
    info = json.loads(Path("out/run.json").read_text())
    assert (info["workers"], info["images_encoded"], info["engine"]) == (2, 2, "torch")
    assert len([*Path("out/samples").iterdir()]) == 2


def test_invalid_gpu_index_or_ray_address_exits_with_usage_error(cli, charts):
    assert "no device cuda:63" in cli("extract", charts, "--gpus", "63", status=2).stderr
    assert "HOST:PORT" in cli("extract", charts, "--ray", "head", status=2).stderr
