"""The unit of work. A job touches no file, so it can be sent to another process or machine."""

from dataclasses import dataclass, field

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Figure
from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import SamplingParams
from chartlocal.pipeline.internal_errors import InternalError
from chartlocal.settings import MAX_SAMPLE_COUNT, NO_MODEL, Settings


@dataclass(frozen=True)
class ChartJob:
    job_id: int
    figure: Figure
    settings: Settings
    include_previews: bool = False
    cached_samples: list[Sample] = field(default_factory=list)
    cached_seconds: float = 0


@dataclass(frozen=True)
class JobResult:
    job_id: int
    result: Extraction
    samples: list[Sample] = field(default_factory=list)
    """All samples that were generated, including those after an early stop."""
    sampling_seconds: float = 0
    previews: dict[str, bytes] = field(default_factory=dict)
    internal_error: InternalError | None = None


def plan_sampling(settings: Settings) -> list[SamplingParams]:
    """Return one greedy and K-1 random samples; with `method="paper"`, K random samples."""
    if settings.model == NO_MODEL:
        return []
    seeds = range(settings.seed * MAX_SAMPLE_COUNT, settings.seed * MAX_SAMPLE_COUNT + settings.k)
    params = [SamplingParams(settings.temperature, seed) for seed in seeds]
    if settings.method == "paper" and settings.k > 1:
        return params
    # At temperature 0, copies of the greedy sample would understate the uncertainty.
    return [SamplingParams(0.0, 0), *(params[1:] if settings.temperature else [])]
