"""Group the row or column labels of all samples, with one linear assignment per sample."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from chartlocal.consensus.labels import compute_anls, find_numbers, normalize_label
from chartlocal.consensus.orientation import sort_by_typicality

Group = dict[int, int]
Profiles = NDArray[np.float64]

# The magnitudes are lexicographic: each score only breaks ties of those before it.
SAME_KEY_SCORE = 1e3
SAME_SPELLING_SCORE = 1e-2
SAME_VALUES_SCORE = 1e-4
SAME_OCCURRENCE_SCORE = 1e-6
CLOSE_VALUES_SCORE = 1e-8
CLOSE_INDEX_SCORE = 1e-11
LONE_LABEL_SCORE = 0.1
MIN_ORDER_SIMILARITY = 0.9


def match_labels(label_lists: Sequence[Sequence[str]], profiles: Sequence[Profiles]) -> list[Group]:
    """Return groups as {sample index: label index}. `profiles` holds each label's values."""
    matcher = _Matcher(label_lists, profiles)
    for sample in sort_by_typicality([set(keys) for keys in matcher.keys]):
        matcher.add_sample(sample)
    return matcher.groups


class _Matcher:
    def __init__(self, label_lists: Sequence[Sequence[str]], profiles: Sequence[Profiles]) -> None:
        self.label_lists, self.profiles = label_lists, profiles
        self.keys = [[normalize_label(label) for label in labels] for labels in label_lists]
        self.groups: list[Group] = []
        self.groups_by_key: defaultdict[str, set[int]] = defaultdict(set)
        self.samples_by_key: defaultdict[str, set[int]] = defaultdict(set)
        for sample, keys in enumerate(self.keys):
            for key in keys:
                self.samples_by_key[key].add(sample)

    def add_sample(self, sample: int) -> None:
        keys = self.keys[sample]
        counts = Counter(keys)
        claim_counts = Counter(group for key in counts for group in self.groups_by_key[key])
        assignment = {
            index: group
            for index, key in enumerate(keys)
            if counts[key] == 1 and len(self.groups_by_key[key]) == 1
            for group in self.groups_by_key[key]
            if claim_counts[group] == 1
        }
        indices = [index for index in range(len(keys)) if index not in assignment]
        free_groups = sorted({*range(len(self.groups))} - {*assignment.values()})
        if indices and free_groups:
            assignment |= self._assign_labels(sample, indices, free_groups)
        for index, key in enumerate(keys):
            if index not in assignment:
                assignment[index] = len(self.groups)
                self.groups.append({})
            self.groups[assignment[index]][sample] = index
            self.groups_by_key[key].add(assignment[index])

    def _assign_labels(
        self, sample: int, indices: list[int], free_groups: list[int]
    ) -> dict[int, int]:
        keys = [self.keys[sample][index] for index in indices]
        representatives = [next(iter(self.groups[group].items())) for group in free_groups]
        scores = compute_anls(keys, [self.keys[s][i] for s, i in representatives])
        if len(self.keys[sample]) == 1:
            # Single-series tables describe the same series, regardless of its name.
            scores = np.maximum(
                scores, [LONE_LABEL_SCORE * (len(self.keys[s]) == 1) for s, _ in representatives]
            )
        column_by_group = {group: column for column, group in enumerate(free_groups)}
        for row, key in enumerate(keys):
            exact = [
                column_by_group[group]
                for group in self.groups_by_key[key]
                if group in column_by_group
            ]
            scores[row, exact] = SAME_KEY_SCORE
        for row, column in zip(*np.nonzero((scores > 0) & (scores < SAME_KEY_SCORE)), strict=True):
            if self._is_distinct(keys[row], free_groups[column]):
                scores[row, column] = 0
        rows, columns = np.nonzero(scores)
        if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
            # SciPy takes longer to import than most ensembles take to compute.
            from scipy.optimize import linear_sum_assignment

            weights = np.where(
                scores > 0, scores + self._compute_tie_breakers(sample, indices, representatives), 0
            )
            weights += SAME_OCCURRENCE_SCORE * self._match_by_occurrence_index(
                sample, indices, column_by_group
            )
            rows, columns = linear_sum_assignment(weights, maximize=True)
        return {
            indices[r]: free_groups[c] for r, c in zip(rows, columns, strict=True) if scores[r, c]
        }

    def _is_distinct(self, key: str, group: int) -> bool:
        """Whether `key` has other numbers than `group`, or occurs in one sample with a member."""
        members = self.groups[group].items()
        representative = next(self.keys[s][i] for s, i in members)
        if (
            find_numbers(key)
            and find_numbers(representative)
            and find_numbers(key) != find_numbers(representative)
        ):
            return True
        others = {self.keys[s][i] for s, i in members}
        return any(self.samples_by_key[key] & self.samples_by_key[other] for other in others)

    def _match_by_occurrence_index(
        self, sample: int, indices: list[int], column_by_group: dict[int, int]
    ) -> Profiles:
        """Return 1 where the n-th "Q1" meets the n-th "Q1", if the sample has the typical order.

        Matching repeated labels by value would swap close values and understate their dispersion.
        """
        keys, matches = self.keys[sample], np.zeros((len(indices), len(column_by_group)))
        typical_keys = self.keys[next(iter(self.groups[0]))]
        if Indel.normalized_similarity(keys, typical_keys) >= MIN_ORDER_SIMILARITY:
            for key in {keys[index] for index in indices}:
                rows = [row for row, index in enumerate(indices) if keys[index] == key]
                columns = [
                    column_by_group[g]
                    for g in sorted(self.groups_by_key[key])
                    if g in column_by_group
                ]
                if len(rows) == len(columns):
                    matches[rows, columns] = 1
        return matches

    def _compute_tie_breakers(
        self, sample: int, indices: list[int], representatives: list[tuple[int, int]]
    ) -> NDArray[np.float64]:
        labels = np.array([self.label_lists[sample][index] for index in indices])
        is_same_spelling = labels[:, None] == np.array(
            [self.label_lists[s][i] for s, i in representatives]
        )
        sample_profiles = self.profiles[sample][indices][:, None]
        group_profiles = np.array([self.profiles[s][i] for s, i in representatives])
        with np.errstate(all="ignore"):
            distances = np.abs(sample_profiles - group_profiles) / (
                np.abs(sample_profiles) + np.abs(group_profiles)
            )
        distances[
            (sample_profiles == group_profiles)
            | (np.isnan(sample_profiles) & np.isnan(group_profiles))
        ] = 0
        values = 1 - np.nan_to_num(distances, nan=1).sum(-1) / max(1, distances.shape[-1])
        index_similarity = 1 / (
            1 + np.abs(np.subtract.outer(indices, [i for _, i in representatives]))
        )
        weights: NDArray[np.float64] = (
            SAME_SPELLING_SCORE * is_same_spelling
            + SAME_VALUES_SCORE * (values == 1)
            + CLOSE_VALUES_SCORE * values
            + CLOSE_INDEX_SCORE * index_similarity
        )
        return weights
