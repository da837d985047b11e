"""Compute every table metric for each chart."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from chartlocal.concurrency import count_usable_cores, map_in_processes
from chartlocal.datamodel.table import CAPTIONS, Table
from chartlocal.errors import ChartlocalError
from chartlocal.evaluate.ground_truth import GroundTruth
from chartlocal.evaluate.metrics.captions import compute_reverse_edit_distance
from chartlocal.evaluate.metrics.cells import find_correct_cells
from chartlocal.evaluate.metrics.rms import RmsScores, compute_paper_rms, compute_rms
from chartlocal.evaluate.metrics.rnss import compute_paper_rnss, compute_rnss
from chartlocal.evaluate.metrics.scrm import TOLERANCES, compute_scrm
from chartlocal.evaluate.predictions import Prediction, Source, read_prediction
from chartlocal.evaluate.text_table import TextTable, convert_table, normalize_for_scoring

EMPTY_SCORES = RmsScores(missing=1)
ERROR_TYPES = ("value", "label", "missing", "extra")
F1_METRICS = {"rms_f1": compute_rms, "rms_f1_paper": compute_paper_rms}
CHARTS_PER_PROCESS = 1000
BATCH_SIZE = 200


@dataclass(frozen=True)
class ChartScores:
    scores: dict[str, float | None]
    """From 0 to 100, or None if the ground truth has nothing to score."""
    has_prediction: bool
    uncertainty: dict[str, float | None] = field(default_factory=dict)
    cells: list[tuple[bool, float | None, float | None]] = field(default_factory=list)
    """Whether each value is correct, with its confidence and its relative MAD."""
    error_message: str | None = None


def score_charts(pairs: list[tuple[Source | None, GroundTruth]]) -> list[ChartScores]:
    worker_count = min(count_usable_cores(), len(pairs) // CHARTS_PER_PROCESS)
    if worker_count < 2:
        return _score_batch(pairs)
    batches = itertools.batched(pairs, BATCH_SIZE, strict=False)
    return [
        chart for batch in map_in_processes(_score_batch, batches, worker_count) for chart in batch
    ]


def _score_batch(pairs: Sequence[tuple[Source | None, GroundTruth]]) -> list[ChartScores]:
    return [*map(_read_and_score, pairs)]


def _read_and_score(pair: tuple[Source | None, GroundTruth]) -> ChartScores:
    source, truth = pair[0], pair[1].read_table()
    try:
        prediction = None if source is None else read_prediction(source)
    except (ChartlocalError, OSError) as error:
        return replace(score_chart(None, truth), error_message=str(error))
    return score_chart(prediction, truth)


def score_chart(prediction: Prediction | None, truth: TextTable) -> ChartScores:
    """Without a `prediction`, every metric takes its worst value."""
    predicted, truth = normalize_for_scoring(
        prediction.text_table if prediction else TextTable(), truth
    )
    deplot, paper = (
        (compute_rms(predicted, truth), compute_paper_rms(predicted, truth))
        if prediction
        else (EMPTY_SCORES, EMPTY_SCORES)
    )
    numbers, deviation = compute_paper_rnss(predicted, truth) if prediction else (0, 1)
    triples = compute_scrm(predicted, truth) if prediction else dict.fromkeys(TOLERANCES, 0)
    fractions = {
        **_flatten_rms_scores(deplot, ""),
        **_flatten_rms_scores(paper, "_paper"),
        "rnss": compute_rnss(predicted, truth) if prediction else 0,
        "rnss_paper": numbers,
        "rd": deviation,
        **{f"scrm_{name}": fraction for name, fraction in triples.items()},
        **{
            f"re_{name}": compute_reverse_edit_distance(
                predicted.captions.get(name, []), truth.captions.get(name, [])
            )
            for name in CAPTIONS
        },
    }
    scores = {
        name: None if fraction is None else 100.0 * fraction for name, fraction in fractions.items()
    }
    if not (prediction and prediction.cells):
        return ChartScores(scores, prediction is not None)
    pairs = zip(
        find_correct_cells(predicted, truth, paper.transposed), prediction.cells, strict=True
    )
    cells = [(is_correct, cell.confidence, cell.relative_mad) for is_correct, cell in pairs]
    return ChartScores(scores, True, prediction.uncertainty, cells)


def _flatten_rms_scores(result: RmsScores, suffix: str) -> dict[str, float]:
    return {
        **{f"rms_{name}{suffix}": getattr(result, name) for name in ("f1", "precision", "recall")},
        **{f"{name}{suffix}": getattr(result, name) for name in ERROR_TYPES},
    }


def compute_f1_scores(table: Table, truth: TextTable) -> dict[str, float]:
    """Return only the two RMS F1 scores."""
    pair = normalize_for_scoring(convert_table(table), truth)
    return {
        name: 100.0 * metric(*pair).f1 if table.rows else 0 for name, metric in F1_METRICS.items()
    }
