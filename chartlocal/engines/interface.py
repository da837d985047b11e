"""The protocols that connect the pipeline to an engine."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from PIL.Image import Image

from chartlocal.datamodel.sample import Sample

if TYPE_CHECKING:
    from chartlocal.models.placement import Placement

MEMORY_ADVICE = (
    "free the GPU, use --precision nf4, or lower --max-tokens and --max-patches or --max-pixels"
)


@dataclass(frozen=True)
class SamplingParams:
    """The parameters of one sample. Temperature 0 is greedy decoding."""

    temperature: float
    seed: int


class Job(Protocol):
    """One chart, which requests its samples in rounds."""

    def get_image(self) -> Image: ...

    def get_next_params(self) -> Sequence[SamplingParams]:
        """Return the next round: greedy samples, then samples with one temperature and consecutive
        seeds. An empty result means that the job is done."""

    def add(self, samples: Sequence[Sample]) -> None:
        """Receive one round's samples, in the order of its parameters."""

    def fail(self, message: str) -> None: ...


class Engine(Protocol):
    """Loads its model when a job first requests a sample."""

    name: str

    def run[AnyJob: Job](self, jobs: Iterable[AnyJob]) -> Iterator[AnyJob]:
        """Generate each job's samples, and yield the jobs as they finish or fail.

        `jobs` is consumed on another thread, so it may block without stalling generation.
        """

    def cancel(self) -> None:
        """Make the current `run` return after its current step. Thread-safe."""

    def get_statistics(self) -> dict[str, Any]: ...

    def close(self) -> None:
        """Unload the model and free the device's memory."""


class LocalEngine(Engine, Protocol):
    """An engine that runs its model on this machine."""

    placement: Placement
