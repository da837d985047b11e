"""The charts that a run already has, as job planning needs to look them up."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from chartlocal.datamodel.figure import Region
from chartlocal.runs.chart_records import get_region
from chartlocal.runs.schema import ChartRecord, OriginRecord
from chartlocal.runs.store import STATUSES_WITH_TABLE, ChartStore


@dataclass(frozen=True, slots=True)
class IndexEntry:
    name: str
    origin: OriginRecord
    path: Path | None
    sha256: str | None
    page: int | None
    region: Region
    caption: str | None
    panel_letter: str | None
    is_complete: bool
    """Whether it did not fail, and all of its files exist."""
    is_corrected: bool
    is_sampled: bool

    @classmethod
    def from_record(cls, store: ChartStore, record: ChartRecord) -> IndexEntry:
        needs_table = record.status in STATUSES_WITH_TABLE
        is_missing_table = needs_table and not store.has_table(record.name)
        return cls(
            name=record.name,
            origin=record.origin or OriginRecord(record.name, 1, ""),
            path=store.source_paths.get_path(record),
            sha256=record.image_sha256,
            page=record.page,
            region=get_region(record),
            panel_letter=record.panel_letter,
            caption=record.caption,
            is_complete=record.status != "failed" and not is_missing_table,
            is_sampled=bool(record.samples),
            is_corrected=bool(record.reviewed) or record.name in store.unreadable_tables,
        )


class RunIndex:
    """A snapshot from the start of a command."""

    def __init__(self, entries: Iterable[IndexEntry] = ()) -> None:
        self.entries = [*entries]
        self._by_input_name: defaultdict[str, list[IndexEntry]] = defaultdict(list)
        self._hashes: defaultdict[Path | None, dict[str | None, list[IndexEntry]]] = defaultdict(
            dict
        )
        self._by_content: defaultdict[object, list[IndexEntry]] = defaultdict(list)
        for entry in self.entries:
            self._by_input_name[entry.origin.input_name].append(entry)
            self._hashes[entry.path].setdefault(entry.sha256, []).append(entry)
            self._by_content[entry.sha256, entry.page].append(entry)

    def find_by_input_name(self, input_name: str) -> list[IndexEntry]:
        return self._by_input_name.get(input_name, [])

    def find_outdated(self, path: Path, sha256: str) -> list[IndexEntry]:
        """Return the charts of `path` from when it had other content."""
        versions = self._hashes.get(path, {})
        return [entry for key in versions.keys() - {sha256} for entry in versions[key]]

    def find_by_content(self, sha256: str, page: int | None) -> list[IndexEntry]:
        return self._by_content.get((sha256, page), [])
