"""Fit the confidence weights of the model's values, and write them into the package.

Give each run directory with its ground-truth tables. Its images are measured again and compared
with its stored samples.
"""

from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import chartlocal
from chartlocal.datamodel.figure import Figure
from chartlocal.datamodel.measurement import Measurement
from chartlocal.evaluate.ground_truth import find_truths
from chartlocal.evaluate.metrics.cells import find_correct_cells
from chartlocal.evaluate.metrics.rms import compute_paper_rms
from chartlocal.evaluate.text_table import TextTable, convert_table, normalize_for_scoring
from chartlocal.files import format_json
from chartlocal.inputs.images import read_image
from chartlocal.measure import measure_figure
from chartlocal.reconcile.confidence import (
    NEGATIVE_FEATURES,
    POSITIVE_FEATURES,
    WEIGHTS_PATH,
    ConfidenceFeatures,
    compute_features,
    load_weights,
)
from chartlocal.reconcile.evidence import collect_evidence
from chartlocal.reconcile.parameters import DEFAULT_PARAMETERS

L2_PENALTY = 0.3

type Examples = list[tuple[ConfidenceFeatures, bool]]


def collect_examples(
    samples: tuple[chartlocal.Sample, ...], measurement: Measurement, truth: TextTable
) -> Examples:
    """Return the features of each of the model's values, and whether the value is correct."""
    try:
        evidence = collect_evidence(
            chartlocal.ensemble(samples).data, measurement, DEFAULT_PARAMETERS
        )
    except chartlocal.NotATable:
        return []
    features = []
    for row_index, row in enumerate(evidence.model.cells):
        for column_index, cell in enumerate(row):
            if cell.value is not None:
                measured_column = evidence.matching.columns.get(column_index)
                mark = evidence.marks.get((evidence.matching.rows.get(row_index), measured_column))
                is_on_mark = mark and evidence.is_on_mark(cell.value, mark, measured_column)
                features.append(compute_features(evidence, cell, mark, is_on_mark))
    predicted, truth = normalize_for_scoring(convert_table(evidence.model.table), truth)
    is_transposed = compute_paper_rms(predicted, truth).transposed
    return [*zip(features, find_correct_cells(predicted, truth, is_transposed), strict=True)]


def fit_weights(charts: list[Examples]) -> dict[str, float]:
    """Fit a logistic regression. A chart's errors are correlated, so long tables weigh less."""
    current_weights = load_weights()
    examples = [example for chart in charts for example in chart]
    features = np.array([[row[name] for name in current_weights] for row, _ in examples], float)
    labels = np.array([is_correct for _, is_correct in examples], float)
    sample_weights = np.array([len(chart) ** -0.5 for chart in charts for _ in chart])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ weights
        loss = sample_weights @ (np.logaddexp(0, logits) - labels * logits)
        gradient = features.T @ (sample_weights * (expit(logits) - labels))
        return loss + L2_PENALTY * weights @ weights / 2, gradient + L2_PENALTY * weights

    # A constant feature, such as the disagreement in runs with --k 1, keeps its current weight.
    bounds = [
        (weight, weight)
        if name != "bias" and not np.ptp(column)
        else (0 if name in POSITIVE_FEATURES else None, 0 if name in NEGATIVE_FEATURES else None)
        for (name, weight), column in zip(current_weights.items(), features.T, strict=True)
    ]
    weights = minimize(compute_loss, [*current_weights.values()], jac=True, bounds=bounds).x
    return dict(zip(current_weights, weights.round(3).tolist(), strict=True))


@click.command(help=__doc__)
@click.option("--run", "runs", type=(Path, Path), multiple=True, required=True, metavar="RUN TRUTH")
def main(runs: tuple[tuple[Path, Path], ...]) -> None:
    charts = []
    for run_directory, truth_path in runs:
        run = chartlocal.read_run(run_directory)
        for result, truth in zip(run.values(), find_truths([*run], truth_path), strict=True):
            measurement = measure_figure(Figure(read_image(Path(result.file), result.page)))
            # The variant without marks covers the charts that can't be measured.
            for variant in (measurement, Measurement(texts=measurement.texts)):
                charts.append(collect_examples(result.samples, variant, truth.read_table()))
    WEIGHTS_PATH.write_text(format_json(fit_weights(charts)))


if __name__ == "__main__":
    main()
