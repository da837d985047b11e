"""Draft tokens for speculative decoding, predicted from earlier table rows and sibling samples.

A draft only decides which logits are computed in advance. It never changes a sampled token.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_DRAFT_LENGTH = 12
MAX_CELL_CONTEXT_LENGTH = 16
MAX_STREAK = 4
DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")
CELL_SEPARATOR = re.compile(r"(\n)|[|\t]|\", ")


@dataclass(frozen=True)
class SpeculationPolicy:
    row_penalty: float
    """The cost of a rejected draft token, relative to the gain from an accepted one. It exceeds a
    row's share of the step time, because a step is saved only if the slowest branch advances."""
    max_branch_count: int
    """A chart with more distinct samples gets no drafts."""

    def compute_min_probability(self, branch_count: int, batch_size: int) -> float:
        """Return the acceptance probability above which a draft token saves time.

        About two thirds of a single chart's step is reading the weights, which a batch shares.
        """
        overhead = branch_count * self.row_penalty * 3 * batch_size / (batch_size + 2)
        return overhead / (1 + overhead)


# The CPU penalty is fitted to DePlot's replies. The GPU values are estimates.
# A GPU step is so short that drafting for many branches would make the host the bottleneck.
POLICIES = {"cpu": SpeculationPolicy(0.3, 32), "cuda": SpeculationPolicy(0.1, 8)}


class TablePosition(NamedTuple):
    row_label: tuple[int, ...] = ()
    """The tokens of the last complete cell in the first column."""
    column: int = 0
    cell_tokens: tuple[int, ...] = ()
    cell_pattern: str = ""
    """The current cell's text, with every digit replaced by 0."""

    def get_contexts(self) -> tuple[Hashable, ...]:
        """Return lookup keys: the same cell in a sibling sample, a cell of this column with the
        same tokens, and one with the same pattern."""
        return self[:3], (self.column, self.cell_tokens), (self.column, self.cell_pattern)


class DraftProposer:
    """Predicts the token that last followed a context, and tracks each predictor's hit rate."""

    def __init__(self, decode_tokens: Callable[[Sequence[int]], str]) -> None:
        self._get_pattern = functools.cache(
            lambda token: decode_tokens([token]).translate(DIGITS_TO_ZERO)
        )
        self._last_tokens: dict[Hashable, tuple[int, int]] = {}
        """By context: the last token, and the number of consecutive times that it occurred."""
        self._hit_counts: dict[tuple[int, int], list[float]] = defaultdict(lambda: [1.0, 2.0])
        """By context type and streak: hits and trials."""

    def observe_token(self, position: TablePosition, token: int) -> TablePosition:
        """Record that `token` was sampled at `position`, and return the position after it."""
        for context_type, context in enumerate(position.get_contexts()):
            expected, streak = self._last_tokens.get(context, (-1, 0))
            if streak:
                counts = self._hit_counts[context_type, streak]
                counts[0] += expected == token
                counts[1] += 1
            streak = min(streak + 1, MAX_STREAK) if expected == token else 1
            self._last_tokens[context] = token, streak
        return self._advance(position, token)

    def propose(
        self, position: TablePosition, min_probability: float, max_length: int
    ) -> list[int]:
        """Return the longest draft whose estimated joint probability reaches `min_probability`."""
        tokens: list[int] = []
        probability = 1.0
        while len(tokens) < min(max_length, MAX_DRAFT_LENGTH):
            hit_rate, token = self._predict(position)
            probability *= hit_rate
            if probability < min_probability:
                break
            tokens.append(token)
            position = self._advance(position, token)
        return tokens

    def _advance(self, position: TablePosition, token: int) -> TablePosition:
        pattern = self._get_pattern(token)
        if separator := CELL_SEPARATOR.search(pattern):
            row_label = position.row_label if position.column else position.cell_tokens
            return TablePosition(row_label, 0 if separator[1] else position.column + 1)
        return TablePosition(
            position.row_label,
            position.column,
            (*position.cell_tokens, token)[-MAX_CELL_CONTEXT_LENGTH:],
            (position.cell_pattern + pattern)[-MAX_CELL_CONTEXT_LENGTH:],
        )

    def _predict(self, position: TablePosition) -> tuple[float, int]:
        best = 0.0, 0
        for context_type, context in enumerate(position.get_contexts()):
            if last := self._last_tokens.get(context):
                hit_count, trial_count = self._hit_counts[context_type, last[1]]
                best = max(best, (hit_count / trial_count, last[0]))
        return best
