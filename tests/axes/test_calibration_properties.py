"""Calibration of arbitrary labels, as a detector may return them for any image."""

import math
import random

import numpy as np
import pytest

from layout_builder import PLOT_BOX, calibrate_items, make_axis, make_text

LABEL_POOLS = [
    "0 1 2 3 4 5 -1 -2 10 20 100 101 1000 0.1 0.01 1,000 1.000 0,5 05 1e308 1e-320 9e999",
    "0 10⁰ 10¹ 10² 10³ 10⁻¹ -10¹ -10² 10-3 10° 2⁹⁹⁹ e⁹⁹⁹ 1×10⁴ 1.2.3×104",
    "1999 2000 2001 2002 2003 2004 2199 1500 2000.5",
    "Jan Feb Mar Q1 Q2 2020 2021 '19 Jan-20 Feb-31 1/2/2020 31/12/99 13/13/2020 0000-00-00 2020-01",
    "{year} % - ( () $() a ² 1² ٣ 1 2 Jan} Q1{ Q2{ 2020",
]


def make_random_items(rng):
    items = []
    for side in rng.choices(["left", "right", "top", "bottom"], k=3):
        labels = rng.choices(rng.choice(LABEL_POOLS).split(), k=rng.randint(1, 7))
        pixels = rng.choice([None, [rng.choice([100, rng.uniform(50, 450)]) for _ in labels]])
        items += make_axis(labels, side, pixels, scores=[rng.choice([0.5, 1]) for _ in labels])
    for role in "multiplier", "data_label", "group_label", "y_axis_title":
        label = rng.choice(rng.choice(LABEL_POOLS).split())
        items.append(make_text(label, *rng.choice([(110, 40), (400, 480), (50, 250)]), role))
    return items


@pytest.mark.parametrize("seed", range(5))
def test_continuous_axes_are_finite_and_monotonic_for_any_labels(seed):
    rng = random.Random(seed)
    pixels = np.linspace(100, 450, 6).tolist()
    for _ in range(60):
        breaks = rng.choice([(), ((PLOT_BOX.left, 200),)])
        [plot] = calibrate_items(*make_random_items(rng), breaks=breaks).plots
        for labeled in (*plot.x_axes, *plot.y_axes):
            assert len(labeled.name_positions(pixels)) == len(pixels)
            if labeled.is_continuous:
                values = [*map(labeled.axis.to_value, pixels)]
                assert all(map(math.isfinite, values))
                assert values in (sorted(values), sorted(values, reverse=True))
