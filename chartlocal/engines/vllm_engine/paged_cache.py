"""Access to vLLM's paged KV cache in torch. Its layout is [blocks, heads, block size, K and V]."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class BatchMetadata:
    """The requests of one forward pass."""

    query_starts: list[int]
    """The index of each request's first token, then the total token count."""
    sequence_lengths: list[int]
    """Including the new tokens."""
    block_tables: Tensor
    """[requests, blocks]"""


def write_cache(cache: Tensor, slots: Tensor, keys_values: Tensor) -> None:
    """Store `keys_values` [tokens, heads, K and V] at `slots`, none of which may be negative."""
    block_size = cache.shape[2]
    cache[slots // block_size, :, slots % block_size] = keys_values


def read_cache(cache: Tensor, block_tables: Tensor, length: int) -> tuple[Tensor, ...]:
    """Return keys and values, each [requests, heads, length, head size]."""
    block_ids = block_tables[:, : -(-length // cache.shape[2])]
    blocks = cache.index_select(0, block_ids.flatten()).unflatten(0, block_ids.shape)
    return torch.chunk(blocks.transpose(1, 2).flatten(2, 3)[:, :, :length], 2, -1)
