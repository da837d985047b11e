"""Reading and writing the files of one chart: its record, its CSV files and its correction."""

import itertools
import logging
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.frames import POINT_COLUMNS, iterate_point_rows
from chartlocal.datamodel.table import format_csv
from chartlocal.errors import ChartlocalError
from chartlocal.files import encode, write_text
from chartlocal.runs.chart_records import (
    apply_correction,
    get_completeness,
    remove_correction,
    to_extraction,
)
from chartlocal.runs.corrections import CorrectionStore, get_image_key
from chartlocal.runs.directory import RunDirectory
from chartlocal.runs.schema import ChartRecord, TableRecord, read_record, write_record
from chartlocal.runs.source_paths import SourcePaths
from chartlocal.runs.table_csv import parse_table_csv
from chartlocal.runs.table_merge import merge_edited_table
from chartlocal.runs.table_records import format_table_csv, to_chart_data, to_table_record

log = logging.getLogger(__name__)

STATUSES_WITH_TABLE = ("ok", "review")


class UnreadableTableError(ChartlocalError):
    """A table's CSV file was changed, and can't be parsed."""


class ChartStore:
    """Methods that write need the directory's lock.

    A CSV file that differs from its record is a correction. To keep that true after a crash, the
    old CSV file is deleted before its record is replaced, and the new one is written last.
    """

    def __init__(self, root: Path) -> None:
        self.directory = RunDirectory(root)
        self.source_paths = SourcePaths(root)
        self._corrections = CorrectionStore(self.directory)
        self.unreadable_tables: dict[str, str] = {}
        """The error message for each chart that was read with a CSV file that can't be parsed."""

    def read(self, name: str) -> ChartRecord:
        """Return the chart's record, with any changes in its CSV file applied."""
        record = self._read_record(name)
        try:
            return self._apply_table_file(record)
        except UnreadableTableError as error:
            if name not in self.unreadable_tables:
                log.warning("%s", error)
            self.unreadable_tables[name] = str(error)
            return structs.replace(record, status="review", message=str(error))

    def to_extraction(self, record: ChartRecord) -> Extraction:
        """Convert `record`, with the absolute path of its input where that is known."""
        path = self.source_paths.get_path(record)
        return replace(
            to_extraction(record),
            file=str(path) if path else record.file,
            preview=self.directory.get_asset_path(record.name, ".png"),
        )

    def write(self, record: ChartRecord) -> ChartRecord:
        """Store a new extraction. Return it with the correction that its image has, if any."""
        previous = self.import_table_file(record.name)
        if previous and (get_image_key(previous), previous.page) != (
            get_image_key(record),
            record.page,
        ):
            self.delete(record.name)
        if correction := self._corrections.find(record):
            record = apply_correction(record, correction, correction.accepted)
            self._corrections.save(record)
        # A CSV file whose record is damaged may hold a correction.
        keep_table = not previous and self.has_table(record.name)
        is_table_kept = self._write_files(record, keep_table)
        return self.read(record.name) if is_table_kept else record

    def save_correction(
        self, name: str, table: TableRecord, accepted: bool, pin: bool = False
    ) -> ChartRecord:
        """Replace the chart's table.

        A `table` equal to the extracted one ends the correction, unless `accepted` or `pin` is set.
        """
        extracted = remove_correction(self.import_table_file(name) or self._read_record(name))
        if accepted or pin or to_chart_data(table) != to_chart_data(extracted):
            record = apply_correction(extracted, table, accepted)
            self._corrections.save(record)
        else:
            record = extracted
            self._corrections.delete(record)
        self._write_files(record)
        return record

    def import_table_file(self, name: str) -> ChartRecord | None:
        """Store changes in the chart's CSV file as its correction. Return its record, if any."""
        try:
            stored = self._read_record(name)
        except ChartlocalError:
            return None
        try:
            record = self._apply_table_file(stored)
        except UnreadableTableError:
            return stored
        if record is not stored:
            self._corrections.save(record)
            self._write_files(record, keep_table=True)
        return record

    def set_source_path(self, name: str, path: Path, fingerprint: str) -> ChartRecord:
        """Record that the chart's input file has moved to `path`."""
        record = self.source_paths.set_path(self._read_record(name), path)
        if record.origin:
            record.origin = structs.replace(record.origin, fingerprint=fingerprint)
        write_record(self.directory.get_record_path(name), record)
        return self.read(name)

    def delete(self, name: str) -> None:
        """Delete the chart's files. What a person has changed is kept in `edits/`."""
        if record := self.import_table_file(name):
            try:
                self._apply_table_file(record)
            except UnreadableTableError:
                self._archive_table_file(name)
            self.directory.get_table_path(name).unlink(missing_ok=True)
        self.directory.get_points_path(name).unlink(missing_ok=True)
        self.directory.get_record_path(name).unlink(missing_ok=True)

    def has_table(self, name: str) -> bool:
        """Return whether the CSV file exists. A power failure can leave it empty."""
        path = self.directory.get_table_path(name)
        return path.is_file() and path.stat().st_size > 0

    def _read_record(self, name: str) -> ChartRecord:
        record = read_record(self.directory.get_record_path(name), ChartRecord)
        record.name = name
        return record

    def _apply_table_file(self, record: ChartRecord) -> ChartRecord:
        """Return `record` itself, unless its CSV file has other labels or values."""
        if not self.has_table(record.name):
            return record
        content = self.directory.get_table_path(record.name).read_bytes()
        if content == encode(format_table_csv(record)):
            return record
        data = to_chart_data(record)
        try:
            edited = merge_edited_table(data, parse_table_csv(content, data.table))
        except ChartlocalError as error:
            raise UnreadableTableError(
                f"tables/{record.name}.csv was changed, but can't be read: {error}. "
                "The file is kept, and its changes are not applied"
            ) from error
        if edited.table == data.table:
            return record
        table = to_table_record(edited, get_completeness(record))
        return apply_correction(record, table, record.reviewed == "accepted")

    def _write_files(self, record: ChartRecord, keep_table: bool = False) -> bool:
        """Return whether the existing CSV file was kept."""
        table_path = self.directory.get_table_path(record.name)
        points_path = self.directory.get_points_path(record.name)
        if not (keep_table := keep_table or self._should_keep_table_file(record)):
            table_path.unlink(missing_ok=True)
        write_record(self.directory.get_record_path(record.name), record)
        if record.status not in STATUSES_WITH_TABLE:
            points_path.unlink(missing_ok=True)
            return keep_table
        points = iterate_point_rows(to_chart_data(record))
        write_text(points_path, format_csv([POINT_COLUMNS, *points]))
        if not keep_table:
            write_text(table_path, format_table_csv(record))
        return keep_table

    def _should_keep_table_file(self, record: ChartRecord) -> bool:
        """Return whether the CSV file already holds `record`'s table, or unreadable changes."""
        try:
            return self.has_table(record.name) and self._apply_table_file(record) is record
        except UnreadableTableError:
            pass
        try:
            self._apply_table_file(self._read_record(record.name))
        except ChartlocalError:
            return True
        return False

    def _archive_table_file(self, name: str) -> None:
        edits = self.directory.root / "edits"
        paths = (edits / f"{name}.unreadable-{number}.csv" for number in itertools.count(1))
        target = next(path for path in paths if not path.exists())
        target.parent.mkdir(parents=True, exist_ok=True)
        self.directory.get_table_path(name).rename(target)
        log.warning("tables/%s.csv can't be read, and was moved to %s", name, target)
