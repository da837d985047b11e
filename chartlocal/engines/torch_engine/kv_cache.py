"""One chart's KV cache. Each distinct token has one slot, however many samples share it.

A slot's *tag* is `depth << 32 | sample_mask`: the token's index in the reply, and a bit for each
sample that contains the token. A row attends to the slots that share a sample with it and are no
deeper. So samples fork and finish without any copying. Tags live on the host, so that no
scheduling decision waits for the GPU.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from chartlocal.models.placement import copy_to_device

MAX_ROWS_PER_CHART = 32
"""The width of a sample mask, and the number of query rows in the attention kernel's tile."""
ALL_SAMPLES = (1 << MAX_ROWS_PER_CHART) - 1
DEPTH_SHIFT = MAX_ROWS_PER_CHART
MIN_SPARE_SLOTS = 256
SPARE_STEP_COUNT = 64
MIN_LIVE_FRACTION = 0.75
"""Attention reads dead slots too, so the cache is compacted below this fraction."""


class KVCache:
    def __init__(self, prefix: Sequence[Tensor], cross_layers: Sequence[Tensor]) -> None:
        """Take over the tensors of `Prefix.keys_values` and `Prefix.cross_keys_values`."""
        self.layers, self.cross_layers = list(prefix), list(cross_layers)
        self.prefix_length = self.length = prefix[0].shape[2]
        self.cross_length = cross_layers[0].shape[2] if cross_layers else 0
        self.tags = np.full(self.length, ALL_SAMPLES, np.int64)
        self._needs_compaction = False
        self._record_allocation()

    @property
    def capacity(self) -> int:
        return len(self.tags)

    def reserve_slots(self, count: int) -> bool:
        """Ensure space for `count` more slots. Return whether the cache was reallocated."""
        if self.length + count <= self.capacity and not self._needs_compaction:
            return False
        self._reallocate(spare_count=max(MIN_SPARE_SLOTS, SPARE_STEP_COUNT * count))
        return True

    def append_tags(self, tags: Sequence[int]) -> None:
        """Claim the next reserved slots. The next forward pass writes their keys and values."""
        self.tags[self.length : self.length + len(tags)] = tags
        self.length += len(tags)

    def release_slots(self, start: int, stop: int, sample_mask: int) -> None:
        """Remove the samples of `sample_mask` from the slots from `start` to `stop`."""
        self.tags[start:stop] &= ~sample_mask

    def release_samples(self, sample_mask: int) -> None:
        """Remove the samples of `sample_mask` from all slots after the prefix."""
        self.release_slots(self.prefix_length, self.length, sample_mask)
        live_count = int(np.count_nonzero(self.tags[: self.length] & ALL_SAMPLES))
        self._needs_compaction = self.length - live_count > max(
            MIN_SPARE_SLOTS // 4, (1 - MIN_LIVE_FRACTION) * self.length
        )

    def truncate_to_prefix(self) -> None:
        self.length, self._needs_compaction = self.prefix_length, False

    def _reallocate(self, spare_count: int) -> None:
        """Move the live slots to the start of new tensors."""
        (live_slots,) = np.nonzero(self.tags[: self.length] & ALL_SAMPLES)
        self.length, self._needs_compaction = len(live_slots), False
        self.tags = np.pad(self.tags[live_slots], (0, max(spare_count, self.length // 4)))
        index = copy_to_device(torch.from_numpy(live_slots), self.layers[0].device)
        # Layer by layer, so that the cache is never held twice.
        for layer, old in enumerate(self.layers):
            _, head_count, _, head_size = old.shape
            self.layers[layer] = old.new_empty(2, head_count, self.capacity, head_size)
            if self.length:
                self.layers[layer][:, :, : self.length] = old.index_select(2, index)
        self._record_allocation()

    def _record_allocation(self) -> None:
        tensors = [*self.layers, *self.cross_layers]
        self.nbytes = sum(tensor.nbytes for tensor in tensors)
        self.addresses = np.array([tensor.data_ptr() for tensor in tensors], np.int64)
