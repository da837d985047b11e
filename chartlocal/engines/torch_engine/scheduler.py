"""Continuous batching: which requests are admitted, stepped and preempted. It runs no model."""

import math
from collections import deque
from collections.abc import Collection

from chartlocal.engines.memory_plan import TorchMemoryPlan
from chartlocal.engines.torch_engine.request import Request
from chartlocal.engines.torch_engine.speculation import SpeculationPolicy

ESTIMATE_DECAY = 0.8


class Scheduler:
    """First come, first served. A request that runs alone is exempt from the KV cache budget."""

    def __init__(self, plan: TorchMemoryPlan, policy: SpeculationPolicy) -> None:
        self.plan, self._policy = plan, policy
        self.waiting: deque[Request] = deque()
        self.running: list[Request] = []
        """In order of admission."""
        self.preemption_count = 0
        self._expected_cache_bytes = 0.0
        """An estimate of a request's peak, so that admitted requests have room to grow."""
        self.reset_running_limit()

    @property
    def pipeline_depth(self) -> int:
        """Requests that fit one batch are not split, as each batch reads all the weights."""
        return max(1, math.ceil(len(self.running) / self.plan.max_batch_size))

    def reset_running_limit(self) -> None:
        self.max_running_count = self.plan.max_batch_size * self.plan.max_steps_in_flight

    def admit_requests(self, max_count: int) -> list[Request]:
        """Move up to `max_count` requests from `waiting` to `running`, and return them."""
        admitted: list[Request] = []
        while self.waiting and len(admitted) < max_count and self._can_admit():
            admitted.append(self.waiting.popleft())
            self.running.append(admitted[-1])
        return admitted

    def schedule_step(self, in_flight: Collection[Request]) -> list[Request]:
        """Select requests that are not `in_flight`, propose their drafts and reserve slots."""
        ready = [request for request in self.running if request not in in_flight]
        selected = ready[: math.ceil(len(self.running) / self.pipeline_depth)]
        for request in selected:
            if request.tree is None:  # preempted by an older request of this step
                continue
            row_count = request.tree.propose_drafts(self._policy, len(selected))
            if request.tree.cache.reserve_slots(row_count):
                request.peak_cache_bytes = max(request.peak_cache_bytes, request.cache_bytes)
                self._enforce_budget()
        return [request for request in selected if request.tree]

    def remove_request(self, request: Request) -> None:
        self.running.remove(request)
        request.free_cache()
        self._expected_cache_bytes *= ESTIMATE_DECAY
        self._expected_cache_bytes += (1 - ESTIMATE_DECAY) * request.peak_cache_bytes

    def preempt_newest(self) -> None:
        """Free the newest request's cache. It restarts from prefill before any waiting request."""
        request = self.running.pop()
        self._expected_cache_bytes = max(self._expected_cache_bytes, request.peak_cache_bytes)
        request.free_cache()
        self.waiting.appendleft(request)
        self.preemption_count += 1

    def _can_admit(self) -> bool:
        if not self.running:
            return True
        sizes = [request.cache_bytes for request in self.running]
        expected = max(self._expected_cache_bytes, sum(sizes) / len(sizes))
        reserved = sum(max(size, expected) for size in sizes)
        has_memory = reserved + expected <= self.plan.kv_cache_bytes
        return has_memory and len(self.running) < self.max_running_count

    def _enforce_budget(self) -> None:
        budget = self.plan.kv_cache_bytes
        while self.running[1:] and sum(request.cache_bytes for request in self.running) > budget:
            self.preempt_newest()
