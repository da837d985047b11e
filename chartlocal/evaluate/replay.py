"""Combine a chart's stored samples again under other settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from chartlocal.consensus.combine import Consensus
from chartlocal.consensus.sample_ensemble import SampleEnsemble
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Table
from chartlocal.settings import Settings


@dataclass(frozen=True)
class ReplayResult:
    table: Table
    sample_count: int
    converged: bool


class Replay:
    """Runs a `SampleEnsemble` per call, with parsing and consensus cached between calls."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self.tables: dict[tuple[Sample, str | None], Table] = {}
        self.consensuses: dict[tuple[object, ...], Consensus] = {}

    def run_ensemble(self, settings: Settings, start_index: int = 0) -> ReplayResult:
        """Combine at most `settings.k` samples, beginning at `start_index`."""
        ensemble = _CachedEnsemble(settings, self, start_index)
        ensemble.add_replies(self.samples[start_index : start_index + settings.k])
        table = ensemble.compute_consensus().table
        return ReplayResult(table, len(ensemble.samples), ensemble.has_converged)


class _CachedEnsemble(SampleEnsemble):
    def __init__(self, settings: Settings, replay: Replay, start_index: int) -> None:
        super().__init__(settings)
        self._replay, self._start_index = replay, start_index

    def parse_sample(self, sample: Sample) -> Table:
        key = sample, self.settings.locale
        if key not in self._replay.tables:
            self._replay.tables[key] = super().parse_sample(sample)
        return self._replay.tables[key]

    def compute_consensus(self) -> Consensus:
        settings = self.settings
        key = (
            *(self._start_index, len(self.parsed_samples), self.settings.locale),
            *(settings.method, settings.aggregator, settings.min_support, settings.seed),
        )
        if key not in self._replay.consensuses:
            self._replay.consensuses[key] = super().compute_consensus()
        return self._replay.consensuses[key]
