"""The paper's early-stopping criterion."""

from collections import Counter
from collections.abc import Iterator, Sequence

from chartlocal.datamodel.table import Table
from chartlocal.settings import Settings

CellKey = tuple[tuple[str, int], tuple[str, int]]


class ConvergenceMonitor:
    """Compares the consensus tables of 2, 3, 4... samples."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.previous: dict[CellKey, float] | None = None
        self.stable_update_count = 0

    @property
    def has_converged(self) -> bool:
        return self.stable_update_count >= self.settings.patience

    def observe_consensus(self, consensus: Table) -> None:
        values = dict(_iterate_values(consensus))
        is_stable = self.previous is not None and self._is_stable(self.previous, values)
        self.stable_update_count = self.stable_update_count + 1 if is_stable else 0
        self.previous = values

    def _is_stable(self, old: dict[CellKey, float], new: dict[CellKey, float]) -> bool:
        """A cell that was added or removed counts as changed."""
        unchanged_count = sum(
            abs(new[key] - old[key]) <= self.settings.tolerance * abs(old[key]) * (1 + 1e-9)
            for key in old.keys() & new.keys()
        )
        cell_count = len(old.keys() | new.keys())
        return cell_count > 0 and unchanged_count / cell_count >= self.settings.coverage


def _iterate_values(table: Table) -> Iterator[tuple[CellKey, float]]:
    columns = _number_occurrences(table.columns)
    for row, values in zip(_number_occurrences(table.rows), table.values, strict=True):
        for column, value in zip(columns, values, strict=True):
            if value is not None:
                yield (row, column), value


def _number_occurrences(labels: Sequence[str]) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    numbered = []
    for label in labels:
        numbered.append((label, counts[label]))
        counts[label] += 1
    return numbered
