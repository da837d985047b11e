"""How the driver distributes and retries jobs, on a simulated Ray, and how a worker streams."""

import contextlib
import itertools
import random
from types import SimpleNamespace

import pytest

from chartlocal.datamodel.extraction import Extraction
from chartlocal.errors import ChartlocalError
from chartlocal.pipeline import cluster, ray_worker
from chartlocal.pipeline.executor import ModelIdentity
from chartlocal.pipeline.job import JobResult
from chartlocal.settings import Settings


def make_jobs(count):
    return [SimpleNamespace(job_id=job_id) for job_id in range(count)]


class SimulatedRay:
    """Completes a random pending call whenever the driver blocks. A call is (actor, job id)."""

    exceptions = SimpleNamespace(RayError=RuntimeError)

    def __init__(self, seed, crashing_job_ids):
        self.rng, self.crashing_job_ids = random.Random(seed), crashing_job_ids
        self.actor_count, self.queue_lengths = 0, []

    def cluster_resources(self):
        return {"CPU": 16}

    def nodes(self):
        return [{"Alive": True}] * 2

    def remote(self, actor_class):
        return SimpleNamespace(options=lambda **_: SimpleNamespace(remote=self.create_actor))

    def create_actor(self):
        actor_id = self.actor_count = self.actor_count + 1
        return SimpleNamespace(
            load_model=SimpleNamespace(remote=lambda *_: (actor_id, None)),
            process_job=SimpleNamespace(remote=lambda job, _: (actor_id, job.job_id)),
        )

    def wait(self, calls, timeout):
        if not timeout:
            return [], calls
        self.queue_lengths.append(len(calls))
        startups = [call for call in calls if call[1] is None]
        return [self.rng.choice(startups or calls)], []

    def get(self, call):
        _, job_id = call
        if job_id in self.crashing_job_ids:
            raise RuntimeError("the actor died")
        if job_id is None:
            return ModelIdentity(device="cuda:0")
        return JobResult(job_id, Extraction(status="ok")), {}

    def kill(self, actor):
        pass


@pytest.fixture
def run_on_cluster(monkeypatch):
    def run_jobs(job_count, seed=0, crashing_job_ids=()):
        ray = SimulatedRay(seed, crashing_job_ids)
        monkeypatch.setattr(cluster, "connect_to_ray", lambda _: contextlib.nullcontext(ray))
        executor = cluster.RayExecutor(Settings.from_options(model="none", workers=2))
        return [*executor.run(make_jobs(job_count), job_count)], ray

    return run_jobs


def test_windows_stay_full_while_jobs_remain(run_on_cluster):
    results, ray = run_on_cluster(1000)
    assert len(results) == 1000
    assert {*ray.queue_lengths[2:300]} == {2 * cluster.GPU_WINDOW_SIZE}


@pytest.mark.parametrize("seed", range(20))
def test_each_job_ends_once_and_only_crashing_jobs_fail(run_on_cluster, seed):
    crashing_job_ids = random.Random(seed).sample(range(40), 3)
    results, _ = run_on_cluster(40, seed, crashing_job_ids)
    assert sorted(result.job_id for result in results) == [*range(40)]
    failed_ids = {result.job_id for result in results if result.result.status == "failed"}
    assert failed_ids == {*crashing_job_ids}


def test_workers_that_crash_at_startup_are_an_error(run_on_cluster):
    with pytest.raises(ChartlocalError, match="crash at startup: the actor died"):
        run_on_cluster(1, crashing_job_ids=[None])


class BatchingExecutor:
    """Holds results back until it has `batch_size` jobs."""

    def __init__(self, batch_size):
        self.batch_size, self.expected_counts = batch_size, []

    def run(self, jobs, expected):
        self.expected_counts.append(expected)
        for batch in itertools.batched(jobs, self.batch_size, strict=False):
            yield from (JobResult(job.job_id, Extraction()) for job in batch)

    def get_statistics(self):
        return {}


def test_worker_streams_all_jobs_through_one_run():
    stream = ray_worker.JobStream(executor := BatchingExecutor(batch_size=4))
    futures = [stream.submit(job, expected_count=500) for job in make_jobs(100)]
    assert [future.result(timeout=60)[0].job_id for future in futures] == [*range(100)]
    assert executor.expected_counts == [500]


def test_executor_error_reaches_the_caller():
    stream = ray_worker.JobStream(BatchingExecutor(batch_size=0))
    with pytest.raises(ValueError, match="at least one"):
        stream.submit(*make_jobs(1), 1).result(timeout=60)
