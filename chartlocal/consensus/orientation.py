"""Bring all samples into the same orientation."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set

from chartlocal.consensus.labels import compute_anls, normalize_label
from chartlocal.datamodel.table import Table


def sort_by_typicality(features: Sequence[Set[Hashable]]) -> list[int]:
    """Return the indices by decreasing overlap with all the sets. The sort is stable."""
    counts = Counter(feature for feature_set in features for feature in feature_set)
    mean_size = counts.total() / len(features)
    scores = [
        sum(map(counts.__getitem__, feature_set)) / (len(feature_set) + mean_size + 1)
        for feature_set in features
    ]
    return sorted(range(len(features)), key=lambda index: -scores[index])


def find_transposed_tables(tables: Sequence[Table]) -> list[bool]:
    """Return, for each table, whether its labels show it transposed relative to the majority."""
    keys = [([*map(normalize_label, t.rows)], [*map(normalize_label, t.columns)]) for t in tables]
    typical = sort_by_typicality([{*rows, *columns} for rows, columns in keys])[0]
    typical_rows, typical_columns = keys[typical]

    def is_transposed(rows: list[str], columns: list[str]) -> bool:
        for compare in (_count_shared, _sum_similarities, _compare_lengths):
            direct_score = compare(rows, typical_rows) + compare(columns, typical_columns)
            transposed_score = compare(rows, typical_columns) + compare(columns, typical_rows)
            if direct_score != transposed_score:
                return transposed_score > direct_score
        return False

    flags = [is_transposed(*table_keys) for table_keys in keys]
    if (2 * sum(flags), flags[0]) > (len(flags), False):
        return [not flag for flag in flags]
    return flags


def _count_shared(keys: list[str], others: list[str]) -> float:
    return len({*keys} & {*others})


def _sum_similarities(keys: list[str], others: list[str]) -> float:
    return float(compute_anls(keys, others).max(axis=1, initial=0).sum())


def _compare_lengths(keys: list[str], others: list[str]) -> float:
    return -abs(len(keys) - len(others))
