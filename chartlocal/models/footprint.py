"""The sizes of a model that determine its memory use, read without loading its weights."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from chartlocal.models.checkpoint import Checkpoint

VISION_TENSOR = re.compile(r"vision|visual|projector|connector|^encoder\.")
EMBEDDING_TENSOR = re.compile(r"embed_tokens|embed_positions|lm_head")


@dataclass(frozen=True)
class ParameterCounts:
    vision: int
    embedding: int
    """The embedding tables and the output layer, which are never quantized."""
    language: int
    """The rest of the language model."""


@dataclass(frozen=True)
class ModelFootprint:
    parameters: ParameterCounts
    kv_values_per_token: int
    """2 * layers * kv heads * head size."""
    prefix_token_count: int
    max_new_tokens: int
    vision_state_size: int
    """Tokens * width of the vision encoder's hidden state, for the largest input."""
    vision_runs_in_vllm: bool = False


def count_parameters(directory: Path) -> ParameterCounts:
    """Count the checkpoint's parameters from its memory-mapped tensors' shapes.

    Packed integer tensors of a quantized checkpoint count as one parameter per 2 bytes.
    """
    counts: Counter[str] = Counter()
    for name, tensor in Checkpoint(directory).tensors.items():
        part = "embedding" if EMBEDDING_TENSOR.search(name) else "language"
        is_packed = not tensor.is_floating_point() or tensor.element_size() == 1
        counts["vision" if VISION_TENSOR.search(name) else part] += (
            tensor.nbytes // 2 if is_packed else tensor.numel()
        )
    return ParameterCounts(counts["vision"], counts["embedding"], counts["language"])
