"""Plan the data and features of each chart. The renderer determines its appearance."""

import datetime
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chartlocal.datamodel.table import format_csv
from chartlocal.errors import UsageError
from chartlocal.generate.capabilities import BAR_TYPES, FEATURES, INCOMPATIBLE_FEATURES, can_draw
from chartlocal.generate.datasets import Dataset

MAX_BAR_GROUPS = 15
MAX_LABELLED_POINTS = 7
FEATURE_PROBABILITY = 0.2
TITLES = ("Overview", "Trend", "Selected countries", "Development over time", "Figure 2", "")


@dataclass(frozen=True)
class ChartPlan:
    chart_type: str
    library: str
    features: set[str]
    title: str
    x_axis: str
    y_axis: str
    indicator: str
    x: list[Any]
    """Years, dates, numbers or names."""
    series: dict[str, NDArray[np.float64]]
    """NaN for no value."""
    stacked: bool
    subsampled: bool

    @property
    def labels(self) -> list[str]:
        return [*map(str, self.x)]

    def iterate_layers(self) -> Iterator[tuple[str, NDArray[np.float64], NDArray[np.float64]]]:
        """Yield each series' name, baselines and heights, as bars and areas draw them."""
        above, below = np.zeros((2, len(self.x)))
        for name, values in self.series.items():
            sizes = np.nan_to_num(values)
            yield name, np.where(sizes < 0, below, above), sizes
            if self.stacked:
                above, below = above + sizes.clip(0), below + sizes.clip(None, 0)

    def format_table(self) -> str:
        rows = zip(self.labels, *(values.tolist() for values in self.series.values()), strict=True)
        return format_csv([(self.x_axis, *self.series), *rows])

    def get_metadata(self) -> dict[str, Any]:
        named_axes = {} if self.chart_type == "pie" else {"x_axis": self.x_axis}
        return {
            "chart_type": self.chart_type,
            "library": self.library,
            "series_name": self.indicator,
            "countries": [*self.series],
            "num_years": len(self.x),
            "subsampled": self.subsampled,
            "features": sorted(self.features),
            "stacked": self.stacked,
            "title": self.title,
            **named_axes,
            "y_axis": self.y_axis,
        }


def plan_charts(
    datasets: Iterator[Dataset],
    types: Sequence[str],
    libraries: Sequence[str],
    required_features: set[str],
    optional_features: set[str],
    rng: Random,
) -> Iterator[ChartPlan]:
    """Yield plans that cycle through all supported pairs of chart type and library."""
    pairs = [
        (chart_type, library)
        for chart_type, library in itertools.product(types, libraries)
        if _is_supported(chart_type, library, required_features)
    ]
    if not pairs:
        raise UsageError("none of these libraries draws any of these types with those features")
    rounds = (rng.sample(pairs, len(pairs)) for _ in itertools.count())
    for dataset, (chart_type, library) in zip(
        datasets, itertools.chain.from_iterable(rounds), strict=False
    ):
        features = set(required_features)
        for feature in sorted(optional_features):
            if rng.random() < FEATURE_PROBABILITY and _is_supported(
                chart_type, library, features | {feature}
            ):
                features.add(feature)
        yield _plan_chart(dataset, chart_type, library, features, rng)


def _is_supported(chart_type: str, library: str, features: set[str]) -> bool:
    is_applicable = all(chart_type in FEATURES[feature] for feature in features)
    has_conflict = any(pair <= features for pair in INCOMPATIBLE_FEATURES)
    return is_applicable and not has_conflict and can_draw(library, chart_type, features)


def _plan_chart(
    dataset: Dataset, chart_type: str, library: str, features: set[str], rng: Random
) -> ChartPlan:
    years = sorted({year for series in dataset.countries.values() for year in series})
    max_points = (
        MAX_LABELLED_POINTS
        if chart_type == "pie" or features & {"printed_values", "error_bars"}
        else None
    )
    max_points = max_points or (
        MAX_BAR_GROUPS if chart_type in (*BAR_TYPES, "scatter") else len(years)
    )
    if chart_type in ("line", "area"):
        x: list[Any] = years[-max_points:]
    else:
        x = [
            years[round(index)]
            for index in np.linspace(0, len(years) - 1, min(max_points, len(years)))
        ]
    series = {
        country: np.array([values.get(year, np.nan) for year in x])
        for country, values in dataset.countries.items()
        if values.keys() & x
    }
    series = _transform_series(series, features, rng)
    x_axis, y_axis, subsampled = "Year", dataset.indicator, len(x) < len(years)
    if "dates" in features:
        start = 12 * rng.randint(2005, 2019) + rng.randrange(12)
        months = range(start, start + len(x))
        x_axis, x = "Date", [datetime.date(month // 12, month % 12 + 1, 1) for month in months]
    if chart_type == "scatter":
        x_axis, x = "Dose", [index / 10 for index in sorted(rng.sample(range(5, 500, 7), len(x)))]
    if chart_type == "pie":
        sizes = np.abs(np.nansum([*series.values()], axis=0)) + 1e-9
        y_axis, series = "", {"Share": (100 * sizes / sizes.sum()).round(1)}
    has_negative_values = any((values < 0).any() for values in series.values())
    stacked = chart_type == "stacked_bar" or (
        rng.random() < 0.5
        and not ("error_bars" in features or has_negative_values)
        and chart_type in ("area", "horizontal_bar")
    )
    title = "Share" if chart_type == "pie" else rng.choice(TITLES)
    return ChartPlan(
        chart_type,
        library,
        features,
        title,
        x_axis,
        y_axis,
        dataset.indicator,
        x,
        series,
        stacked,
        subsampled,
    )


def _transform_series(
    series: dict[str, NDArray[np.float64]], features: set[str], rng: Random
) -> dict[str, NDArray[np.float64]]:
    """Transform the values so that each of `features` has a visible effect."""
    transformed = {}
    for index, (name, values) in enumerate(series.items()):
        if "negative" in features:
            values = values - np.nanquantile(values, rng.uniform(0.2, 0.6))
        if "log_axis" in features:
            growth = np.logspace(0, rng.uniform(1.5, 3), len(values))
            values = np.where(values == 0, np.nan, np.abs(values) * growth)
        if "twin_axes" in features and index == len(series) - 1:
            values = values * rng.choice([0.01, 30])
        if features & {"negative", "log_axis", "twin_axes", "printed_values"}:
            digits = 3 if "printed_values" in features else 6
            values = np.array([float(f"{value:.{digits}g}") for value in values])
        transformed[name] = values
    return transformed
