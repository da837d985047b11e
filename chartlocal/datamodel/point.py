"""One data point, as a member of a series and as a table cell."""

from dataclasses import dataclass, fields
from typing import Any, Literal

Flag = Literal["outlier", "censored", "occluded", "clipped"]
INTERVAL_FIELDS = ("low", "high", "q1", "q3", "x_start", "x_end")


@dataclass(frozen=True)
class Estimate:
    """A value with its intervals and its evidence."""

    value: float | None
    """For a box, the median."""
    unit: str | None = None
    readings: tuple[float, ...] = ()
    """The value in each sample that has one."""
    relative_mad: float | None = None
    confidence: float | None = None
    """The probability that `value` is right. Without measuring, it equals `agreement`."""
    origin: str = "read"
    """`read` (by the model or from a data label), `measured` or `edited`."""
    agreement: float | None = None
    """The fraction of samples within 5% of their consensus."""
    measured: float | None = None
    """The value that the geometry gives, whichever value was chosen."""
    doubt: str | None = None
    """The main cause of a low confidence."""
    low: float | None = None
    high: float | None = None
    """The absolute ends of an error bar, a band or a box's whiskers."""
    q1: float | None = None
    q3: float | None = None
    x_start: float | None = None
    x_end: float | None = None
    """The edges of a histogram bin, or the ends of an error bar along x."""
    flags: tuple[Flag, ...] = ()
    typed_fields: tuple[str, ...] = ()
    """The fields that a person typed. They keep their values when an axis is calibrated again."""

    @property
    def support(self) -> int:
        return len(self.readings)


_ESTIMATE_FIELDS = tuple(field.name for field in fields(Estimate))


def _get_estimate_fields(estimate: Estimate) -> dict[str, Any]:
    return {name: getattr(estimate, name) for name in _ESTIMATE_FIELDS}


@dataclass(frozen=True, kw_only=True)
class Point(Estimate):
    x: float | str | None = None
    """The position as a number or an ISO date. None for a category."""
    label: str = ""
    """The category, or `x` as text."""
    pixel_x: float | None = None
    pixel_y: float | None = None
    row_index: int | None = None
    """The index into `ChartData.rows`. None in a series that is not part of the table."""

    def to_cell(self) -> Cell:
        return Cell(**_get_estimate_fields(self), x_value=self.x, x=self.pixel_x, y=self.pixel_y)


@dataclass(frozen=True, kw_only=True)
class Cell(Estimate):
    """The table's view of a `Point`."""

    x: float | None = None
    y: float | None = None
    """The mark's position, in pixels from the top left of the chart's image."""
    x_value: float | str | None = None
    """`Point.x`."""

    def to_point(self, label: str, row_index: int | None) -> Point:
        return Point(
            **_get_estimate_fields(self),
            x=self.x_value,
            label=label,
            pixel_x=self.x,
            pixel_y=self.y,
            row_index=row_index,
        )


EMPTY_CELL = Cell(None)
