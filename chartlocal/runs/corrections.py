"""`edits/`: corrected tables, looked up by the content of their image.

A correction is a whole table, so no later extraction changes what a person has checked.
"""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from msgspec import UNSET

from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_json
from chartlocal.runs.directory import RunDirectory
from chartlocal.runs.schema import (
    ChartRecord,
    CorrectionRecord,
    TableRecord,
    get_fields,
    read_record,
    write_record,
)

PAGE_IN_NAME = re.compile(r".*-p(\d+)")


def get_image_key(record: ChartRecord) -> str:
    return hash_json([record.image_sha256, record.box])[:12]


class CorrectionStore:
    def __init__(self, directory: RunDirectory) -> None:
        self._directory, self._root = directory, directory.root / "edits"

    def find(self, record: ChartRecord) -> CorrectionRecord | None:
        """Return the correction of `record`'s image, preferring one made under its name."""
        corrections = self._read_corrections(record)
        return corrections.get(record.name) or next(iter(corrections.values()), None)

    def save(self, record: ChartRecord) -> None:
        """Store the table of the corrected `record`."""
        correction = CorrectionRecord(
            **get_fields(record, TableRecord),
            image_sha256=record.image_sha256,
            page=record.page,
            accepted=record.reviewed == "accepted",
        )
        write_record(self._get_path(record.name, record), correction)
        self._names_by_key[get_image_key(record)].add(record.name)
        self.delete_superseded(record)

    def delete(self, record: ChartRecord) -> None:
        self._get_path(record.name, record).unlink(missing_ok=True)
        self.delete_superseded(record)

    def delete_superseded(self, record: ChartRecord) -> None:
        """Delete the corrections of `record`'s image under names that no longer show that image."""
        for name in self._read_corrections(record).keys() - {record.name}:
            try:
                owner = read_record(self._directory.get_record_path(name), ChartRecord)
            except ChartlocalError:
                owner = None
            if not owner or get_image_key(owner) != get_image_key(record):
                self._get_path(name, record).unlink()

    def _read_corrections(self, record: ChartRecord) -> dict[str, CorrectionRecord]:
        if record.image_sha256 is None:  # the file could not be read, so only the name is known
            names = {record.name}
        else:
            names = self._names_by_key.get(get_image_key(record), set())
        corrections = {
            name: read_record(path, CorrectionRecord)
            for name in sorted(names)
            if (path := self._get_path(name, record)).is_file()
        }
        return {
            name: correction
            for name, correction in corrections.items()
            if record.page in (None, _get_page(name, correction))
        }

    def _get_path(self, name: str, record: ChartRecord) -> Path:
        return self._root / f"{name}.{get_image_key(record)}.json"

    @cached_property
    def _names_by_key(self) -> defaultdict[str, set[str]]:
        names = defaultdict(set)
        for path in self._root.rglob("[!.]*.json"):
            name, _, key = path.relative_to(self._root).with_suffix("").as_posix().rpartition(".")
            names[key].add(name)
        return names


def _get_page(name: str, correction: CorrectionRecord) -> int | None:
    if correction.page is not UNSET:
        return correction.page
    return int(match[1]) if (match := PAGE_IN_NAME.match(name)) else None
