"""Fit chartlocal/measure/confidence_weights.json on synthetic figures.

Usage: python -m scripts.fit_point_confidence [FIGURE_COUNT]

Each figure is measured twice: from the detector's elements, and from its exact annotation. A point
is right if the exact measurement has its value, in its series, at its position.
"""

import json
import sys

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit

from chartlocal.datamodel.figure import Figure
from chartlocal.detection import detect_elements
from chartlocal.measure.axes.calibrate import calibrate_figure
from chartlocal.measure.confidence import (
    MAX_RELATIVE_ERROR,
    WEIGHTS_PATH,
    Features,
    compute_features,
)
from chartlocal.measure.measurer import extract_chart
from training.elements import convert_annotation
from training.examples import degrade_image
from training.synthesis.chart import sample_chart_kind
from training.synthesis.figure import draw_figure
from training.synthesis.sampling import seed_generators

FIRST_SEED = 7_000_000
DEFAULT_FIGURE_COUNT = 150
MAX_POSITION_ERROR_PX = 5
CURVE_TYPES = ("line", "area", "step")
PRIOR_WEIGHTS = Features(*[-2] * len(Features._fields))._replace(
    clipped=-5, contradicted=-4, unconfirmed=-0.5, occluded=-0.5
)
"""Rare features stay near these."""
PRIOR_STRENGTH = 0.05


def extract_table_series(elements):
    chart = extract_chart(elements, calibrate_figure(elements))
    for draft in chart.series:
        draft.points = [point for point in draft.points if get_value(point) is not None]
    return [draft for draft in chart.series if draft.points and not draft.is_auxiliary]


def get_value(point):
    return point.data_label.value if point.data_label else point.measured


def mark_right_points(actual, expected):
    """Return whether each point of the series `actual` is one of `expected`."""
    x, y = np.array([(point.position, get_value(point)) for point in actual.points]).T
    points = sorted(expected.points, key=lambda point: point.position)
    true_x, true_y = np.array([(point.position, get_value(point)) for point in points]).T
    is_near = abs(x[:, None] - true_x) < MAX_POSITION_ERROR_PX
    is_right = (is_near & np.isclose(y[:, None], true_y, MAX_RELATIVE_ERROR, 0)).any(1)
    if expected.type in CURVE_TYPES:
        curve_y = np.interp(x, true_x, true_y, np.nan, np.nan)
        is_right |= np.isclose(y, curve_y, MAX_RELATIVE_ERROR, 0)
    return is_right


def collect_examples(seed):
    """Return the features and the label of each point of one figure."""
    seed_generators(seed)
    canvas, _ = draw_figure(sample_chart_kind())
    pixels = degrade_image(canvas.pixels[..., :3].copy(), np.array([canvas.width, canvas.height]))
    expected = extract_table_series(convert_annotation(canvas))
    actual = extract_table_series(detect_elements(Figure(Image.fromarray(pixels))))
    if not expected or not actual:
        return []
    marks = [[mark_right_points(first, second) for second in expected] for first in actual]
    counts = [[is_right.sum() for is_right in row] for row in marks]
    matches = dict(zip(*linear_sum_assignment(counts, maximize=True), strict=True))
    return [
        (features, index in matches and marks[index][matches[index]][point_index])
        for index, draft in enumerate(actual)
        for point_index, features in enumerate(compute_features(draft))
    ]


def fit_weights(figures):
    """Logistic regression with weights of at most 0. Every figure counts equally."""
    features = np.array([row for examples in figures for row, _ in examples], float)
    labels = np.array([label for examples in figures for _, label in examples], float)
    weights = np.concatenate([[1 / len(examples)] * len(examples) for examples in figures])

    def compute_loss(parameters):
        logits = parameters[0] + features @ parameters[1:]
        penalty = PRIOR_STRENGTH * np.square(parameters[1:] - PRIOR_WEIGHTS).sum()
        return weights @ (np.logaddexp(0, logits) - labels * logits) + penalty

    bounds = [(None, None), *[(None, 0)] * len(PRIOR_WEIGHTS)]
    parameters = minimize(compute_loss, [4, *PRIOR_WEIGHTS], bounds=bounds).x
    confidences = expit(parameters[0] + features @ parameters[1:])
    print(
        f"{len(figures)} figures, {len(labels)} points, {np.average(labels, 0, weights):.1%} right"
    )
    print(f"Brier score {np.average((confidences - labels) ** 2, 0, weights):.3f}")
    return dict(zip(["intercept", *Features._fields], parameters.round(2).tolist(), strict=True))


if __name__ == "__main__":
    figure_count = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_FIGURE_COUNT
    figures = map(collect_examples, range(FIRST_SEED, FIRST_SEED + figure_count))
    fitted = fit_weights([examples for examples in figures if examples])
    WEIGHTS_PATH.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
