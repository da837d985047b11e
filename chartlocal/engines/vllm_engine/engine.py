"""The `Engine` that keeps many charts in flight in a vLLM host process."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

import torch

from chartlocal.engines.interface import MEMORY_ADVICE, Job
from chartlocal.engines.job_queue import JobQueue
from chartlocal.engines.vllm_engine.host_process import HostProcess
from chartlocal.engines.vllm_engine.messages import (
    EngineFailure,
    GenerationRequest,
    GenerationResponse,
    HostConfig,
    HostMessage,
    HostReady,
)
from chartlocal.errors import ChartlocalError
from chartlocal.models.family import Family
from chartlocal.models.placement import Placement
from chartlocal.settings import Settings

log = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.02
PREFETCH_JOB_COUNT = 16
QUEUED_BATCH_COUNT = 2
"""Sequences in flight, in units of vLLM's batch size. The surplus waits in the host, which refills
the batch while the caller is busy with a result."""
MAX_CHARTS_IN_FLIGHT = {"cuda": 160, "cpu": 2}
"""Bounds the memory for images when each chart has few samples."""


class VllmEngine:
    name = "vllm"

    def __init__(
        self, family: Family, weights_hash: str, placement: Placement, settings: Settings
    ) -> None:
        self.placement = placement
        # The host sees a single GPU, so its device has no index.
        host_placement = replace(placement, device=torch.device(placement.device.type))
        self.config = HostConfig(family.directory, weights_hash, settings, host_placement)
        self.host: HostProcess | None = None
        self.max_chart_count = 1
        self.job_queue: JobQueue[Any] | None = None
        self.chart_ids = itertools.count()
        self.in_flight_jobs: dict[int, Any] = {}
        self.statistics: dict[str, Any] = {"images_encoded": 0, "prefix_hit_rate": None}

    def run[AnyJob: Job](self, jobs: Iterable[AnyJob]) -> Iterator[AnyJob]:
        job_queue = self.job_queue = JobQueue(jobs, capacity=PREFETCH_JOB_COUNT)
        try:
            while self.in_flight_jobs or not job_queue.is_exhausted:
                has_capacity = len(self.in_flight_jobs) < self.max_chart_count
                job = job_queue.get(block=not self.in_flight_jobs) if has_capacity else None
                if job and job.get_next_params():
                    self._submit(next(self.chart_ids), job)
                elif job:
                    yield job
                if self.in_flight_jobs:
                    yield from self._collect(timeout_seconds=0 if job else POLL_INTERVAL_SECONDS)
            job_queue.raise_if_failed()
        except CancelledError:
            pass
        finally:
            job_queue.close()
            if self.in_flight_jobs:  # their responses must not reach a later run
                self.in_flight_jobs.clear()
                self.close()

    def cancel(self) -> None:
        if self.job_queue:
            self.job_queue.close()

    def get_statistics(self) -> dict[str, Any]:
        return self.statistics

    def close(self) -> None:
        if self.host:
            self.host.close()
            self.host = None

    def _get_host(self) -> HostProcess:
        """Return the running host, starting it if necessary."""
        while self.host is None:
            log.info("starting vLLM")
            self.host = HostProcess(self.placement.device)
            self.host.send(self.config)
            while not (message := self._receive(POLL_INTERVAL_SECONDS)):
                pass
            match message:
                case EngineFailure() as failure:
                    self._handle_failure(failure)
                case HostReady(max_sequence_count):
                    sequence_count = QUEUED_BATCH_COUNT * max_sequence_count
                    self.max_chart_count = min(
                        MAX_CHARTS_IN_FLIGHT[self.placement.device.type],
                        math.ceil(sequence_count / self.config.settings.k),
                    )
        return self.host

    def _receive(self, timeout_seconds: float) -> HostMessage | None:
        if self.job_queue and self.job_queue.is_closed:
            raise CancelledError
        return self._get_host().receive(timeout_seconds)

    def _submit(self, chart_id: int, job: Job) -> None:
        self.in_flight_jobs[chart_id] = job
        self._get_host().send(GenerationRequest(chart_id, job.get_next_params(), job.get_image()))

    def _collect(self, timeout_seconds: float) -> Iterator[Any]:
        """Handle one message from the host, and yield its job if that is complete."""
        match self._receive(timeout_seconds):
            case EngineFailure() as failure:
                self._handle_failure(failure)
                for chart_id, pending_job in self.in_flight_jobs.items():
                    self._submit(chart_id, pending_job)
            case GenerationResponse(chart_id, samples, error, statistics):
                self.statistics = statistics
                job: Job = self.in_flight_jobs[chart_id]
                if error:
                    job.fail(error)
                else:
                    job.add(samples)
                next_params = job.get_next_params()
                self._get_host().send(GenerationRequest(chart_id, next_params))
                if not next_params:
                    yield self.in_flight_jobs.pop(chart_id)

    def _handle_failure(self, failure: EngineFailure) -> None:
        """Stop the host. After the first out-of-memory error, the next host uses less memory."""
        self.close()
        if not failure.is_out_of_memory:
            raise ChartlocalError(f"vLLM stopped: {failure.message}")
        if self.config.low_memory_mode:
            raise ChartlocalError(f"vLLM is out of memory: {MEMORY_ADVICE}.\n{failure.message}")
        log.warning("out of memory: restarting vLLM with smaller batches")
        self.config = replace(self.config, low_memory_mode=True)
