"""The torch engine's implementation of `Engine`."""

import contextlib
import gc
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, cast

import torch

from chartlocal.engines.interface import MEMORY_ADVICE, Job
from chartlocal.engines.job_queue import JobQueue
from chartlocal.engines.memory_plan import (
    CPU_PLAN,
    MAX_PREFILL_BATCH_SIZE,
    TorchMemoryPlan,
    plan_torch_memory,
)
from chartlocal.engines.resources import measure_resource_usage
from chartlocal.engines.torch_engine.core import EngineCore
from chartlocal.engines.torch_engine.model_runner import ModelRunner
from chartlocal.engines.torch_engine.request import Request
from chartlocal.engines.torch_engine.scheduler import Scheduler
from chartlocal.engines.torch_engine.speculation import POLICIES
from chartlocal.errors import ChartlocalError
from chartlocal.models.family import Family
from chartlocal.models.placement import Placement

PREFETCH_COUNT = 2 * MAX_PREFILL_BATCH_SIZE


class TorchEngine:
    name = "torch"

    def __init__(
        self,
        family: Family,
        placement: Placement,
        max_tokens: int,
        *,
        plan: TorchMemoryPlan | None = None,
        use_triton: bool | None = None,
        use_cuda_graphs: bool = True,
    ) -> None:
        """`plan` defaults to one for the device's free memory, and `use_triton` to on for a GPU."""
        self.family, self.placement, self.max_tokens = family, placement, max_tokens
        self.counters: Counter[str] = Counter()
        self._is_gpu = placement.device.type == "cuda"
        self._plan = plan
        self._use_triton = self._is_gpu if use_triton is None else use_triton
        self._use_cuda_graphs = self._is_gpu and use_cuda_graphs
        self._runner: ModelRunner | None = None
        self._incoming: JobQueue[Request] | None = None

    def run[AnyJob: Job](self, jobs: Iterable[AnyJob]) -> Iterator[AnyJob]:
        # Creating a request preprocesses its image, which thus happens on the queue's thread.
        requests = (Request(job, self.family, self.max_tokens) for job in jobs)
        incoming = self._incoming = JobQueue(requests, PREFETCH_COUNT)
        with contextlib.closing(incoming):
            for request in self._serve_requests(incoming):
                yield cast(AnyJob, request.job)
        incoming.raise_if_failed()

    def cancel(self) -> None:
        if self._incoming:
            self._incoming.close()

    def get_statistics(self) -> dict[str, Any]:
        statistics: dict[str, Any] = {"images_encoded": self.counters["images_encoded"]}
        if self._runner:
            statistics["resources"] = measure_resource_usage(self._runner.model.weight_bytes)
        return statistics

    def close(self) -> None:
        self.cancel()
        self._runner = None
        gc.collect()
        torch.cuda.empty_cache()

    def _serve_requests(self, incoming: JobQueue[Request]) -> Iterator[Request]:
        core: EngineCore | None = None
        while not incoming.is_closed:
            for _ in range(PREFETCH_COUNT - (len(core.scheduler.waiting) if core else 0)):
                request = incoming.get(block=core is None or core.is_idle)
                if request is None:
                    break
                if request.is_finished:
                    yield request
                else:
                    core = core or self._create_core()
                    core.scheduler.waiting.append(request)
            if core and not core.is_idle:
                with self._use_device():
                    finished = core.step()
                yield from finished
            elif incoming.is_exhausted:
                break
        self.counters["preemptions"] += core.scheduler.preemption_count if core else 0

    def _create_core(self) -> EngineCore:
        with self._use_device():
            plan = self._plan = self._plan or self._plan_memory()
            runner = self._runner = self._runner or self._load_runner(plan)
        scheduler = Scheduler(plan, POLICIES[self.placement.device.type])
        return EngineCore(runner, scheduler, self.placement.precision, self.counters)

    def _plan_memory(self) -> TorchMemoryPlan:
        if not self._is_gpu:
            return CPU_PLAN
        torch.cuda.empty_cache()
        free_bytes, _ = torch.cuda.mem_get_info()
        return plan_torch_memory(self.family.estimate_footprint(), self.placement, free_bytes)

    def _load_runner(self, plan: TorchMemoryPlan) -> ModelRunner:
        try:
            model = self.family.load_torch_model(self.placement)
        except torch.OutOfMemoryError as error:
            message = f"the model doesn't fit in GPU memory: {MEMORY_ADVICE}"
            raise ChartlocalError(message) from error
        return ModelRunner(
            model,
            self.placement.device,
            plan.max_batch_size,
            use_triton=self._use_triton,
            use_cuda_graphs=self._use_cuda_graphs,
        )

    @contextlib.contextmanager
    def _use_device(self) -> Iterator[None]:
        """Both settings are per thread, so they must not be held across a `yield` of `run`."""
        with torch.inference_mode(), contextlib.ExitStack() as stack:
            if self._is_gpu:
                stack.enter_context(torch.cuda.device(self.placement.device))
            yield
