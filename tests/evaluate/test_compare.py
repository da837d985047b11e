import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import chartlocal
from chartlocal.evaluate.compare.comparison import compute_comparison
from chartlocal.evaluate.compare.runs import CompletedRun
from chartlocal.evaluate.compare.verdict import write_verdicts
from chartlocal.evaluate.text_table import parse_text_table

from tiny.charts import MAX_PATCHES


def test_precisions_are_compared_and_a_second_call_infers_nothing(cli, tiny, charts, truth):
    command = ["compare", charts, "--model", tiny("deplot"), "--precision", "fp32,nf4", "--k", 3]
    command += ["--max-patches", MAX_PATCHES, "--max-tokens", 60, "--out", charts / "out"]
    report = json.loads(cli(*command, "--truth", truth, "--json").stdout)
    full, small = report["contenders"]
    assert (full["precision"], small["precision"]) == ("fp32", "nf4")
    assert full["single"]["rms_f1"] == full["ensemble"]["rms_f1"] == 100
    assert 0 < small["weights_bytes"] < full["weights_bytes"] < full["peak_memory_bytes"]
    assert "can't tell nf4 from fp32" in report["verdicts"][0]
    assert "</svg>" in (charts / "out" / "comparison.svg").read_text()

    shutil.rmtree(small["run"])
    output = cli(*command).stdout
    assert "fp32, another seed" in output
    assert "RMS F1" not in output
    encoded = [chartlocal.read_run(x["run"]).info["images_encoded"] for x in (full, small)]
    assert encoded == [0, 2]
    resumed = json.loads((charts / "out" / "comparison.json").read_text())["contenders"][0]
    for name in ("seconds_per_chart", "weights_bytes", "peak_memory_bytes"):
        assert resumed[name] == full[name]


def test_failing_model_is_reported_and_others_complete(cli, tiny, charts):
    models = f"{tiny('deplot')},no-such-model,{tiny('tinychart')}"
    options = ("--max-patches", MAX_PATCHES, "--max-tokens", 60, "--k", 1, "--json")
    report = json.loads(cli("compare", charts, "--model", models, *options, status=1).stdout)
    assert [*report["failures"]] == ["no-such-model"]
    assert [line["ensemble"]["agreement"] for line in report["contenders"]] == [100, 100]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--precision", "bf16"], "two or more"),
        (["--precision", "bf16,int3"], "precision must be one of"),
        (["--precision", "bf16,nf4", "--truth", "truth/red.csv"], "no table for 1 of the charts"),
    ],
)
def test_invalid_options_are_rejected_before_inference(cli, charts, truth, options, cause):
    assert cause in cli("compare", charts, *options, status=2).stderr
    assert not Path("chartlocal-compare").exists()


def make_reply(values):
    return "k,v\n" + "".join(
        f"{label * 5},{x}\n" for label, x in zip("abcdef", values, strict=True)
    )


def make_run(seed, noise, bias=0):
    """30 charts of six bars at 100, each read 9 times."""
    values = np.random.default_rng(seed).normal(100 + bias, noise, (30, 9, 6))
    info = dict.fromkeys(["model", "precision", "engine", "device"], "")
    run = SimpleNamespace(directory="", info=info | {"resources": {}, "settings": {"k": 9}})
    return CompletedRun(run, [chartlocal.ensemble([*map(make_reply, chart)]) for chart in values])


@pytest.mark.parametrize(
    ("contender", "with_truth", "words"),
    [
        ({"noise": 4}, True, ["can't tell b from a in accuracy"]),
        ({"noise": 4}, False, ["no more than two seeds do"]),
        ({"noise": 4, "bias": 12}, True, ["b is less accurate", "does not win that back"]),
        ({"noise": 4, "bias": 12}, False, ["b differs from a by more than two seeds"]),
        ({"noise": 7}, True, ["ensembling wins that back"]),
        ({"noise": 0.5}, True, ["b is more accurate"]),
    ],
)
def test_verdict_distinguishes_degradation_from_noise(contender, with_truth, words):
    truths = [parse_text_table(make_reply([100] * 6))] * 30 if with_truth else None
    report = compute_comparison(
        {"a": make_run(0, 4), "b": make_run(2, **contender)}, make_run(1, 4), truths
    )
    (verdict,) = write_verdicts(report)
    assert all(part in verdict for part in words), verdict
