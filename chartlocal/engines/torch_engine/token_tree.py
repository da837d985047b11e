"""The host-side decoding state of up to 32 samples of one chart.

Each sample has a pre-generated uniform variate per position. Its tokens therefore depend neither
on the other samples, nor on the drafts, nor on the other charts in the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chartlocal.datamodel.sample import Sample
from chartlocal.engines.interface import SamplingParams
from chartlocal.engines.sequence import SequenceState
from chartlocal.engines.torch_engine.batch import StepBatch
from chartlocal.engines.torch_engine.kv_cache import DEPTH_SHIFT, MAX_ROWS_PER_CHART, KVCache
from chartlocal.engines.torch_engine.sampler import GREEDY_VARIATE
from chartlocal.engines.torch_engine.speculation import (
    DraftProposer,
    SpeculationPolicy,
    TablePosition,
)
from chartlocal.models.family import Family, Prefix


@dataclass(slots=True)
class Branch:
    """Samples whose tokens are equal so far. They share their rows."""

    sample_indices: list[int]
    sample_mask: int
    sequence: SequenceState
    input_tokens: list[int]
    """The next step's input: the last sampled token, then the draft."""
    table_position: TablePosition
    observed_count: int = 0
    """The number of tokens that the draft proposer has observed, which `table_position` follows."""


class TokenTree:
    def __init__(
        self,
        family: Family,
        prefix: Prefix,
        cache: KVCache,
        params: Sequence[SamplingParams],
        max_tokens: int,
    ) -> None:
        self.cache, self._first_position = cache, prefix.position
        self._max_new_tokens = min(max_tokens, prefix.max_new_tokens)
        self._temperature = max(sample.temperature for sample in params)
        self._variates = [_generate_variates(sample, self._max_new_tokens) for sample in params]
        self._proposer = DraftProposer(family.decode_tokens)
        self._samples: dict[int, Sample] = {}
        self._first_slot = 0
        sequence = SequenceState(family, self._max_new_tokens, prefix.reliability_check)
        indices = list(range(len(params)))
        self.branches = [
            Branch(indices, _create_mask(indices), sequence, [prefix.last_token], TablePosition())
        ]
        cache.truncate_to_prefix()

    def get_samples(self) -> list[Sample]:
        """Return the finished samples, in the order of `params`."""
        return [self._samples[index] for index in sorted(self._samples)]

    def propose_drafts(self, policy: SpeculationPolicy, batch_size: int) -> int:
        """Append a draft to each branch's input, and return the next step's row count."""
        branch_count = row_count = len(self.branches)
        if branch_count > policy.max_branch_count:
            return row_count
        for branch in self.branches:
            for token in branch.sequence.tokens[branch.observed_count :]:
                branch.table_position = self._proposer.observe_token(branch.table_position, token)
            branch.observed_count = len(branch.sequence.tokens)
        min_probability = policy.compute_min_probability(branch_count, batch_size)
        for index, branch in enumerate(self.branches):
            max_length = min(
                (MAX_ROWS_PER_CHART - row_count) // (branch_count - index),
                self._max_new_tokens - branch.observed_count - 1,
            )
            draft = self._proposer.propose(branch.table_position, min_probability, max_length)
            branch.input_tokens[1:] = draft
            row_count += len(draft)
        return row_count

    def add_to_batch(self, batch: StepBatch) -> None:
        """Add a row for each input token. The cache must have reserved their slots."""
        tags = []
        for branch in self.branches:
            row, start = len(batch.tokens), len(branch.sequence.tokens)
            batch.tokens += branch.input_tokens
            for depth in range(start, start + len(branch.input_tokens)):
                tags.append(depth << DEPTH_SHIFT | branch.sample_mask)
                batch.positions.append(self._first_position + depth)
                for index in branch.sample_indices:
                    batch.sample_rows.append(row)
                    batch.uniform_variates.append(self._variates[index][depth])
                row += 1
        batch.temperatures += [self._temperature] * len(tags)
        batch.caches.append(self.cache)
        batch.row_counts.append(len(tags))
        self._first_slot = self.cache.length
        self.cache.append_tags(tags)

    def advance(self, sampled_tokens: Sequence[int]) -> None:
        """Extend, fork and finish the branches. `sampled_tokens` follow `add_to_batch`'s order."""
        parents, self.branches = self.branches, []
        slot, offset = self._first_slot, 0
        for branch in parents:
            row_count = len(branch.input_tokens)
            token_count = row_count * len(branch.sample_indices)
            if token_count == 1:  # the common case once the samples have diverged
                self._extend_branch(branch, (sampled_tokens[offset],))
            else:
                self._verify_draft(branch, sampled_tokens[offset : offset + token_count], slot)
            slot += row_count
            offset += token_count

    def _verify_draft(self, branch: Branch, sampled_tokens: Sequence[int], slot: int) -> None:
        """Let each sample accept the draft for as long as it equals the sample's own tokens."""
        inputs, sample_count = branch.input_tokens, len(branch.sample_indices)
        groups: dict[tuple[int, ...], list[int]] = {}
        for column, index in enumerate(branch.sample_indices):
            tokens = sampled_tokens[column::sample_count]
            count = 1
            while count < len(inputs) and tokens[count - 1] == inputs[count]:
                count += 1
            groups.setdefault(tuple(tokens[:count]), []).append(index)
        for accepted_tokens, indices in groups.items():
            child = branch if len(groups) == 1 else _fork_branch(branch, indices)
            if len(accepted_tokens) < len(inputs):
                rejected = slot + len(accepted_tokens), slot + len(inputs)
                self.cache.release_slots(*rejected, child.sample_mask)
            self._extend_branch(child, accepted_tokens)

    def _extend_branch(self, branch: Branch, tokens: Sequence[int]) -> None:
        for token in tokens:
            branch.sequence.append_token(token)
        if branch.sequence.finish_reason:
            self._samples |= dict.fromkeys(branch.sample_indices, branch.sequence.to_sample())
            self.cache.release_samples(branch.sample_mask)
        else:
            branch.input_tokens = [tokens[-1]]
            self.branches.append(branch)


def _fork_branch(parent: Branch, sample_indices: list[int]) -> Branch:
    return Branch(
        sample_indices,
        _create_mask(sample_indices),
        parent.sequence.fork(),
        parent.input_tokens,
        parent.table_position,
        parent.observed_count,
    )


def _create_mask(sample_indices: Sequence[int]) -> int:
    return sum(1 << index for index in sample_indices)


def _generate_variates(params: SamplingParams, count: int) -> memoryview[float]:
    """Indexing a memoryview is several times as fast as indexing its array."""
    if params.temperature:
        return np.random.default_rng(params.seed).random(count).data.cast("B").cast("d")
    return np.full(count, GREEDY_VARIATE).data.cast("B").cast("d")
