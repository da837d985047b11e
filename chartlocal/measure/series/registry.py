"""The series extractors. To add a series type, write an `Extractor` and list it here."""

from collections.abc import Callable

from chartlocal.measure.series.areas import extract_areas
from chartlocal.measure.series.bars import extract_bars
from chartlocal.measure.series.boxes import extract_boxes
from chartlocal.measure.series.drafts import DraftSeries
from chartlocal.measure.series.histograms import extract_histograms
from chartlocal.measure.series.intervals import attach_bands, attach_whiskers
from chartlocal.measure.series.lines import extract_lines
from chartlocal.measure.series.markers import extract_marker_series, extract_mean_lines
from chartlocal.measure.series.plot import Plot
from chartlocal.measure.series.steps import extract_steps
from chartlocal.measure.series.strays import drop_stray_rectangles
from chartlocal.measure.series.waterfalls import extract_waterfall

Extractor = Callable[[Plot], list[DraftSeries]]

EXTRACTORS: tuple[Extractor, ...] = (
    extract_boxes,
    extract_histograms,
    extract_waterfall,
    extract_bars,
    extract_areas,
    extract_steps,
    extract_marker_series,
    extract_mean_lines,
    extract_lines,
)
"""Each sees the marks that the ones before it left unexplained."""


def extract_series(plot: Plot) -> list[DraftSeries]:
    drafts: list[DraftSeries] = []
    plot = drop_stray_rectangles(plot)
    for extract in EXTRACTORS:
        drafts += extract(plot.advance(drafts))
    attach_whiskers(plot, drafts)
    attach_bands(plot, drafts)
    return [draft for draft in drafts if draft.points]
