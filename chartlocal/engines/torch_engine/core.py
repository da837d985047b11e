"""The engine's step: admit and prefill, launch a batch, and process the oldest batch's tokens."""

import gc
import logging
from collections import Counter, deque
from dataclasses import dataclass

import torch

from chartlocal.engines.interface import MEMORY_ADVICE
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.model_runner import ModelRunner, PendingTokens
from chartlocal.engines.torch_engine.request import Request
from chartlocal.engines.torch_engine.sampler import NON_FINITE_TOKEN
from chartlocal.engines.torch_engine.scheduler import Scheduler
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.errors import ChartError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LaunchedStep:
    entries: list[tuple[Request, TokenTree, slice]]
    """Each request, its tree at launch, and its part of the sampled tokens."""
    tokens: PendingTokens


class EngineCore:
    """The state of one `TorchEngine.run`. It adds its event counts to `counters`."""

    def __init__(
        self, runner: ModelRunner, scheduler: Scheduler, precision: str, counters: Counter[str]
    ) -> None:
        self.scheduler, self._runner = scheduler, runner
        self._precision, self._counters = precision, counters
        self._in_flight: deque[LaunchedStep] = deque()
        self._finished: list[Request] = []

    @property
    def is_idle(self) -> bool:
        return not (self.scheduler.waiting or self.scheduler.running)

    def step(self) -> list[Request]:
        """Return the requests that finished or failed."""
        is_out_of_memory = False
        try:
            self._prefill_admitted()
            max_in_flight = self.scheduler.pipeline_depth if self._launch_batch() else 1
            while len(self._in_flight) >= max_in_flight:
                self._process_output(self._in_flight.popleft())
        except torch.OutOfMemoryError:
            is_out_of_memory = True  # handled below, as the traceback still references tensors
        if is_out_of_memory:
            self._recover_from_out_of_memory()
        finished, self._finished = self._finished, []
        return finished

    def _prefill_admitted(self) -> None:
        is_batched = self._runner.model.supports_batched_prefill
        max_count = self.scheduler.plan.max_prefill_batch_size if is_batched else 1
        if not (requests := self.scheduler.admit_requests(max_count)):
            return
        try:
            prefixes = self._runner.prefill([request.model_input for request in requests])
        except ChartError as error:
            for request in requests:
                self._finish_request(request, str(error))
            return
        self._counters["images_encoded"] += len(requests)
        for request, prefix in zip(requests, prefixes, strict=True):
            request.start(prefix)

    def _launch_batch(self) -> bool:
        in_flight = {request for step in self._in_flight for request, *_ in step.entries}
        batch, entries = StepBatch(), []
        for request in self.scheduler.schedule_step(in_flight):
            assert request.tree is not None
            start = len(batch.sample_rows)
            request.tree.add_to_batch(batch)
            entries.append((request, request.tree, slice(start, len(batch.sample_rows))))
        if not entries:
            return False
        self._in_flight.append(LaunchedStep(entries, self._runner.launch_step(batch)))
        self._counters["steps"] += 1
        self._counters["rows"] += len(batch.tokens)
        self._counters["slots_read"] += sum(
            cache.length + cache.cross_length for cache in batch.caches
        )
        return True

    def _process_output(self, step: LaunchedStep) -> None:
        tokens = step.tokens.wait()
        for request, tree, token_range in step.entries:
            if request.tree is not tree:  # preempted after the launch
                continue
            if NON_FINITE_TOKEN in (sampled_tokens := tokens[token_range]):
                advice = "use bf16 or fp32" if self._precision != "fp32" else "check the weights"
                message = f"non-finite logits with --precision {self._precision}; {advice}"
                self._finish_request(request, message)
                continue
            request.advance(sampled_tokens)
            if request.is_finished:
                self._finish_request(request)

    def _finish_request(self, request: Request, error: str | None = None) -> None:
        if error:
            request.job.fail(error)
        self.scheduler.remove_request(request)
        self._finished.append(request)

    def _recover_from_out_of_memory(self) -> None:
        """Restart all running requests with half as many charts, or else half as many samples."""
        scheduler, running = self.scheduler, self.scheduler.running
        self._in_flight.clear()
        scheduler.max_running_count = max(1, len(running) // 2)
        if len(running) > 1:
            log.warning(
                "out of GPU memory: now decoding %d charts at a time", scheduler.max_running_count
            )
        elif running and running[0].group_size > 1:
            size = running[0].max_group_size = running[0].group_size // 2
            log.warning("out of GPU memory: now decoding %d samples at a time", size)
        elif running:
            message = f"out of GPU memory even for one sample at a time: {MEMORY_ADVICE}"
            self._finish_request(running[0], message)
            scheduler.reset_running_limit()  # the cause was this chart, not the batch size
        while running:
            scheduler.preempt_newest()
        gc.collect()
        torch.cuda.empty_cache()
