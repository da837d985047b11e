"""Known data for vector figures, and the comparison of a measured file with it."""

import numpy as np

from chartlocal.datamodel.chart import AUXILIARY_TYPES
from chartlocal.datamodel.figure import Region
from chartlocal.detection.vector.detector import detect_vector_elements
from chartlocal.inputs.pages import load_figure, open_page
from chartlocal.measure import measure_elements

TOLERANCE = 0.002
"""As a fraction of the largest absolute value."""

_generator = np.random.default_rng(7)
X = np.arange(1.0, 13)
NORTH = (40 + _generator.normal(0, 9, 12).cumsum()).round(3)
SOUTH = (70 + _generator.normal(0, 7, 12).cumsum()).round(3)
ERRORS = _generator.uniform(2, 6, 12).round(3)
CLOUD_X, CLOUD_Y = _generator.normal((50, -2), (12, 3), (60, 2)).round(3).T
CATEGORIES = ["Oak", "Birch", "Maple", "Spruce"]
HEIGHTS = np.array([31.25, 18.5, 0.4, 44.125])
WIDTHS = np.array([12.75, 25.5, 9.3, 17.0])
SAMPLES = [np.r_[_generator.normal(mean, 4, 20), mean + 25].round(2) for mean in (20, 32, 26, 15)]


def load_vector_figure(path):
    return load_figure(open_page(path, 1), Region())


def measure_vector_file(path):
    elements = detect_vector_elements(load_vector_figure(path))
    assert elements is not None, "the figure went to the raster route"
    return measure_elements(elements)


def make_series(name, type, x, value, **fields):
    return {"name": name, "type": type, "x": x, "value": value, **fields}


def make_box_series():
    q1, median, q3 = np.percentile(SAMPLES, [25, 50, 75], axis=1)
    reach = 1.5 * (q3 - q1)
    low = [s[s >= limit].min() for s, limit in zip(SAMPLES, q1 - reach, strict=True)]
    high = [s[s <= limit].max() for s, limit in zip(SAMPLES, q3 + reach, strict=True)]
    return make_series("", "box", CATEGORIES, median, q1=q1, q3=q3, low=low, high=high)


def make_pair(type, x=X, first=NORTH, second=SOUTH):
    return [make_series("North", type, x, first), make_series("South", type, x, second)]


LINES = make_pair("line")
BAR_PAIR = make_pair("bar", CATEGORIES, HEIGHTS, WIDTHS)
BARS = [make_series("", "bar", CATEGORIES, HEIGHTS)]
CLOUD = [make_series("", "scatter", CLOUD_X, CLOUD_Y)]
ERROR_BARS = [make_series("", "line", X, NORTH, low=NORTH - ERRORS, high=NORTH + ERRORS)]
BOXES = [make_box_series()]


def assert_series_equal(measurement, expected_series, tolerance=TOLERANCE):
    """Require every point and no other, within `tolerance`, and no reason for review."""
    actual = [series for series in measurement.data.series if series.type not in AUXILIARY_TYPES]
    summary = sorted((series.name, series.type, len(series.points)) for series in actual)
    assert summary == sorted((s["name"], s["type"], len(s["x"])) for s in expected_series), summary
    for expected in expected_series:
        points = next(series.points for series in actual if series.name == expected["name"])
        fields = sorted(expected.keys() - {"name", "type", "x"})
        if isinstance(expected["x"][0], str):
            by_label = {point.label: point for point in points}
            assert by_label.keys() == set(expected["x"]), [*by_label]
            points, order = [by_label[label] for label in expected["x"]], slice(None)
        else:
            points = sorted(points, key=lambda point: (point.x, point.value))
            order = np.lexsort((expected["value"], expected["x"]))
            fields.append("x")
        for field in fields:
            values = np.array(expected[field])[order]
            measured = np.array([getattr(point, field) for point in points], float)
            np.testing.assert_allclose(
                measured, values, 0, tolerance * abs(values).max(), err_msg=field
            )
    assert measurement.review_reasons == (), measurement.review_reasons
