"""The result for one chart."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, Any, Literal

from chartlocal.datamodel.calibration import describe_calibration
from chartlocal.datamodel.captions import format_figure_label
from chartlocal.datamodel.chart import ChartData
from chartlocal.datamodel.frames import build_cells_frame, build_points_frame
from chartlocal.datamodel.point import Cell
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Grid, Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Status = Literal["ok", "review", "no_chart", "failed"]
ReviewState = Literal["edited", "accepted"]

REVIEW_CONFIDENCE_THRESHOLD = 0.7


@dataclass(frozen=True)
class Extraction:
    """A chart's data, status and provenance. An uncertainty that can't be known is None."""

    data: ChartData = field(default_factory=ChartData, repr=False)
    status: Status = "ok"
    message: str = ""
    completeness: float = 1
    """The estimated fraction of the chart's points that `data` holds."""
    reviewed: ReviewState | None = None

    samples: tuple[Sample, ...] = field(default=(), repr=False)
    rejected: dict[int, str] = field(default_factory=dict)
    """The parse error of each sample without a table, by sample index."""
    converged: bool | None = None
    """None unless early stopping was on."""

    name: str = ""
    file: str | None = None
    page: int | None = None
    box: tuple[float, ...] | None = None
    """Left, top, right and bottom, if the chart is a region of its image or page."""
    caption: str | None = None
    panel_letter: str | None = None
    """As it is printed."""
    image_sha256: str | None = None
    """The hash of the input file."""
    image_size: tuple[int, ...] | None = None
    preview: bytes | Path | None = field(default=None, repr=False, compare=False)
    """A small JPEG of the chart, or the path of its image in a run's report."""
    seconds: float | None = None
    settings: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def label(self) -> str | None:
        """The figure's number and the panel's letter, as in "Figure 5F"."""
        return format_figure_label(self.caption, self.panel_letter)

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def cells(self) -> Grid[Cell]:
        return self.data.cells

    @property
    def calibration(self) -> dict[str, Any] | None:
        """The chart's kind, its value axes and its series' colours, if it was measured."""
        return describe_calibration(self.data)

    @property
    def confidence(self) -> float | None:
        mean = self._aggregate_points(fmean, "confidence")
        return None if mean is None else mean * self.completeness

    @property
    def u_med(self) -> float | None:
        return self._aggregate_points(median, "relative_mad")

    @property
    def u_mean(self) -> float | None:
        return self._aggregate_points(fmean, "relative_mad")

    @property
    def u_max(self) -> float | None:
        return self._aggregate_points(max, "relative_mad")

    @property
    def reliable(self) -> bool | None:
        """Whether most samples pass the model's reliability check, if it has one."""
        checks = [sample.reliable for sample in self.samples if sample.reliable is not None]
        return 2 * sum(checks) > len(checks) if checks else None

    def to_frame(self) -> pd.DataFrame:
        """Return the table, with the labels as the index and a column per series."""
        return self.table.to_frame()

    def cells_frame(self) -> pd.DataFrame:
        """Return a row per cell, with its support and uncertainty."""
        return build_cells_frame(self.data)

    def points_frame(self) -> pd.DataFrame:
        """Return a row per point of every series, with a numeric or datetime `x`."""
        return build_points_frame(self.data)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the data with Matplotlib, on `ax` or in a new figure."""
        from chartlocal.datamodel.plotting import plot_chart

        return plot_chart(self.data, ax)

    def _repr_html_(self) -> str:
        """In a notebook: the chart with its points drawn on it, beside the table."""
        from chartlocal.datamodel.notebook import format_html

        heading = ": ".join(filter(None, (self.label or self.name, self.status, self.message)))
        return format_html(heading, self.data, self.preview, self.image_size)

    def _aggregate_points(
        self, function: Callable[[list[float]], float], name: str
    ) -> float | None:
        values = [
            value
            for series in self.data.table_series
            for point in series.points
            if (value := getattr(point, name)) is not None
        ]
        return function(values) if values else None
