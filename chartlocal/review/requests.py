"""The JSON bodies of the page's POST requests."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from chartlocal.runs.schema import Finite, TableRecord

PageNumber = Annotated[int, Meta(ge=1)]


class ChartRequest(Struct, kw_only=True):
    name: str


class SaveRequest(ChartRequest, kw_only=True):
    revision: str
    sheet: TableRecord
    accepted: bool


class TickRequest(Struct):
    x: Finite
    y: Finite
    text: str
    """An ISO date, or a number with a decimal point."""


class AxisRequest(Struct):
    ticks: tuple[TickRequest, TickRequest]
    is_log: bool = False


class MeasureRequest(ChartRequest, kw_only=True):
    axes: dict[Literal["x", "y"], AxisRequest] | None = None
    locale: str | None = None
    """None for the locale that the chart was extracted with."""


class PageRequest(ChartRequest, kw_only=True):
    page: PageNumber | None


class RegionRequest(PageRequest, kw_only=True):
    revision: str
    box: tuple[Finite, Finite, Finite, Finite]
    replace: bool
    """Whether the region replaces the crop of the chart `name`, or becomes a new chart."""
