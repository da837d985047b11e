"""The portable attention backend: one call of torch's fused attention per chart."""

import itertools
from collections.abc import Iterable

import torch
from torch import Tensor

from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import ALL_SAMPLES, DEPTH_SHIFT, KVCache
from chartlocal.models.attention import attend
from chartlocal.models.placement import copy_to_device


class SdpaAttention:
    """Implements `KVCacheView` for one step."""

    def __init__(self, batch: StepBatch, position_bias: Tensor | None) -> None:
        bounds = itertools.pairwise(itertools.accumulate(batch.row_counts, initial=0))
        self._charts = [
            (cache, slice(start, stop), _build_bias(cache, stop - start, position_bias))
            for cache, (start, stop) in zip(batch.caches, bounds, strict=True)
        ]

    def attend_self(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float
    ) -> Tensor:
        new_keys_values = torch.stack([keys, values]).transpose(1, 2)
        outputs = []
        for cache, rows, bias in self._charts:
            stored = cache.layers[layer][:, :, : cache.length]
            stored[:, :, rows.start - rows.stop :] = new_keys_values[:, :, rows]
            outputs.append(attend(queries[rows].transpose(0, 1), stored[0], stored[1], scale, bias))
        return _concatenate_rows(outputs)

    def attend_cross(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        outputs = []
        for cache, rows, _ in self._charts:
            keys, values = cache.cross_layers[layer]
            outputs.append(attend(queries[rows].transpose(0, 1), keys, values, scale))
        return _concatenate_rows(outputs)


def _concatenate_rows(outputs: Iterable[Tensor]) -> Tensor:
    return torch.cat(list(outputs)).flatten(1)


def _build_bias(cache: KVCache, row_count: int, position_bias: Tensor | None) -> Tensor:
    """Return [1 or heads, rows, slots], with minus infinity where a row must not attend."""
    like = cache.layers[0]
    tags = copy_to_device(torch.from_numpy(cache.tags[: cache.length]), like.device)
    row_tags = tags[-row_count:, None]
    distances = (row_tags >> DEPTH_SHIFT) - (tags >> DEPTH_SHIFT)
    is_masked = (distances < 0) | (row_tags & tags & ALL_SAMPLES == 0)
    if position_bias is None:
        bias = like.new_zeros(1, *distances.shape)
    else:
        columns = distances.clamp_(0, position_bias.shape[1] - 1).flatten()
        bias = position_bias.index_select(1, columns).view(-1, *distances.shape)
    return bias.masked_fill_(is_masked, -torch.inf)
