"""A reply under generation, and its stop conditions. All engines share them."""

from chartlocal.datamodel.sample import Finish, Sample
from chartlocal.models.family import Family, ReliabilityCheck
from chartlocal.parse.repetition import find_repetition_start

REPETITION_CHECK_INTERVAL_TOKENS = 32


class SequenceState:
    def __init__(
        self, family: Family, max_new_tokens: int, reliability_check: ReliabilityCheck | None
    ) -> None:
        self.family, self.max_new_tokens = family, max_new_tokens
        self.reliability_check = reliability_check
        self.tokens: list[int] = []
        self.finish_reason: Finish | None = None

    def append_token(self, token: int) -> None:
        """Append `token` and apply the stop conditions. A finished sequence ignores it."""
        if self.finish_reason:
            return
        if token in self.family.stop_tokens:
            self.finish_reason = "stop"
            return
        self.tokens.append(token)
        length = len(self.tokens)
        if length % REPETITION_CHECK_INTERVAL_TOKENS == 0 and self._ends_in_repetition():
            self.finish_reason = "loop"
        elif length >= self.max_new_tokens:
            self.finish_reason = "length"

    def fork(self) -> SequenceState:
        """Return an independent copy of this unfinished sequence."""
        sequence = SequenceState(self.family, self.max_new_tokens, self.reliability_check)
        sequence.tokens = self.tokens.copy()
        return sequence

    def to_sample(self) -> Sample:
        """An unfinished sequence counts as having reached the length limit."""
        is_reliable = self.reliability_check(self.tokens) if self.reliability_check else None
        text = self.family.reply_prefix + self.family.decode_tokens(self.tokens)
        return Sample(text, self.finish_reason or "length", is_reliable)

    def _ends_in_repetition(self) -> bool:
        return find_repetition_start(self.family.decode_tokens(self.tokens)) is not None
