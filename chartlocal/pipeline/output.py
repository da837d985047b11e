"""The run directory of one command, with its summary and report kept in step with its charts."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Region
from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.report.writer import ReportWriter
from chartlocal.runs.chart_records import set_region, to_record
from chartlocal.runs.directory import RunDirectory
from chartlocal.runs.empty_pages import EmptyPageCache
from chartlocal.runs.index import IndexEntry, RunIndex
from chartlocal.runs.manifest import ManifestWriter, read_manifest
from chartlocal.runs.sample_cache import SampleCache
from chartlocal.runs.schema import ChartRecord, OriginRecord
from chartlocal.runs.store import ChartStore
from chartlocal.runs.summary import SummaryWriter

log = logging.getLogger(__name__)

IMMUTABLE_RUN_FIELDS = {"weights_sha256": "model", "precision": "precision"}
"""Keys of `run.json` that only `--overwrite` may change, with their names in messages."""


@contextlib.contextmanager
def open_output(root: Path, manifest: dict[str, Any], overwrite: bool) -> Iterator[RunOutput]:
    root.mkdir(parents=True, exist_ok=True)
    with RunDirectory(root).lock():
        output = RunOutput(ChartStore(root), manifest, overwrite)
        try:
            yield output
        finally:
            output.flush()


class RunOutput:
    def __init__(self, store: ChartStore, manifest: dict[str, Any], overwrite: bool) -> None:
        self.store, directory = store, store.directory
        self.manifest = ManifestWriter(directory, manifest)
        self.sample_cache, self.empty_pages = SampleCache(directory), EmptyPageCache(directory)
        self._summary, self._report = SummaryWriter(store), ReportWriter(store)
        self._entries: dict[str, IndexEntry] = {}
        self._written_names: set[str] = set()
        if overwrite:
            self.sample_cache.clear()
            self.empty_pages.clear()
        elif directory.manifest_path.exists():
            self._validate_model(manifest)
        for name in directory.list_chart_names():
            self._load_chart(name, overwrite)
        self.index = RunIndex(self._entries.values())
        self.manifest.flush()
        self._summary.flush()
        self._report.refresh()

    def write_chart(
        self,
        result: Extraction,
        origin: OriginRecord,
        previews: Mapping[str, bytes],
        region: Region | None = None,
    ) -> Extraction:
        """Return `result` with the correction that its image has, if any."""
        previous = self._entries.get(result.name)
        if previous and previous.is_corrected and previous.sha256 != result.image_sha256:
            if result.image_sha256 is None:  # the input can't be read now
                return result
            _warn_unused_correction(previous)
        record = set_region(to_record(result), region) if region else to_record(result)
        record.origin = origin
        if result.file:
            record = self.store.source_paths.set_path(record, Path(result.file))
        record = self.store.write(record)
        self._written_names.add(record.name)
        self._publish_chart(record, previews)
        return (
            self.store.to_extraction(record)
            if record.reviewed or record.status != result.status
            else result
        )

    def reuse_chart(self, entry: IndexEntry, path: Path | None, fingerprint: str) -> Extraction:
        """Return a stored chart, whose input file is now at `path`."""
        if path is None or path == entry.path:
            return self.store.to_extraction(self.store.read(entry.name))
        record = self.store.set_source_path(entry.name, path, fingerprint)
        self._publish_chart(record)
        return self.store.to_extraction(record)

    def delete_chart(self, entry: IndexEntry, has_successor: bool = False) -> None:
        """Delete the chart, unless this command has written another one under its name."""
        if entry.name in self._entries and entry.name not in self._written_names:
            if entry.is_corrected and not has_successor:
                _warn_unused_correction(entry)
            del self._entries[entry.name]
            self.store.delete(entry.name)
            self._summary.remove(entry.name)
            self._report.delete_chart(entry.name)

    def flush(self) -> None:
        self.manifest.flush()
        self._summary.flush()
        self._report.flush()

    def _publish_chart(
        self, record: ChartRecord, previews: Mapping[str, bytes] | None = None
    ) -> None:
        self._summary.append(record)
        self._report.write_chart(record, previews)

    def _load_chart(self, name: str, overwrite: bool) -> None:
        try:
            record = self.store.read(name)
        except ChartlocalError as error:  # as after a power failure
            log.warning("%s; that chart is extracted again", error)
            if overwrite:
                self.store.delete(name)
            return
        entry = IndexEntry.from_record(self.store, record)
        if overwrite and not entry.is_corrected:
            self.store.delete(name)
            return
        self._entries[name] = replace(entry, is_complete=entry.is_complete and not overwrite)
        self._summary.add(record)

    def _validate_model(self, manifest: dict[str, Any]) -> None:
        """Refuse to mix the results of two models or precisions."""
        previous = read_manifest(self.store.directory)
        # A run in which no chart was sampled has only the name of its model.
        fields = IMMUTABLE_RUN_FIELDS if previous.get("weights_sha256") else {"model": "model"}
        changes = [
            label
            for key, label in fields.items()
            if previous and previous.get(key) != manifest.get(key)
        ]
        if not changes:
            self.manifest.update_statistics({"resources": previous.get("resources", {})})
        elif self.store.directory.list_chart_names():
            precision = f" in {previous['precision']}" if previous.get("precision") else ""
            raise UsageError(
                f"{self.store.directory.root} holds results of another {changes[0]} "
                f"({previous.get('model')}{precision}); choose another --out, or pass --overwrite"
            )


def _warn_unused_correction(entry: IndexEntry) -> None:
    log.warning(
        "%s: the input file has changed. The correction stays in edits/, and applies to any file "
        "with the former content",
        entry.name,
    )
