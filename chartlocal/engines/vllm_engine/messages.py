"""The messages between `VllmEngine` and its host process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import SamplingParams
from chartlocal.errors import ChartlocalError
from chartlocal.models.placement import Placement
from chartlocal.settings import Settings

OUT_OF_MEMORY_MESSAGES = (
    "out of memory",  # CUDA's runtime and driver APIs
    "cublas_status_alloc_failed",
    "can't allocate memory",  # torch on a CPU
    # vLLM raises these as ValueError at startup.
    "no available memory for the cache blocks",
    "to serve at least one request with the model's max seq len",
    "free memory on device",
    "exceeds available mamba cache",
)


@dataclass(frozen=True)
class HostConfig:
    """The first message to the host."""

    model_directory: Path
    weights_hash: str
    settings: Settings
    placement: Placement
    low_memory_mode: bool = False
    """Set after an out-of-memory error."""


@dataclass(frozen=True)
class HostReady:
    """The host's first message, sent when the model is loaded."""

    max_sequence_count: int
    """How many sequences vLLM runs in one batch."""


@dataclass(frozen=True)
class GenerationRequest:
    """A request for samples of a chart. Empty `params` release the chart's prompt."""

    chart_id: int
    params: Sequence[SamplingParams]
    image: Image | None = None
    """Only in a chart's first request."""


@dataclass(frozen=True)
class GenerationResponse:
    chart_id: int
    samples: list[Sample]
    error: str | None
    statistics: dict[str, Any]


@dataclass(frozen=True)
class EngineFailure:
    """The host's last message."""

    message: str
    is_out_of_memory: bool = False

    @classmethod
    def from_exception(cls, error: Exception) -> EngineFailure:
        """Classify `error`. A CUDA fault such as an illegal memory access is not out-of-memory."""
        if isinstance(error, ChartlocalError):
            return cls(str(error))
        is_out_of_memory = isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
            message in str(error).lower() for message in OUT_OF_MEMORY_MESSAGES
        )
        hint = "Set VLLM_LOGGING_LEVEL=INFO to see vLLM's log."
        return cls(f"{type(error).__name__}: {error}\n{hint}", is_out_of_memory)


type HostMessage = HostReady | GenerationResponse | EngineFailure
