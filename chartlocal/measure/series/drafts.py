"""Series in pixel coordinates. Extractors create them, and the later stages fill them in."""

from dataclasses import dataclass, field
from typing import Self

from chartlocal.datamodel.chart import AUXILIARY_TYPES, SeriesType
from chartlocal.datamodel.marks import Mark, Style
from chartlocal.datamodel.point import Flag
from chartlocal.measure.axes.figure_axes import DataLabel, LabeledAxis


@dataclass(eq=False)
class DraftPoint:
    position: float
    """The pixel along the position axis."""
    end: float
    """The pixel along the value axis."""
    start: float | None = None
    """Where a stacked or floating segment starts. None if the value is the axis value at `end`."""
    row_position: float | None = None
    """The pixel that decides the row, if it is not `position`: the centre of a group of bars."""
    intervals: dict[str, float] = field(default_factory=dict)
    """The pixels of `low`, `high`, `q1`, `q3`, `x_start` and `x_end`."""
    half_width_px: float = 0
    score: float = 1
    style_score: float = 1
    error_px: float = 0
    flags: tuple[Flag, ...] = ()

    row_index: int | None = None
    x: float | str | None = None
    label: str = ""
    label_score: float = 1
    measured: float | None = None
    units_per_px: float = 0
    data_label: DataLabel | None = None
    """The printed value, if it is accepted."""
    is_contradicted: bool = False
    """Whether the point's printed value disagrees with its geometry."""

    @classmethod
    def from_mark(cls, mark: Mark, position: float, end: float) -> Self:
        return cls(
            position,
            end,
            score=mark.score,
            style_score=mark.style_score,
            error_px=mark.position_error_px,
        )

    @property
    def row_pixel(self) -> float:
        return self.position if self.row_position is None else self.row_position


@dataclass(eq=False)
class DraftSeries:
    type: SeriesType
    style: Style
    points: list[DraftPoint]
    marks: list[Mark] = field(default_factory=list)
    """The marks that the series explains."""
    baseline: float | None = None
    """The pixel from which bars or areas grow."""
    is_stacked: bool = False
    has_inferred_x: bool = False
    name: str = ""
    unit: str | None = None
    """Of a series without a value axis."""
    value_axis: LabeledAxis | None = None

    @property
    def is_auxiliary(self) -> bool:
        return self.type in AUXILIARY_TYPES
