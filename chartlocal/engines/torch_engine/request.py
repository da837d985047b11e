"""One job's state inside the torch engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import Job, SamplingParams
from chartlocal.engines.torch_engine.kv_cache import MAX_ROWS_PER_CHART, KVCache
from chartlocal.engines.torch_engine.token_tree import TokenTree
from chartlocal.models.family import Family, Prefix


class Request:
    """Decodes each round of a job's samples in groups. All groups reuse one prefill."""

    def __init__(self, job: Job, family: Family, max_tokens: int) -> None:
        self.job, self._family, self._max_tokens = job, family, max_tokens
        self._params: Sequence[SamplingParams] = job.get_next_params()
        self._samples: list[Sample] = []
        """Of the current round's finished groups."""
        self.model_input: Any = family.preprocess(job.get_image()) if self._params else None
        self.max_group_size = MAX_ROWS_PER_CHART
        self.peak_cache_bytes = 0
        self.tree: TokenTree | None = None
        """The current group, or None unless the request is running."""

    @property
    def is_finished(self) -> bool:
        return not self._params

    @property
    def group_size(self) -> int:
        return min(self.max_group_size, len(self._params) - len(self._samples))

    @property
    def cache_bytes(self) -> int:
        return self.tree.cache.nbytes if self.tree else 0

    def start(self, prefix: Prefix) -> None:
        # Only the cache refers to the tensors, so that a reallocation frees them.
        self._prefix = replace(prefix, keys_values=(), cross_keys_values=())
        self._start_group(KVCache(prefix.keys_values, prefix.cross_keys_values))

    def advance(self, sampled_tokens: Sequence[int]) -> None:
        assert self.tree is not None
        self.tree.advance(sampled_tokens)
        if self.tree.branches:
            return
        self._samples += self.tree.get_samples()
        if len(self._samples) == len(self._params):
            self.job.add(self._samples)
            self._params, self._samples = self.job.get_next_params(), []
        if self._params:
            self._start_group(self.tree.cache)

    def free_cache(self) -> None:
        """Discard the current group. After `start`, its seeds reproduce the same tokens."""
        self.tree = None

    def _start_group(self, cache: KVCache) -> None:
        params = self._params[len(self._samples) :][: self.max_group_size]
        self.tree = TokenTree(self._family, self._prefix, cache, params, self._max_tokens)
