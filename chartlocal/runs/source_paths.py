"""How a record refers to its input file without an absolute path.

Runs are passed on to others, so `file` is relative to the run directory. Where that would spell
out the absolute path, `file` is only the file's name, and the user's cache has its directory.
"""

import contextlib
import os
from pathlib import Path

from msgspec import UNSET, structs
from platformdirs import user_cache_path

from chartlocal.files import hash_json, write_bytes
from chartlocal.runs.schema import ChartRecord


class SourcePaths:
    def __init__(self, run_directory: Path) -> None:
        self._root = run_directory.resolve()

    def set_path(self, record: ChartRecord, path: Path) -> ChartRecord:
        """Return `record` with a reference to the absolute `path`."""
        if relative := self._get_relative_path(path):
            return structs.replace(record, file=relative, directory_id=UNSET)
        directory_id = hash_json(str(path.parent))[:32]
        if not (entry := _get_cache_entry(directory_id)).exists():
            with contextlib.suppress(OSError):  # without it, the file counts as moved
                write_bytes(entry, os.fsencode(path.parent))
        return structs.replace(record, file=path.name, directory_id=directory_id)

    def get_path(self, record: ChartRecord) -> Path | None:
        """Return the absolute path of the input, or None if it is unknown on this machine."""
        if record.file is None:
            return None
        if record.directory_id is UNSET:
            return Path(os.path.normpath(self._root / record.file))
        try:
            return Path(
                os.fsdecode(_get_cache_entry(record.directory_id).read_bytes()), record.file
            )
        except OSError:
            return None

    def get_label(self, record: ChartRecord) -> str | None:
        """Return `file` for a summary, report or export. Earlier releases stored it absolute."""
        if record.file and (path := Path(record.file)).is_absolute():
            return self._get_relative_path(path) or path.name
        return record.file

    def _get_relative_path(self, path: Path) -> str | None:
        ancestor = next(filter(path.is_relative_to, (self._root, *self._root.parents)), None)
        if ancestor is None or ancestor in (Path(ancestor.anchor), Path.home().parent):
            return None
        return path.relative_to(self._root, walk_up=True).as_posix()


def _get_cache_entry(directory_id: str) -> Path:
    return user_cache_path("chartlocal") / "input-directories" / Path(directory_id).name
