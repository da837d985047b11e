"""Data for generated charts: World Bank indicators or synthetic series."""

import csv
import gzip
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from chartlocal.errors import ChartlocalError

Series = dict[int, float]
"""By year."""

YEAR_COLUMN = re.compile(r"(\d{4})( \[YR\d{4}\])?")
INDICATOR_COLUMNS = ("series name", "indicator name")
COUNTRY_COLUMNS = ("country name", "country")
COUNTRIES = (
    *("Albania", "Bolivia", "Canada", "Chad", "Costa Rica", "Denmark", "Egypt, Arab Rep."),
    *("Fiji", "Ghana", "Hungary", "India", "Japan", "Kenya", "Lao PDR", "Morocco", "Nepal"),
    *("New Zealand", "Oman", "Papua New Guinea", "Qatar", "Rwanda", "Sri Lanka", "Tunisia"),
    *("United Kingdom", "Uruguay", "Viet Nam", "Yemen, Rep.", "Zambia"),
)
# The typical magnitude and the year-to-year volatility of each indicator.
INDICATORS = {
    "Births per woman": (3, 0.01),
    "Cereal yield (kg per hectare)": (2500, 0.1),
    "Electricity use (kWh per person)": (4000, 0.03),
    "Exports (% of GDP)": (30, 0.09),
    "Forest area (sq. km)": (60_000, 0.004),
    "Inflation (annual %)": (6, 0.3),
    "Passengers carried": (300_000, 0.07),
    "Research spending (% of GDP)": (0.7, 0.05),
    "Visits per 1,000 people": (200, 0.05),
}
FIRST_YEAR, LAST_YEAR = 1960, 2024


@dataclass(frozen=True)
class Dataset:
    """One indicator in two or three countries."""

    indicator: str
    countries: dict[str, Series]


def generate_synthetic_datasets(rng: Random) -> Iterator[Dataset]:
    while True:
        indicator, (magnitude, volatility) = rng.choice([*INDICATORS.items()])
        first = rng.choice([FIRST_YEAR, FIRST_YEAR, 1970, 1990])
        countries = {}
        for country in rng.sample(COUNTRIES, rng.randint(2, 3)):
            start = first + (rng.random() < 0.25) * rng.randint(1, 12)
            end = LAST_YEAR - (rng.random() < 0.25) * rng.randint(1, 4)
            level, trend, series = math.log(magnitude) + rng.gauss(0, 0.4), rng.gauss(0, 0.012), {}
            for year in range(start, end + 1):
                trend += rng.gauss(0, 0.003) - 0.05 * trend
                level += trend + rng.gauss(0, volatility / 2)
                series[year] = float(f"{math.exp(level + rng.gauss(0, volatility / 2)):.5g}")
            countries[country] = series
        yield Dataset(indicator, countries)


def sample_world_bank_datasets(path: Path, rng: Random) -> Iterator[Dataset]:
    """Sample, without replacement, series that cover half the years with no interior gap."""
    all_series = _read_world_bank_csv(path)
    years = {year for series in all_series.values() for year in series}
    unused: dict[str, dict[str, Series]] = defaultdict(dict)
    for (indicator, country), series in sorted(all_series.items()):
        if len(years) / 2 <= len(series) == max(series) - min(series) + 1:
            unused[indicator][country] = series
    while available := [name for name, countries in unused.items() if len(countries) > 1]:
        countries = unused[indicator := rng.choice(available)]
        selected = rng.sample([*countries], min(len(countries), rng.randint(2, 3)))
        yield Dataset(indicator, {country: countries.pop(country) for country in selected})


def _read_world_bank_csv(path: Path) -> dict[tuple[str, str], Series]:
    """Read the wide format, with a column per year, or the columns `year` and `value`."""
    all_series: dict[tuple[str, str], Series] = defaultdict(dict)
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            headers = ([cell.strip().replace("_", " ").lower() for cell in item] for item in lines)
            header = next(
                (item for item in itertools.islice(headers, 20) if {*item} & {*COUNTRY_COLUMNS}), []
            )
            indicator, country = (
                next((name for name in names if name in header), "")
                for names in (INDICATOR_COLUMNS, COUNTRY_COLUMNS)
            )
            if not indicator:
                raise ValueError("no header names the country and the series or indicator")
            years = {
                item: match[1] for item in header if (match := YEAR_COLUMN.fullmatch(item.upper()))
            }
            for line in (dict(zip(header, cells, strict=False)) for cells in lines):
                for column, year in (years or {"value": line.get("year", "")}).items():
                    if (cell := line.get(column, "").strip()) not in ("", "..", "nan"):
                        all_series[line[indicator], line[country]][int(year)] = float(cell)
    except (ValueError, csv.Error, EOFError) as error:
        raise ChartlocalError(f"{path} is not a World Bank CSV file in UTF-8: {error}") from error
    return all_series
