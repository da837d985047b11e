# mypy: disable-error-code="import-untyped"
"""The GPU attention backend: one kernel launch per layer for all charts of a batch."""

import numpy as np
import torch
import triton
from torch import Tensor

from chartlocal.engines.torch_engine import triton_kernels as kernels
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import MAX_ROWS_PER_CHART
from chartlocal.models.family import TorchModel
from chartlocal.models.placement import copy_to_device

MIN_DOT_SIZE = 16
MAX_SLOT_BLOCK = 64
MAX_TILE_BYTES = 8192
"""Three pipeline stages of key and value tiles must fit a T4's 64 KiB of shared memory."""


class TritonAttention:
    """Implements `KVCacheView`. The chart table's address is fixed, as CUDA graphs require."""

    def __init__(self, model: TorchModel, device: torch.device, max_batch_size: int) -> None:
        self._layer_count, self._position_bias = model.layer_count, model.position_bias
        column_count = kernels.ADDRESSES.value + 2 * model.layer_count
        self._table = torch.zeros(max_batch_size, column_count, dtype=torch.int64, device=device)

    def load_batch(self, batch: StepBatch) -> None:
        """Point the chart table at the caches of `batch`."""
        device = self._table.device
        tags = np.concatenate([cache.tags[: cache.length] for cache in batch.caches])
        self._tags = copy_to_device(torch.from_numpy(tags), device)  # outlives the step's launch
        table = np.zeros(self._table.shape, np.int64)
        first_row, tags_address, start = 0, self._tags.data_ptr(), kernels.ADDRESSES.value
        for entry, cache, row_count in zip(table, batch.caches, batch.row_counts, strict=False):
            sizes = cache.length, cache.capacity, cache.cross_length
            entry[:start] = first_row, row_count, *sizes, tags_address
            entry[start : start + len(cache.addresses)] = cache.addresses
            first_row += row_count
            tags_address += cache.length * tags.itemsize
        self._table.copy_(copy_to_device(torch.from_numpy(table), device))
        self._kv_head_count = batch.caches[0].layers[0].shape[1]

    def attend_self(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor, scale: float
    ) -> Tensor:
        keys, values = _ensure_unit_stride(keys), _ensure_unit_stride(values)
        _, kv_head_count, head_size = keys.shape
        kernels.store_keys_values[kv_head_count, len(self._table)](
            *(keys, values, self._table, self._table.stride(0), kernels.ADDRESSES.value + layer),
            *(*keys.stride()[:2], *values.stride()[:2]),
            KV_HEAD_COUNT=kv_head_count,
            HEAD_SIZE=head_size,
            HEAD_BLOCK=triton.next_power_of_2(head_size),
            ROW_BLOCK=MAX_ROWS_PER_CHART,
        )
        return self._attend(layer, queries, scale, is_cross=False)

    def attend_cross(self, layer: int, queries: Tensor, scale: float) -> Tensor:
        return self._attend(self._layer_count + layer, queries, scale, is_cross=True)

    def _attend(self, address_index: int, queries: Tensor, scale: float, is_cross: bool) -> Tensor:
        queries = _ensure_unit_stride(queries)
        row_count, head_count, head_size = queries.shape
        head_block = max(MIN_DOT_SIZE, triton.next_power_of_2(head_size))
        slot_block = MAX_TILE_BYTES // (head_block * queries.element_size())
        bias = None if is_cross else self._position_bias
        # A CUDA graph's padding rows stay uninitialized. No other row reads them.
        output = queries.new_empty(row_count, head_count * head_size)
        kernels.attend_to_cache[head_count, len(self._table)](
            *(queries, output, queries if bias is None else bias),
            *(self._table, self._table.stride(0), kernels.ADDRESSES.value + address_index),
            *(*queries.stride()[:2], float(scale)),
            HEAD_COUNT=head_count,
            KV_HEAD_COUNT=self._kv_head_count,
            HEAD_SIZE=head_size,
            HEAD_BLOCK=head_block,
            ROW_BLOCK=MAX_ROWS_PER_CHART,
            SLOT_BLOCK=max(MIN_DOT_SIZE, min(MAX_SLOT_BLOCK, slot_block)),
            BIAS_WIDTH=0 if bias is None else bias.shape[1],
            IS_CROSS=is_cross,
            num_warps=4,
            num_stages=3,
        )
        return output


def _ensure_unit_stride(tensor: Tensor) -> Tensor:
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()
