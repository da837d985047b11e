"""Scales that no single line describes: symmetric log and broken axes."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq

from chartlocal.datamodel.axis import AxisTick
from chartlocal.measure.axes.fitting import Candidate, ScaleFit, fit_scale

MIN_SYMLOG_DECADE_COUNT = 2
MIN_THRESHOLD_SHIFT_PX = 1.5
BREAK_HALF_WIDTH_PX = 0.5


def is_monotonic(labels: Sequence[Candidate]) -> bool:
    """Return whether the values of `labels`, which are in pixel order, only rise or only fall."""
    steps = np.diff([label.value for label in labels])
    return bool((steps > 0).all() or (steps < 0).all())


def fit_symlog(labels: Sequence[Candidate], tolerance_px: float) -> tuple[AxisTick, ...] | None:
    """Return the ticks of an axis whose labels are 0 and evenly spaced powers of ten."""
    zero = next((label for label in labels if label.value == 0), None)
    powers = [label for label in labels if label.value]
    if zero is None or not all(_is_power_of_ten(abs(label.value)) for label in powers):
        return None
    branches = [
        sorted((label for label in powers if label.value * sign > 0), key=lambda x: abs(x.value))
        for sign in (-1, 1)
    ]
    decades = [
        abs(outer.pixel - inner.pixel) / math.log10(outer.value / inner.value)
        for branch in branches
        for inner, outer in pairwise(branch)
    ]
    if len(decades) < MIN_SYMLOG_DECADE_COUNT:
        return None
    ticks = [AxisTick(0, zero.pixel)]
    decade_px = max(
        abs(b[-1].pixel - b[-2].pixel) / math.log10(b[-1].value / b[-2].value)
        for b in branches
        if len(b) > 1
    )
    for branch in branches:
        ticks += _place_linear_threshold(zero, branch, decade_px, tolerance_px)
    return tuple(sorted(ticks, key=lambda tick: tick.value))


def _place_linear_threshold(
    zero: Candidate, branch: Sequence[Candidate], decade_px: float, tolerance_px: float
) -> list[AxisTick]:
    """Replace the first tick if the linear range ends between it and the second one."""
    ticks = [AxisTick(label.value, label.pixel) for label in branch]
    if len(branch) < 2:
        return ticks
    first, second = branch[:2]

    def get_error(factor: float) -> float:
        linear_px = factor * abs(first.pixel - zero.pixel)
        log_px = decade_px * math.log10(second.value / first.value / factor)
        return linear_px + log_px - abs(second.pixel - zero.pixel)

    max_factor = second.value / first.value
    if get_error(1) < -min(tolerance_px, MIN_THRESHOLD_SHIFT_PX) and get_error(max_factor) > 0:
        factor = brentq(get_error, 1, max_factor)
        ticks[0] = AxisTick(factor * first.value, zero.pixel + factor * (first.pixel - zero.pixel))
    return ticks


def _is_power_of_ten(value: float) -> bool:
    return math.isclose(math.log10(value), round(math.log10(value)), abs_tol=1e-9)


def find_break_pixels(
    labels: Sequence[Candidate], tolerance_px: float, direction: int
) -> tuple[float, ...]:
    """Return the midpoint of the one gap in `labels` on both sides of which a scale fits."""
    options = []
    for count in range(2, len(labels) - 1):
        parts = labels[:count], labels[count:]
        fits = [_fit_all(part, tolerance_px, direction) for part in parts]
        if all(fits):
            log_count = sum(fit.is_log for fit in fits if fit)
            options.append((log_count, (parts[0][-1].pixel + parts[1][0].pixel) / 2))
    return (min(options)[1],) if options else ()


def fit_broken_scale(
    labels: Sequence[Candidate], break_pixels: Sequence[float], tolerance_px: float, direction: int
) -> tuple[tuple[AxisTick, ...], bool] | None:
    """Fit each segment between `break_pixels`. Return the ticks, and whether they are logarithmic.

    Each segment is extended to its breaks, so that interpolation never mixes two segments.
    """
    ticks, log_flags = [], set()
    for start, end in pairwise([-math.inf, *sorted(break_pixels), math.inf]):
        segment = [label for label in labels if start < label.pixel <= end]
        fit = _fit_all(segment, tolerance_px, direction)
        if fit is None:
            return None
        log_flags |= {fit.is_log} if len(segment) > 2 else set()
        edges = [start + BREAK_HALF_WIDTH_PX, end - BREAK_HALF_WIDTH_PX]
        ticks += [tick for tick in fit.get_ticks() if edges[0] < tick.pixel < edges[1]]
        ticks += [AxisTick(fit.to_value(edge), edge) for edge in edges if math.isfinite(edge)]
    ticks.sort(key=lambda tick: tick.value)
    steps = np.diff([tick.pixel for tick in ticks])
    if len(log_flags) > 1 or not ((steps > 0).all() or (steps < 0).all()):
        return None
    return tuple(ticks), True in log_flags


def _fit_all(labels: Sequence[Candidate], tolerance_px: float, direction: int) -> ScaleFit | None:
    fit = fit_scale(labels, tolerance_px, direction)
    return fit if fit and len(fit.inliers) == len(labels) else None
