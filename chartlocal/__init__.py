"""Chart images to data tables, offline. Heavy libraries are imported only when they are needed."""

from chartlocal._version import __version__
from chartlocal.api import Extractor, ensemble, extract, read_run
from chartlocal.datamodel.axis import Axis
from chartlocal.datamodel.chart import ChartData, Series
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.point import Cell, Point
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Table
from chartlocal.errors import ChartlocalError, NotATable, UsageError
from chartlocal.runs.reader import Run

__all__ = [
    "Axis",
    "Cell",
    "ChartData",
    "ChartlocalError",
    "Extraction",
    "Extractor",
    "NotATable",
    "Point",
    "Run",
    "Sample",
    "Series",
    "Table",
    "UsageError",
    "__version__",
    "ensemble",
    "extract",
    "read_run",
]
