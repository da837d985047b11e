"""Continuous batching: in fp32 a chart's samples depend only on its image and its seeds."""

import functools
import random
import sys
import threading
from dataclasses import replace

import pytest
import torch

from chartlocal.engines.memory_plan import CPU_PLAN
from chartlocal.engines.torch_engine import kv_cache
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.errors import ChartError
from chartlocal.models.placement import Placement
from chartlocal.models.registry import open_family
from chartlocal.settings import Settings

from tiny.charts import MAX_PATCHES, VALUES, draw_chart
from tiny.fakes import MarkovDecoder, RecordingJob, create_params

TIMEOUT_SECONDS = 60


def create_jobs():
    """Seven charts, with greedy samples, several rounds, and a round of more than one group."""
    images = [draw_chart(name) for name in VALUES]
    rounds = [
        [create_params([0], 0.0) + create_params(range(4), 2.0)],
        [create_params(range(2), 2.5), create_params(range(2, 8), 2.5)],
        [create_params([0], 0.0)],
        [create_params(range(35), 1.5)],
        [],
        [create_params(range(50, 56), 3.0)],
        [create_params(range(60, 63), 2.0)],
    ]
    return [RecordingJob(images[index % 2], *params) for index, params in enumerate(rounds)]


@pytest.fixture(scope="module")
def create_engine(tiny):
    def create(family_name, device="cpu", **plan_changes):
        family = open_family(tiny(family_name), Settings.from_options(max_patches=MAX_PATCHES))
        placement = Placement(torch.device(device), "fp32")
        return TorchEngine(family, placement, 40, plan=replace(CPU_PLAN, **plan_changes))

    return create


@pytest.fixture(scope="module")
def get_unbatched_samples(create_engine):
    @functools.cache
    def get_samples(family_name, device):
        engine = create_engine(family_name, device)
        samples = [job.samples for single in create_jobs() for job in engine.run([single])]
        assert len(set(samples[5])) > 3
        return samples

    return get_samples


def run_jobs(engine, seed=0):
    """Run the jobs in a random order, and return their samples in the original order."""
    jobs = create_jobs()
    finished = list(engine.run(random.Random(seed).sample(jobs, len(jobs))))
    assert sorted(map(id, finished)) == sorted(map(id, jobs))
    return [job.samples for job in jobs]


@pytest.mark.parametrize(("max_batch_size", "max_steps_in_flight"), [(8, 1), (2, 2)])
@pytest.mark.parametrize("family_name", ["deplot", "tinychart", "qwen3"])
def test_samples_are_independent_of_batch_size_and_neighbors(
    create_engine, get_unbatched_samples, device, family_name, max_batch_size, max_steps_in_flight
):
    engine = create_engine(
        family_name,
        device,
        max_batch_size=max_batch_size,
        max_steps_in_flight=max_steps_in_flight,
        max_prefill_batch_size=3,
    )
    assert run_jobs(engine, seed=max_batch_size) == get_unbatched_samples(family_name, device)
    assert engine.get_statistics()["images_encoded"] == 6


@pytest.mark.parametrize("max_steps_in_flight", [1, 2])
def test_preemption_changes_no_sample(
    create_engine, get_unbatched_samples, monkeypatch, device, max_steps_in_flight
):
    # Caches then grow in small increments, after the scheduler has admitted several charts.
    monkeypatch.setattr(kv_cache, "MIN_SPARE_SLOTS", 8)
    monkeypatch.setattr(kv_cache, "SPARE_STEP_COUNT", 2)
    engine = create_engine(
        "deplot",
        device,
        kv_cache_bytes=500_000,
        max_batch_size=4 // max_steps_in_flight,
        max_steps_in_flight=max_steps_in_flight,
    )
    assert run_jobs(engine) == get_unbatched_samples("deplot", device)
    assert engine.counters["preemptions"] > 0


@pytest.mark.parametrize(
    ("owner", "method_name", "failing_calls"),
    [
        (ModelRunner, "prefill", {2}),
        (ModelRunner, "launch_step", {9, 30, 31}),
        (kv_cache.KVCache, "_record_allocation", {4}),
    ],
)
def test_out_of_memory_retries_change_no_sample(
    create_engine, get_unbatched_samples, monkeypatch, caplog, owner, method_name, failing_calls
):
    expected = get_unbatched_samples("deplot", "cpu")
    method, calls = getattr(owner, method_name), []

    def fail_sometimes(*arguments):
        calls.append(method(*arguments))
        if len(calls) in failing_calls:
            raise torch.OutOfMemoryError
        return calls[-1]

    monkeypatch.setattr(owner, method_name, fail_sometimes)
    engine = create_engine("deplot")
    jobs = create_jobs()
    list(engine.run(jobs[index] for index in (3, 0, 1, 5, 6, 2, 4)))
    assert [job.samples for job in jobs] == expected
    assert "out of GPU memory" in caplog.text


def test_missing_triton_falls_back_to_sdpa(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "chartlocal.engines.torch_engine.triton_attention", None)
    engine = MarkovDecoder().create_engine(8, use_triton=True)
    (job,) = engine.run([RecordingJob(None, create_params([0]))])
    assert len(job.samples[0].text) == 8
    assert caplog.text.count("no Triton kernels") == 1


class FailingDecoder(MarkovDecoder):
    """The "image" names the failure."""

    supports_batched_prefill = False

    def prefill(self, inputs):
        if inputs == ["too long"]:
            raise ChartError("the prompt is too long")
        (prefix,) = super().prefill(inputs)
        return [replace(prefix, position=1000 * (inputs == ["overflow"]))]

    def decode(self, tokens, positions, cache):
        logits = super().decode(tokens, positions, cache)
        return logits.masked_fill(positions[:, None] > 1005, torch.nan)


@pytest.mark.parametrize(
    ("failure", "message"), [("too long", "is too long"), ("overflow", "non-finite logits")]
)
def test_failing_chart_does_not_affect_its_neighbors(failure, message):
    first, failing, last = jobs = [
        RecordingJob(image, create_params(range(3))) for image in ("", failure, "")
    ]
    assert len(list(FailingDecoder().create_engine(30).run(jobs))) == 3
    assert message in failing.error
    assert failing.samples == []
    assert first.samples == last.samples != []


def test_blocked_iterator_does_not_stall_running_charts():
    first_is_finished = threading.Event()

    def generate_jobs():
        yield RecordingJob(None, create_params([0]))
        assert first_is_finished.wait(TIMEOUT_SECONDS)
        yield RecordingJob(None, create_params([1]))

    finished = MarkovDecoder().create_engine(20).run(generate_jobs())
    assert next(finished).samples
    first_is_finished.set()
    assert len(list(finished)) == 1


def test_iterator_error_is_raised_after_running_charts_finish():
    def generate_jobs():
        yield RecordingJob(None, create_params([0]))
        raise OSError("disk full")

    finished = MarkovDecoder().create_engine(20).run(generate_jobs())
    assert next(finished).samples
    with pytest.raises(OSError, match="disk full"):
        next(finished)


def test_cancel_ends_a_blocked_run_and_the_engine_stays_usable():
    engine, may_continue = MarkovDecoder().create_engine(20), threading.Event()

    def generate_jobs():
        yield RecordingJob(None, create_params([0]))
        may_continue.wait(TIMEOUT_SECONDS)
        yield RecordingJob(None, create_params([1]))

    finished = engine.run(generate_jobs())
    first = next(finished)
    threading.Timer(0.05, engine.cancel).start()
    assert list(finished) == []
    may_continue.set()
    (repeated,) = engine.run([RecordingJob(None, create_params([0]))])
    assert repeated.samples == first.samples


def test_jobs_without_sampling_do_not_load_the_model():
    engine = MarkovDecoder().create_engine(20)
    assert len(list(engine.run(RecordingJob(None) for _ in range(30)))) == 30
    assert engine.get_statistics() == {"images_encoded": 0}


def test_endless_iterator_is_read_only_a_bounded_distance_ahead():
    created = []

    def generate_jobs():
        while True:
            created.append(RecordingJob(None, create_params([0])))
            yield created[-1]

    finished = MarkovDecoder().create_engine(20).run(generate_jobs())
    for _ in range(40):
        next(finished)
    finished.close()
    assert len(created) < 40 + 30
