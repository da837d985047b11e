"""`VllmEngine`'s queueing, retries and cancellation, against a fake host process."""

import queue
import threading
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import SamplingParams
from chartlocal.engines.job_queue import JobQueue
from chartlocal.engines.vllm_engine import engine as engine_module
from chartlocal.engines.vllm_engine.messages import (
    EngineFailure,
    GenerationResponse,
    HostConfig,
    HostReady,
)
from chartlocal.errors import ChartlocalError
from chartlocal.models.placement import Placement
from chartlocal.settings import Settings

K = 20
BATCH_SIZE = 256
OUT_OF_MEMORY = EngineFailure.from_exception(torch.OutOfMemoryError("CUDA out of memory"))


class FakeJob:
    def __init__(self):
        self.samples = []

    def get_image(self):
        return "image"

    def get_next_params(self):
        return [SamplingParams(1.0, seed) for seed in range(len(self.samples), K)]

    def add(self, samples):
        self.samples += samples


class FakeHost:
    """Answers its oldest request only when the engine waits for it."""

    def __init__(self, failure):
        self.failure, self.config, self.is_started = failure, None, False
        self.requests, self.queue_lengths = deque(), []

    def send(self, message):
        if isinstance(message, HostConfig):
            self.config = message
        elif message.params:
            self.requests.append(message)

    def receive(self, timeout_seconds):
        if not self.is_started:
            self.is_started = True
            return HostReady(BATCH_SIZE)
        if not timeout_seconds or not self.requests or self.failure == "hang":
            return None
        if self.failure:
            return self.failure
        self.queue_lengths.append(len(self.requests))
        request = self.requests.popleft()
        return GenerationResponse(request.chart_id, [Sample("")] * len(request.params), None, {})

    def close(self):
        self.requests.clear()


@pytest.fixture
def make_engine(monkeypatch):
    """Returns an engine whose successive hosts fail with `failures`, and the list of its hosts."""

    def create_engine(*failures):
        hosts, remaining_failures = [], iter(failures)

        def start_host(device):
            hosts.append(FakeHost(next(remaining_failures, None)))
            return hosts[-1]

        monkeypatch.setattr(engine_module, "HostProcess", start_host)
        family, placement = SimpleNamespace(directory=Path()), Placement(torch.device(0), "bf16")
        return engine_module.VllmEngine(family, "", placement, Settings.from_options(k=K)), hosts

    return create_engine


class PrefetchedQueue(JobQueue):
    """Has every job at hand, as when loading is faster than sampling."""

    def get(self, block):
        return super().get(block=True)


def test_host_has_more_than_a_batch_queued_while_jobs_remain(make_engine, monkeypatch):
    monkeypatch.setattr(engine_module, "JobQueue", PrefetchedQueue)
    engine, hosts = make_engine()
    assert len([*engine.run(FakeJob() for _ in range(200))]) == 200
    assert min(hosts[0].queue_lengths[:150]) * K > BATCH_SIZE
    assert max(hosts[0].queue_lengths) * K < 3 * BATCH_SIZE


def test_result_does_not_wait_for_the_next_job(make_engine):
    engine, _ = make_engine()
    jobs = queue.SimpleQueue()
    jobs.put(job := FakeJob())
    results = engine.run(iter(jobs.get, None))
    assert next(results) is job
    jobs.put(None)
    assert [*results] == []


def test_consecutive_runs_share_one_host(make_engine):
    engine, hosts = make_engine()
    jobs = [*engine.run([FakeJob()]), *engine.run([FakeJob()])]
    assert [len(job.samples) for job in jobs] == [K, K]
    assert len(hosts) == 1


def test_out_of_memory_resubmits_all_jobs_in_low_memory_mode(make_engine):
    engine, hosts = make_engine(OUT_OF_MEMORY)
    assert [len(job.samples) for job in engine.run([FakeJob(), FakeJob()])] == [K, K]
    assert [host.config.low_memory_mode for host in hosts] == [False, True]


def test_second_out_of_memory_is_an_error(make_engine):
    engine, _ = make_engine(OUT_OF_MEMORY, OUT_OF_MEMORY)
    with pytest.raises(ChartlocalError, match="vLLM is out of memory"):
        [*engine.run([FakeJob()])]


def test_cuda_fault_is_reported_without_a_retry(make_engine):
    error = RuntimeError("CUDA error: an illegal memory access was encountered")
    engine, hosts = make_engine(EngineFailure.from_exception(error))
    with pytest.raises(ChartlocalError, match=r"vLLM stopped: .*illegal memory access"):
        [*engine.run([FakeJob()])]
    assert len(hosts) == 1


def test_cancel_ends_a_run_that_waits_for_the_host(make_engine):
    engine, hosts = make_engine("hang")

    class CancellingJob(FakeJob):
        def get_image(self):
            threading.Thread(target=engine.cancel).start()

    assert [*engine.run([CancellingJob()])] == []
    assert len(hosts) == 1
    assert engine.host is None
