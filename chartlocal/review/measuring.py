"""Reading a stored chart again, with manual axes, another locale or another crop."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Figure
from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_file
from chartlocal.inputs.pages import load_figure, open_page
from chartlocal.measure import measure_figure
from chartlocal.measure.axes.manual import ManualAxis, ManualTick
from chartlocal.parse.number_format import get_decimal_mark
from chartlocal.pipeline.tasks import ImageAnalysis, combine_readings
from chartlocal.report.writer import ReportWriter
from chartlocal.review.errors import NotFoundError
from chartlocal.review.requests import AxisRequest
from chartlocal.runs.chart_records import get_region, to_sample
from chartlocal.runs.schema import ChartRecord
from chartlocal.runs.store import ChartStore
from chartlocal.settings import EnsembleOptions, Settings


class Detection(NamedTuple):
    figure: Figure
    elements: ChartElements


def find_input_file(store: ChartStore, record: ChartRecord) -> Path | None:
    """Return the path of the chart's input file, unless it was moved or changed."""
    path = store.source_paths.get_path(record)
    return path if path and path.is_file() and hash_file(path) == record.image_sha256 else None


def load_chart_figure(store: ChartStore, record: ChartRecord) -> Figure:
    """Prefer the input file to the report's image, since it may have vector paths."""
    if path := find_input_file(store, record):
        figure = load_figure(open_page(path, record.page), get_region(record))
        if figure.image.size == record.image_size:
            return figure
    if image := ReportWriter(store).load_image(record):
        return Figure(image)
    raise NotFoundError(f"{record.name} has no image, and its input file was moved or changed")


def reread_chart(
    record: ChartRecord,
    detection: Detection | None,
    axes: Mapping[Literal["x", "y"], AxisRequest] | None = None,
    locale: str | None = None,
) -> Extraction:
    """Reconcile the samples of `record` with the measurement of `detection`, if it is given."""
    locale = locale or record.settings.get("locale")
    options = {key: record.settings.get(key) for key in EnsembleOptions.__annotations__}
    settings = Settings.from_options(**options | {"locale": locale})
    manual_axes = {
        str(along): _to_manual_axis(axis, locale) for along, axis in (axes or {}).items()
    }
    measurement = None
    if detection:
        figure, elements = detection
        measurement = measure_figure(figure, locale, manual_axes or None, elements)
    samples = [*map(to_sample, record.samples)]
    result, internal_error = combine_readings(samples, ImageAnalysis(measurement), settings)
    if internal_error:
        internal_error.report(record.name)
        raise ChartlocalError(internal_error.message)
    return result


def _to_manual_axis(axis: AxisRequest, locale: str | None) -> ManualAxis:
    decimal_mark = get_decimal_mark(locale) if locale else "."
    ticks = (
        ManualTick(tick.x, tick.y, tick.text.replace(".", decimal_mark)) for tick in axis.ticks
    )
    return ManualAxis(tuple(ticks), axis.is_log)
