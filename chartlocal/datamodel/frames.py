"""Long-format views of a chart: a row per cell, or a row per point."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from chartlocal.datamodel.chart import ChartData
from chartlocal.datamodel.point import INTERVAL_FIELDS, Estimate
from chartlocal.datamodel.table import Field

if TYPE_CHECKING:
    import pandas as pd

CELL_FIELDS = (
    *("value", "relative_mad", "confidence", "support", "unit", "origin", "measured", "x", "y"),
    *("x_value", *INTERVAL_FIELDS),
)
POINT_COLUMNS = (
    *("series", "type", "label", "x", "value", *INTERVAL_FIELDS),
    *("flags", "unit", "confidence", "origin", "pixel_x", "pixel_y"),
)
FLOAT_COLUMNS = (
    *("value", "relative_mad", "confidence", "measured", "y", "pixel_x", "pixel_y"),
    *INTERVAL_FIELDS,
)


def format_flags(estimate: Estimate) -> str:
    return " ".join(estimate.flags)


def iterate_point_rows(data: ChartData) -> Iterator[tuple[Field, ...]]:
    """Yield the `POINT_COLUMNS` of each point."""
    for series, point in data.iterate_points():
        yield (
            *(series.name, series.type, point.label, point.x, point.value),
            *(getattr(point, name) for name in INTERVAL_FIELDS),
            *(format_flags(point), point.unit, point.confidence, point.origin),
            *(point.pixel_x, point.pixel_y),
        )


def build_cells_frame(data: ChartData) -> pd.DataFrame:
    rows = [
        (row.label, series.name, *(getattr(cell, name) for name in CELL_FIELDS), format_flags(cell))
        for row, cells in zip(data.rows, data.cells, strict=True)
        for series, cell in zip(data.table_series, cells, strict=True)
    ]
    return _build_frame(rows, ("row", "column", *CELL_FIELDS, "flags")).astype({"x": float})


def build_points_frame(data: ChartData) -> pd.DataFrame:
    import pandas as pd

    frame = _build_frame([*iterate_point_rows(data)], POINT_COLUMNS)
    has_dates = any(isinstance(x, str) for x in frame["x"])
    x = pd.to_datetime(frame["x"], format="ISO8601") if has_dates else frame["x"].astype(float)
    return frame.assign(x=x)


def _build_frame(rows: list[tuple[Field, ...]], columns: tuple[str, ...]) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=list(columns))
    return frame.astype({name: float for name in columns if name in FLOAT_COLUMNS})
