"""The Ray actor, which streams the jobs that it receives through one `LocalExecutor`."""

import asyncio
import os
import queue
import threading
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from chartlocal.errors import ChartlocalError
from chartlocal.pipeline.executor import Executor, ModelIdentity
from chartlocal.pipeline.job import ChartJob, JobResult
from chartlocal.pipeline.local import LocalExecutor
from chartlocal.settings import Settings

type JobResponse = tuple[JobResult, dict[str, Any]]
"""A job's result and the worker's statistics so far."""


class JobStream:
    """Feeds jobs from any thread to one running `Executor.run`, so that they share batches."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.pending_jobs: queue.SimpleQueue[ChartJob] = queue.SimpleQueue()
        self.futures: dict[int, Future[JobResponse]] = {}
        self.thread: threading.Thread | None = None
        self.error: Exception | None = None
        self.lock = threading.Lock()

    def submit(self, job: ChartJob, expected_count: int) -> Future[JobResponse]:
        """Queue `job`. `expected_count` estimates how many jobs this worker gets in all."""
        future: Future[JobResponse] = Future()
        with self.lock:
            if self.error:
                raise self.error
            self.futures[job.job_id] = future
            self.pending_jobs.put(job)
            if not self.thread:
                self.thread = threading.Thread(target=self._run, args=[expected_count], daemon=True)
                self.thread.start()
        return future

    def _run(self, expected_count: int) -> None:
        """Process jobs until the worker is killed or the executor raises."""
        try:
            for result in self.executor.run(iter(self.pending_jobs.get, None), expected_count):
                self.futures.pop(result.job_id).set_result((result, self.executor.get_statistics()))
        except Exception as error:  # re-raised by every pending and later call
            with self.lock:
                self.error = error
            for future in self.futures.values():
                future.set_exception(error)


class Worker:
    """An async actor. It returns a `ChartlocalError` as a value, as Ray would wrap its message."""

    async def load_model(
        self, settings: Settings, core_count: int
    ) -> ModelIdentity | ChartlocalError:
        os.environ["OMP_NUM_THREADS"] = str(core_count)
        if not os.path.isdir(settings.models_dir or ""):  # the driver is on another machine
            settings = replace(settings, models_dir=None)
        try:
            executor = LocalExecutor(settings, core_count)
        except ChartlocalError as error:
            return error
        self.stream = JobStream(executor)
        return executor.identity

    async def process_job(
        self, job: ChartJob, expected_count: int
    ) -> JobResponse | ChartlocalError:
        try:
            return await asyncio.wrap_future(self.stream.submit(job, expected_count))
        except ChartlocalError as error:
            return error
