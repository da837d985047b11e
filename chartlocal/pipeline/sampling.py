"""The sampling stage's state for one chart. It implements the engines' `Job` protocol."""

import time
from collections.abc import Sequence

from PIL.Image import Image

from chartlocal.consensus.sample_ensemble import SampleEnsemble
from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import SamplingParams
from chartlocal.pipeline.job import ChartJob, plan_sampling

FIRST_BATCH_SIZE = 8
"""With early stopping. Each later batch is twice as large as all earlier ones together."""


class SamplingRequest:
    def __init__(self, job: ChartJob) -> None:
        self.job = job
        self.samples = [*job.cached_samples]
        self.seconds = job.cached_seconds
        self.error: str | None = None
        self._params = plan_sampling(job.settings)
        self._started_at: float | None = None
        # Only early stopping needs the samples parsed on the engine's thread.
        self._ensemble = SampleEnsemble(job.settings) if job.settings.early_stop else None
        if self._ensemble:
            self._ensemble.add_replies(self.samples)

    def get_image(self) -> Image:
        self._started_at = self._started_at or time.perf_counter()
        return self.job.figure.image

    def get_next_params(self) -> Sequence[SamplingParams]:
        sample_count = len(self.samples)
        if self.error or (self._ensemble and self._ensemble.has_converged):
            return []
        end = max(FIRST_BATCH_SIZE, 3 * sample_count) if self._ensemble else None
        return self._params[sample_count:end]

    def add(self, samples: Sequence[Sample]) -> None:
        now = time.perf_counter()
        self.seconds = self.job.cached_seconds + now - (self._started_at or now)
        self.samples += samples
        if self._ensemble:
            self._ensemble.add_replies(samples)

    def fail(self, message: str) -> None:
        self.error = message
