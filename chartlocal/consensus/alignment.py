"""The input and output types of both alignment methods."""

from collections.abc import Sequence
from dataclasses import dataclass

from chartlocal.datamodel.table import Table


@dataclass(frozen=True)
class ParsedSample:
    """A sample's table, and whether the model finished it."""

    table: Table
    is_complete: bool = True


@dataclass(frozen=True)
class Cluster:
    """One row or column of the consensus."""

    label: str
    members: dict[int, int]
    """Its index in each table that has it, by sample index."""


@dataclass(frozen=True)
class Alignment:
    tables: Sequence[Table]
    """All in the same orientation."""
    rows: Sequence[Cluster]
    columns: Sequence[Cluster]


def has_min_support(support: int, sample_count: int, min_fraction: float) -> bool:
    # The margin absorbs rounding: 0.1 * 30 exceeds 3 in floating point.
    return support >= min_fraction * sample_count - 1e-9
