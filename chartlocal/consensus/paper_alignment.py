"""Alignment as the self-ensembling paper states it (sections 3.2 to 3.4)."""

import random
import statistics
from collections.abc import Sequence

import numpy as np

from chartlocal.consensus.alignment import Alignment, Cluster, ParsedSample, has_min_support
from chartlocal.consensus.labels import compute_anls
from chartlocal.settings import Settings


def align_as_paper(parsed_samples: Sequence[ParsedSample], settings: Settings) -> Alignment:
    tables = [parsed.table for parsed in parsed_samples]
    tables = [t.transposed() if len(t.columns) > len(t.rows) else t for t in tables]
    rows = _cluster_labels([table.rows for table in tables], settings)
    return Alignment(tables, rows, _cluster_labels([table.columns for table in tables], settings))


def _cluster_labels(label_lists: Sequence[Sequence[str]], settings: Settings) -> list[Cluster]:
    representatives: list[str] = []
    groups: list[dict[int, int]] = []
    for table, labels in enumerate(label_lists):
        # A cluster created by this table takes none of its other labels, so it needs no score.
        scores = compute_anls(labels, representatives)
        for index, label in enumerate(labels):
            if scores[index].any():
                best = int(np.argmax(scores[index]))
                groups[best][table] = index
                scores[:, best] = 0
            else:
                representatives.append(label)
                groups.append({table: index})

    rng = random.Random(settings.seed)
    clusters = [
        Cluster(
            rng.choice(statistics.multimode(label_lists[t][i] for t, i in group.items())), group
        )
        for group in groups
        if has_min_support(len(group), len(label_lists), settings.min_support)
    ]
    return sorted(clusters, key=lambda cluster: cluster.label)
