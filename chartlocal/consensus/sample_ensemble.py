"""Collect the replies for one chart."""

from collections.abc import Iterable

from chartlocal.consensus.alignment import ParsedSample
from chartlocal.consensus.combine import Consensus, combine_samples
from chartlocal.consensus.convergence import ConvergenceMonitor
from chartlocal.consensus.status import assign_status
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Table
from chartlocal.errors import NotATable
from chartlocal.parse import parse_reply
from chartlocal.settings import Settings


class SampleEnsemble:
    """Accepts replies in order. With early stopping, it ignores those after convergence."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.samples: list[Sample] = []
        self.parsed_samples: list[ParsedSample] = []
        self.rejected: dict[int, str] = {}
        self._monitor = ConvergenceMonitor(settings)

    @property
    def has_converged(self) -> bool:
        return self._monitor.has_converged

    def add_replies(self, replies: Iterable[Sample | Table]) -> None:
        for reply in replies:
            if self.has_converged:
                return
            sample = Sample(reply.to_csv()) if isinstance(reply, Table) else reply
            self.samples.append(sample)
            try:
                table = reply if isinstance(reply, Table) else self.parse_sample(sample)
                if not (table.rows and table.columns):
                    raise NotATable("no cells")
            except NotATable as error:
                self.rejected[len(self.samples) - 1] = str(error)
                continue
            self.parsed_samples.append(ParsedSample(table, is_complete=sample.finish == "stop"))
            if self.settings.early_stop and len(self.parsed_samples) > 1:
                self._monitor.observe_consensus(self.compute_consensus().table)

    def parse_sample(self, sample: Sample) -> Table:
        return parse_reply(sample, self.settings.locale)

    def compute_consensus(self) -> Consensus:
        if not self.parsed_samples:
            return Consensus(Table(), ())
        return combine_samples(self.parsed_samples, self.settings)

    def get_result(self) -> Extraction:
        result = Extraction(
            data=self.compute_consensus().to_chart_data(self.settings.locale),
            samples=tuple(self.samples),
            rejected=self.rejected,
            converged=self.has_converged if self.settings.early_stop else None,
        )
        return assign_status(result, self.parsed_samples)
