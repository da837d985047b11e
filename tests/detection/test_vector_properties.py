"""Properties of the vector detector on drawings that are changed at random."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from chartlocal.datamodel.drawing import compute_bounds
from chartlocal.detection.vector.detector import detect_vector_elements
from chartlocal.measure import measure_elements

from vector_charts import ERRORS, NORTH, SOUTH, X, load_vector_figure


@pytest.fixture(scope="module")
def figure(tmp_path_factory):
    path = tmp_path_factory.mktemp("vector") / "chart.pdf"
    chart = Figure((5, 3.5), layout="constrained")
    axes = chart.subplots()
    axes.bar(X, NORTH, yerr=ERRORS, capsize=2, label="North")
    axes.plot(X, SOUTH, "ko-", label="South")
    axes.fill_between(X, SOUTH - ERRORS, SOUTH + ERRORS, color="gray")
    axes.legend()
    chart.savefig(path)
    return load_vector_figure(path)


def distort_path(path, generator):
    """Scale `path` about its start, also to zero, and drop some of its points."""
    points = path.points[: generator.integers(2, len(path.points) + 1)]
    points = points[0] + (points - points[0]) * generator.choice([0, 0.01, 1, -1, 30], 2)
    return replace(path, points=points, box=compute_bounds(points), node_indices=None)


def test_damaged_drawing_gives_finite_values_or_a_fallback(figure):
    generator, measured_count = np.random.default_rng(0), 0
    for _ in range(25):
        paths = [
            distort_path(path, generator) if generator.random() < 0.2 else path
            for path in figure.drawing.paths
            if generator.random() > 0.1
        ]
        glyphs = [glyph for glyph in figure.drawing.glyphs if generator.random() > 0.05]
        drawing = replace(figure.drawing, paths=tuple(paths), glyphs=tuple(glyphs))
        if elements := detect_vector_elements(replace(figure, drawing=drawing)):
            series = measure_elements(elements).data.series
            assert np.isfinite([point.value for s in series for point in s.points]).all()
            measured_count += 1
    assert measured_count > 5
