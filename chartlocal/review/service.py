"""The operations of the review page, independent of HTTP."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chartlocal.datamodel.geometry import Box
from chartlocal.detection import detect_elements
from chartlocal.errors import UsageError
from chartlocal.report.data import build_chart_view, build_sheet, format_chart_script
from chartlocal.report.images import encode_previews
from chartlocal.report.writer import ReportWriter
from chartlocal.review.crop_transfer import transfer_correction
from chartlocal.review.errors import NotFoundError, StaleRevisionError
from chartlocal.review.marks import describe_marks
from chartlocal.review.measuring import Detection, load_chart_figure, reread_chart
from chartlocal.review.regions import MANUAL_REGION_SETTING, SourcePage
from chartlocal.review.requests import (
    ChartRequest,
    MeasureRequest,
    PageRequest,
    RegionRequest,
    SaveRequest,
)
from chartlocal.runs.chart_records import to_record
from chartlocal.runs.corrections import get_image_key
from chartlocal.runs.directory import get_chart_key
from chartlocal.runs.reader import Run
from chartlocal.runs.schema import ChartRecord, TableRecord
from chartlocal.runs.store import ChartStore
from chartlocal.runs.summary import update_summary_row
from chartlocal.runs.table_records import to_chart_data

log = logging.getLogger(__name__)

type JsonObject = dict[str, Any]


class ReviewService:
    """Reads come from the store and take no lock, so a locked or read-only run can be viewed."""

    def __init__(self, run_directory: Path) -> None:
        self.root = run_directory.resolve()
        run = Run(self.root)
        self._store = run.store
        self._report = ReportWriter(self._store)
        self._names_by_key = {get_chart_key(name): name for name in run}
        self._write_lock, self._detection_lock = threading.Lock(), threading.Lock()
        self._last_detection: tuple[object, Detection] | None = None
        try:
            with self._store.directory.lock():
                self._report.refresh()
            self._is_report_current = True
        except (UsageError, OSError) as error:
            self._is_report_current = False
            log.warning("the run can be viewed, but not yet changed: %s", error)

    def read_index(self) -> bytes:
        """Return the stored index, which saving and `extract` keep current, or else build one."""
        path = self.root / "report" / "index.js"
        if self._is_report_current and path.is_file() and path.resolve().is_relative_to(self.root):
            return path.read_bytes()
        return ReportWriter(self._store).build_index().encode()

    def build_chart_script(self, key: str) -> str:
        record = self._store.read(self._get_name(key))
        return format_chart_script(record, self._store.source_paths.get_label(record))

    def read_image(self, key: str, suffix: str) -> bytes:
        """Return the report's image or thumbnail, or else one made from the input file."""
        name = self._get_name(key)
        path = self._report.get_asset_path(name, suffix)
        if path.is_file() and path.resolve().is_relative_to(self.root):
            return path.read_bytes()
        if not path.exists() and (image := self._report.load_image(self._store.read(name))):
            return encode_previews(image)[suffix]
        raise NotFoundError(f"{name} has no image")

    def save_chart(self, request: SaveRequest) -> JsonObject:
        with self._lock_run() as store:
            record = self._read_record(request.name)
            # A retry of a request that has succeeded is no conflict.
            is_stored = to_chart_data(request.sheet) == to_chart_data(record)
            if not (is_stored and request.accepted == (record.reviewed == "accepted")):
                self._check_revision(record, request.revision)
            record = self._save_correction(store, record, request.sheet, request.accepted)
            self._report.write_chart(record)
        return self._build_view(record)

    def detect_marks(self, request: ChartRequest) -> JsonObject:
        return describe_marks(self._detect_chart(self._read_record(request.name)).elements)

    def measure_chart(self, request: MeasureRequest) -> JsonObject:
        """Return a new sheet, without storing it."""
        record = self._read_record(request.name)
        is_measured = request.axes or record.settings.get("measure", True)
        detection = self._detect_chart(record) if is_measured else None
        return build_sheet(to_record(reread_chart(record, detection, request.axes, request.locale)))

    def describe_page(self, request: PageRequest) -> JsonObject:
        return SourcePage.open(
            self._store, self._read_record(request.name), request.page
        ).describe()

    def save_region(self, request: RegionRequest) -> JsonObject:
        """Measure a region and store it as a correction, which pins it in later runs."""
        with self._lock_run() as store:
            source = SourcePage.open(store, self._read_record(request.name), request.page)
            if request.replace:
                self._check_revision(source.record, request.revision)
            record, image = source.extract_region(Box(*request.box), request.replace)
            table = (
                transfer_correction(source.page, source.record, record) if request.replace else None
            )
            store.write(record)
            record = self._save_correction(store, record, table or record, accepted=False)
            self._report.write_chart(record, encode_previews(image))
        return self._build_view(record)

    @contextlib.contextmanager
    def _lock_run(self) -> Iterator[ChartStore]:
        """Yield a new store, since a store caches the list of corrections."""
        with self._write_lock, self._store.directory.lock():
            yield ChartStore(self.root)

    def _save_correction(
        self, store: ChartStore, record: ChartRecord, table: TableRecord, accepted: bool
    ) -> ChartRecord:
        pin = bool(record.settings.get(MANUAL_REGION_SETTING))
        store.save_correction(record.name, table, accepted, pin)
        record = self._store.read(record.name)  # with the message of an unreadable CSV file
        update_summary_row(store, record)
        return record

    def _detect_chart(self, record: ChartRecord) -> Detection:
        cache_key = get_image_key(record), record.page
        with self._detection_lock:
            if not self._last_detection or self._last_detection[0] != cache_key:
                figure = load_chart_figure(self._store, record)
                self._last_detection = cache_key, Detection(figure, detect_elements(figure))
            return self._last_detection[1]

    def _check_revision(self, record: ChartRecord, revision: str) -> None:
        if revision != self._build_view(record)["revision"]:
            raise StaleRevisionError("it was changed elsewhere")

    def _build_view(self, record: ChartRecord) -> JsonObject:
        return build_chart_view(record, self._store.source_paths.get_label(record))

    def _read_record(self, name: str) -> ChartRecord:
        return self._store.read(self._get_name(get_chart_key(name)))

    def _get_name(self, key: str) -> str:
        """Only a name that the run lists is used in a path."""
        if key not in self._names_by_key:
            names = self._store.directory.list_chart_names()
            self._names_by_key = {get_chart_key(name): name for name in names}
        if key not in self._names_by_key:
            raise NotFoundError("the run has no such chart")
        return self._names_by_key[key]
