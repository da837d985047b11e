"""The engine for `--server`. It needs no weights, and does not import torch."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from typing import Any

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import Job, SamplingParams
from chartlocal.engines.job_queue import JobQueue
from chartlocal.engines.server_client import ServerClient
from chartlocal.errors import ChartError

MAX_CONCURRENT_REQUESTS = 8


class ServerEngine:
    name = "server"

    def __init__(self, client: ServerClient) -> None:
        self._client = client
        self._jobs: JobQueue[Any] | None = None
        self._results: SimpleQueue[Any] = SimpleQueue()
        """Finished jobs and exceptions, and None from each thread that ends."""

    def run[AnyJob: Job](self, jobs: Iterable[AnyJob]) -> Iterator[AnyJob]:
        results = self._results = SimpleQueue()
        queue = self._jobs = JobQueue(jobs, MAX_CONCURRENT_REQUESTS)
        # Daemon threads, so that Ctrl-C doesn't wait for the server.
        for _ in range(MAX_CONCURRENT_REQUESTS):
            threading.Thread(target=self._serve_jobs, args=(queue, results), daemon=True).start()
        try:
            running_count = MAX_CONCURRENT_REQUESTS
            while running_count and not queue.is_closed:
                if isinstance(result := results.get(), Exception):
                    raise result
                if result is None:
                    running_count -= 1
                else:
                    yield result
            queue.raise_if_failed()
        finally:
            queue.close()

    def cancel(self) -> None:
        if self._jobs:
            self._jobs.close()
        self._results.put(None)

    def get_statistics(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        self._client.close()

    def _serve_jobs(self, queue: JobQueue[Any], results: SimpleQueue[Any]) -> None:
        try:
            while job := queue.get(block=True):
                self._complete_job(job)
                results.put(job)
        except Exception as error:
            results.put(error)
        results.put(None)

    def _complete_job(self, job: Job) -> None:
        image_url = self._client.encode_image(job.get_image())
        try:
            while params := job.get_next_params():
                groups = itertools.groupby(params, lambda item: item.temperature)
                job.add([x for _, group in groups for x in self._sample(image_url, [*group])])
        except ChartError as error:
            job.fail(str(error))

    def _sample(self, image_url: str, params: list[SamplingParams]) -> list[Sample]:
        """Request all samples at once, then the missing ones with their own seeds."""
        samples: list[Sample] = []
        while missing_count := len(params) - len(samples):
            samples += self._client.request_samples(image_url, params[len(samples)], missing_count)
        return samples
