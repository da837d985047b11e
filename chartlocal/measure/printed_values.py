"""Matches data labels to points. A label that agrees with the geometry is the exact value."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from chartlocal.datamodel.geometry import Array
from chartlocal.measure.axes.figure_axes import DataLabel
from chartlocal.measure.series.drafts import DraftPoint, DraftSeries
from chartlocal.measure.series.labels import get_rounding_error, match_pairs
from chartlocal.measure.series.plot import Plot

MAX_AGREEING_DISTANCE = 3.5
"""In text heights, between a point and a label that agrees with it."""
MAX_DISTANCE = 1.5
"""The same for a label that the point's value does not confirm."""
AGREEMENT_TOLERANCE = 1.7
"""In units of `Plot.tolerance_px`. A misread number is nearly always further off."""
MIN_AGREEING_FRACTION = 0.4
"""Of the labels. If fewer agree, they show another quantity, such as a sample size."""
MIN_SCALE_SUPPORT = 0.6
"""The fraction of the labels that must agree with a scale that is fitted to them."""
MAX_SCALE_CANDIDATES = 40


def apply_data_labels(
    plot: Plot, drafts: Sequence[DraftSeries], labels: Sequence[DataLabel]
) -> None:
    """Set `data_label` and `is_contradicted`. Without a value axis, also set `measured`."""
    pairs = [(d, point) for d in drafts if not d.is_auxiliary for point in d.points]
    if not labels or not pairs:
        return
    points = [point for _, point in pairs]
    distances = _compute_distances(plot, pairs, labels)
    rounding = get_rounding_error(labels)
    tolerance_px = AGREEMENT_TOLERANCE * plot.tolerance_px
    if not plot.value_axes:
        matches = match_pairs(distances, distances < MAX_AGREEING_DISTANCE)
        if not _fit_scale(
            pairs, {row: labels[column].value for row, column in matches}, tolerance_px, rounding
        ):
            for row, column in matches:
                points[row].data_label, points[row].is_contradicted = (
                    labels[column],
                    len(matches) > 2,
                )
            return
    values = np.array([label.value for label in labels])
    measured, units_per_px = np.array([(p.measured, p.units_per_px) for p in points], float).T
    tolerances = (tolerance_px * units_per_px + rounding)[:, None]
    errors = abs(values - measured[:, None]) / tolerances
    agreeing = match_pairs(distances + errors, (errors < 1) & (distances < MAX_AGREEING_DISTANCE))
    is_open = distances < MAX_DISTANCE
    for row, column in agreeing:
        points[row].data_label = labels[column]
        is_open[row] = is_open[:, column] = False
    totals = np.array([_get_total(draft, point) for draft, point in pairs])
    is_open[:, (is_open & (abs(values - totals[:, None]) < tolerances)).any(0)] = False
    disagreeing = match_pairs(distances, is_open)
    are_values = len(agreeing) >= MIN_AGREEING_FRACTION * (len(agreeing) + len(disagreeing))
    ratios = np.array([values[column] / (measured[row] or math.nan) for row, column in disagreeing])
    for row, column in disagreeing:
        if "clipped" in points[row].flags and abs(values[column]) > abs(measured[row]):
            points[row].data_label = labels[column]
        elif are_values or _is_power_of_ten(ratios):
            points[row].is_contradicted = True


def _get_start(draft: DraftSeries, point: DraftPoint) -> float:
    return next(pixel for pixel in (point.start, draft.baseline, point.end) if pixel is not None)


def _get_total(draft: DraftSeries, point: DraftPoint) -> float:
    """Return the value of the stack up to the end of `point`."""
    return draft.value_axis.axis.to_value(point.end) if draft.value_axis else math.nan


def _compute_distances(
    plot: Plot, pairs: list[tuple[DraftSeries, DraftPoint]], labels: Sequence[DataLabel]
) -> Array:
    """Return the distances [points, labels] in text heights: the mean of the distances from the
    label's box and from its predicted anchor. An offset across a bar counts twice."""
    geometry = np.array([(p.position, p.end, _get_start(draft, p)) for draft, p in pairs])
    positions, lows, highs = geometry[:, 0], geometry[:, 1:].min(1), geometry[:, 1:].max(1)
    columns = []
    for label in labels:
        box = label.text.box
        center = plot.orient(box.center_x, box.center_y)
        reach = plot.orient(box.width / 2, box.height / 2)[1]
        anchor = plot.orient(*label.text.anchor) if label.text.anchor else center
        distances = [
            np.hypot(2 * (x - positions), (np.maximum(lows - y, y - highs) - margin).clip(0))
            for (x, y), margin in ((center, reach), (anchor, 0))
        ]
        # Among the segments that a label touches, it belongs to the one that it is centred on.
        off_center = np.minimum(abs(center[1] - (lows + highs) / 2) / (highs - lows + 1), 1)
        height = max(label.text.height_px, 1)
        columns.append(np.mean(distances, axis=0) / height + 0.3 * off_center)
    return np.stack(columns, 1)


def _fit_scale(
    pairs: list[tuple[DraftSeries, DraftPoint]],
    values: dict[int, float],
    tolerance_px: float,
    rounding: float,
) -> bool:
    """Fit a linear scale to the printed `values`, keyed by index into `pairs`, by RANSAC, and
    measure every point with it. Return False if too few of the values agree on one."""
    has_lengths = all(draft.baseline is not None for draft, _ in pairs)
    sizes = np.array([p.end - (_get_start(d, p) if has_lengths else 0) for d, p in pairs])
    y = np.array([*values.values()])
    if has_lengths and (y >= 0).all():
        sizes = abs(sizes)  # diverging bars print both sides as positive
    x = sizes[[*values]]
    best = np.zeros(len(x), bool)
    for i, j in itertools.combinations(range(0, len(x), 1 + len(x) // MAX_SCALE_CANDIDATES), 2):
        if abs(x[i] - x[j]) > tolerance_px and y[i] != y[j]:
            slope = (y[j] - y[i]) / (x[j] - x[i])
            inliers = abs(y[i] + slope * (x - x[i]) - y) < tolerance_px * abs(slope) + rounding
            best = inliers if inliers.sum() > best.sum() else best
    if best.sum() < max(2, MIN_SCALE_SUPPORT * len(x)):
        return False
    slope, intercept = np.polyfit(x[best], y[best], 1).tolist()
    for (_, point), size in zip(pairs, sizes.tolist(), strict=True):
        point.measured, point.units_per_px = slope * size + intercept, abs(slope)
    return True


def _is_power_of_ten(ratios: Array) -> bool:
    """Whether the labels differ from the axis by a multiplier that one of them lacks."""
    exponents = np.log10(abs(ratios[np.isfinite(ratios) & (ratios != 0)]))
    exponent = round(float(np.median(exponents))) if len(exponents) else 0
    return bool(exponent and np.median(abs(exponents - exponent)) < 0.02)
