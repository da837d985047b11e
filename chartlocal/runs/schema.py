"""The JSON files of run directory format 1.

Every field name here is a stored key. A key that is added needs a default, so that the files of
earlier releases stay valid.
"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from chartlocal.datamodel.axis import Scale
from chartlocal.datamodel.chart import Geometry, SeriesType
from chartlocal.datamodel.extraction import ReviewState, Status
from chartlocal.datamodel.point import Flag
from chartlocal.datamodel.sample import Finish
from chartlocal.errors import ChartlocalError
from chartlocal.files import write_text

FORMAT_VERSION = 1

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class PointRecord(Struct, kw_only=True):
    row: str = ""
    value: Finite | None
    unit: str | None = None
    readings: tuple[Finite, ...] = ()
    support: int = 0
    relative_mad: Finite | None = None
    confidence: Finite | None = None
    origin: Literal["read", "measured", "edited"] = "read"
    agreement: Finite | None = None
    measured: Finite | None = None
    doubt: str | None = None
    x: Finite | None = None
    y: Finite | None = None
    x_value: Finite | str | None = None
    low: Finite | None = None
    high: Finite | None = None
    q1: Finite | None = None
    q3: Finite | None = None
    x_start: Finite | None = None
    x_end: Finite | None = None
    flags: tuple[Flag, ...] = ()
    typed_fields: tuple[str, ...] = ()


class CellRecord(PointRecord, kw_only=True):
    column: str = ""
    row_id: str
    column_id: str


class TickRecord(Struct):
    value: Finite
    pixel: Finite
    label: str | None = None


class AxisRecord(Struct, kw_only=True):
    id: str
    along: Literal["x", "y"]
    scale: Scale = "linear"
    ticks: tuple[TickRecord, ...] = ()
    title: str | None = None
    unit: str | None = None
    residual: Finite = 0.0
    on_tick_marks: bool = False


class SeriesRecord(Struct, kw_only=True):
    id: str
    """For a series of the table, its entry in `column_ids`."""
    name: str = ""
    type: SeriesType = "unknown"
    x_axis_id: str | None = None
    value_axis_id: str | None = None
    color: Annotated[str, Meta(pattern="^#[0-9a-f]{6}$")] | None = None
    stacked: bool = False
    row_order: tuple[str, ...] | None = None
    """The row ids of its points in drawing order, if that is not the table's order."""
    points: tuple[PointRecord, ...] | None = None
    """Only for a series that is not part of the table."""


class TableRecord(Struct, kw_only=True):
    """The part of a chart record that a correction replaces."""

    corner: str
    rows: tuple[str, ...]
    row_ids: tuple[str, ...]
    columns: tuple[str, ...]
    column_ids: tuple[str, ...]
    cells: tuple[CellRecord, ...]
    axes: tuple[AxisRecord, ...] = ()
    series: tuple[SeriesRecord, ...] | None = None
    """None in records that have only `calibration`."""
    calibration: dict[str, Any] | None = None
    geometry: Geometry | None = None
    completeness: Finite | None = 1.0

    def __post_init__(self) -> None:
        for name, labels, ids in (
            ("row", self.rows, self.row_ids),
            ("column", self.columns, self.column_ids),
        ):
            if not len(labels) == len(ids) == len({*ids}):
                raise ValueError(
                    f"{name}s has {len(labels)} items but {name}_ids has {len({*ids})} distinct ids"
                )


class ResultRecord(TableRecord, kw_only=True):
    """A table with the fields that are derived from it."""

    status: Status
    message: str = ""
    reviewed: ReviewState | None = None
    confidence: Finite | None = None
    u_med: Finite | None = None
    u_mean: Finite | None = None
    u_max: Finite | None = None
    units: tuple[str | None, ...] = ()


class SampleRecord(Struct):
    text: str
    finish: Finish
    reliable: bool | None
    error: str | msgspec.UnsetType = msgspec.UNSET


class OriginRecord(Struct, frozen=True):
    """Tells a resumed run whether the chart is up to date."""

    input_name: str = msgspec.field(name="input")
    chart_count: int = msgspec.field(name="charts")
    fingerprint: str = msgspec.field(name="recipe")
    """A hash of the input file, the model and the settings."""


class AttachmentRecord(Struct):
    box: tuple[Finite, Finite, Finite, Finite]
    dx: Finite
    dy: Finite


class ChartRecord(ResultRecord, kw_only=True):
    """`charts/<name>.json`."""

    name: str
    file: str | None = None
    directory_id: str | msgspec.UnsetType = msgspec.UNSET
    """Identifies the directory of `file`, if `file` is not relative to the run directory."""
    page: int | None = None
    image_sha256: str | None = None
    box: tuple[Finite, ...] | None = None
    attachments: tuple[AttachmentRecord, ...] = ()
    rotation: Finite = 0.0
    caption: str | None = None
    label: str | None = None
    panel_letter: str | None = None
    image_size: tuple[int, ...] | None = None
    title: str | None = None
    source: str | None = None
    x_axis: str | None = None
    y_axis: str | None = None
    converged: bool | None = None
    reliable: bool | None = None
    seconds: Finite | None = None
    samples: tuple[SampleRecord, ...] = ()
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    origin: OriginRecord | msgspec.UnsetType = msgspec.UNSET
    machine: ResultRecord | msgspec.UnsetType = msgspec.UNSET
    """The result that a correction replaced."""


class CorrectionRecord(TableRecord, kw_only=True):
    """`edits/<name>.<image key>.json`."""

    image_sha256: str | None
    accepted: bool
    page: int | msgspec.UnsetType | None = msgspec.UNSET


class CachedSamples(Struct):
    """`samples/<key>.json`."""

    seconds: Finite
    samples: tuple[SampleRecord, ...]


class ManifestHeader(Struct):
    """The keys of `run.json` that are read again."""

    tool: Literal["chartlocal"]
    format_version: int
    model: str | None = None
    weights_sha256: str | None = None
    precision: str | None = None
    resources: dict[str, int] = msgspec.field(default_factory=dict)


def get_fields(record: Struct, schema: type[Struct]) -> dict[str, Any]:
    """Return the fields of `record` that its base class `schema` defines."""
    return {name: getattr(record, name) for name in schema.__struct_fields__}


def to_json_object(record: Struct) -> dict[str, Any]:
    content: dict[str, Any] = msgspec.to_builtins(record, enc_hook=lambda scalar: scalar.item())
    return content


def read_record[Record: Struct](path: Path, schema: type[Record]) -> Record:
    # msgspec's JSON decoder rejects the lone surrogates of file names that are not UTF-8.
    try:
        return msgspec.convert(json.loads(path.read_bytes()), schema)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise ChartlocalError(f"can't read {path}: {error}") from error


def format_record(record: Struct) -> str:
    return json.dumps(to_json_object(record), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_record(path: Path, record: Struct) -> None:
    write_text(path, format_record(record))
