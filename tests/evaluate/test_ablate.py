import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import chartlocal
from chartlocal.evaluate.replay import Replay
from chartlocal.settings import Settings

HIGH_TEMPERATURE = ("--k", 9, "--temperature", 1.9)


@pytest.fixture
def ablate(cli, truth):
    return lambda *runs: json.loads(cli("ablate", *runs, "--truth", truth, "--json").stdout)


def test_ablation_scores_equal_those_of_real_runs(extract, cli, ablate, charts, truth):
    extract(charts, *HIGH_TEMPERATURE)
    (run,) = ablate("out")["runs"]
    scores = set()
    for name, value, options in [
        ("k", 1, ["--k", 1]),
        ("aggregator", "mean", ["--aggregator", "mean"]),
        ("min_support", 0, ["--min-support", 0]),
        ("patience", 1, ["--early-stop", "--patience", 1]),
    ]:
        extract(charts, *HIGH_TEMPERATURE, *options)
        (line,) = (line for line in run["ablations"][name] if line["value"] == value)
        real = json.loads(cli("eval", "out", "--truth", truth, "--json").stdout)
        assert line["rms_f1"] == pytest.approx(real["rms_f1"])
        assert line["samples"] == chartlocal.read_run("out").summary()["samples"].mean()
        scores.add(line["rms_f1"])
    assert len(scores) > 1, "the settings must give different scores"


def test_several_runs_are_ablated_without_model_or_images(extract, cli, ablate, charts, truth):
    for temperature in (0.5, 1.9):
        extract(charts, "--k", 4, "--temperature", temperature)
        shutil.move("out", f"at-{temperature}")
    shutil.rmtree(charts)
    runs = ablate("at-0.5", "at-1.9")["runs"]
    assert [(run["temperature"], run["seconds_per_chart"] > 0) for run in runs] == [
        (0.5, True),
        (1.9, True),
    ]
    assert runs[0]["rms_f1"] == 100
    for name in ("accuracy", "stopping", "runs"):
        assert "</svg>" in Path("chartlocal-ablate", f"{name}.svg").read_text()
    assert "Seconds a chart" in cli("ablate", "at-0.5", "at-1.9", "--truth", truth).stdout


def test_a_run_that_mixes_temperatures_is_refused(extract, cli, charts, truth):
    extract(charts / "red.png", "--k", 2)
    extract(charts / "blue.png", "--k", 2, "--temperature", 0.1)
    assert "different temperature" in cli("ablate", "out", "--truth", truth, status=2).stderr


REPLIES = st.sampled_from(["no table", "k|v\na|1\nb|2", "k|v\na|1\nb|3", "k|v\na|1.001\nc|9"])


@given(
    st.lists(REPLIES, min_size=1, max_size=12),
    st.integers(1, 12),
    st.fixed_dictionaries(
        {
            "method": st.sampled_from(["default", "paper"]),
            "early_stop": st.booleans(),
            "patience": st.integers(1, 3),
        }
    ),
)
def test_a_replay_equals_a_live_ensemble(replies, k, options):
    replies = ["k|v\na|1", *replies]
    outcome = Replay([*map(chartlocal.Sample, replies)]).run_ensemble(
        Settings.from_options(k=k, **options)
    )
    live = chartlocal.ensemble(replies[:k], **options)
    assert (outcome.table, outcome.sample_count) == (live.table, len(live.samples))
    assert outcome.converged == bool(live.converged)
