"""Comparing an input with what a run already has."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from chartlocal.inputs.discovery import Input
from chartlocal.inputs.naming import NameOwner
from chartlocal.pipeline.cache_keys import CacheKeys
from chartlocal.runs.index import IndexEntry, RunIndex


@dataclass(frozen=True)
class StoredState:
    """The entries of a run that concern one input."""

    current: list[IndexEntry] = field(default_factory=list)
    """Its charts that need no work."""
    corrected: list[IndexEntry] = field(default_factory=list)
    """The corrected charts of its content under any name, its own last."""
    replaced: list[IndexEntry] = field(default_factory=list)
    """Its charts under its name or a former name, and those of its file's former content."""

    @property
    def is_complete(self) -> bool:
        return bool(self.current) and len(self.current) >= self.current[0].origin.chart_count


def get_name_owners(index: RunIndex) -> dict[str, NameOwner]:
    return {
        name: NameOwner(entry.path, entry.sha256)
        for entry in index.entries
        for name in (entry.name, entry.origin.input_name)
    }


def find_stored_state(
    index: RunIndex, keys: CacheKeys, source: Input, sha256: str, input_paths: Collection[Path]
) -> StoredState:
    """`input_paths` are the files of all the command's inputs."""
    named = index.find_by_input_name(source.name)
    same_content = index.find_by_content(sha256, source.page)
    renamed = [
        entry
        for entry in same_content
        if entry.origin.input_name != source.name and _has_moved(entry, source, input_paths)
    ]
    modified = index.find_outdated(source.path, sha256)
    corrected = [entry for entry in same_content if entry.is_corrected]
    corrected.sort(key=lambda entry: entry.origin.input_name == source.name)
    # A chart that must take over a correction is written again.
    needs_correction = any(entry.is_corrected for entry in renamed)
    current = [
        entry
        for entry in named
        if entry.is_complete
        and not needs_correction
        and keys.is_current(entry.origin.fingerprint, sha256, entry.path)
    ]
    return StoredState(current, corrected, [*dict.fromkeys((*named, *renamed, *modified))])


def _has_moved(entry: IndexEntry, source: Input, input_paths: Collection[Path]) -> bool:
    """Return whether `source` is the file of `entry`, and not a second file with its content."""
    if entry.path in input_paths:
        return entry.path == source.path
    return entry.path is None or entry.path.name == source.path.name or not entry.path.exists()
