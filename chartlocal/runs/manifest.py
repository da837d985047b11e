"""`run.json`: the model, settings and statistics of the latest command."""

from pathlib import Path
from typing import Any

import msgspec

from chartlocal.errors import ChartlocalError, UsageError
from chartlocal.files import format_json, read_json, write_text
from chartlocal.runs.directory import RESERVED_FILE_NAMES, RunDirectory
from chartlocal.runs.schema import FORMAT_VERSION, ManifestHeader


def read_manifest(directory: RunDirectory) -> dict[str, Any]:
    """Return the validated contents, or an empty dict if a crash has damaged the file."""
    error_message = f"{directory.root} is not a chartlocal run directory"
    path = directory.manifest_path
    if not path.is_file():
        raise UsageError(error_message)
    try:
        content = read_json(path)
    except ChartlocalError as error:
        if path.stat().st_size and not (directory.root / "charts").is_dir():
            raise UsageError(f"{error_message}: {error}") from error
        return {}
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise UsageError(f"{directory.root} was written by a newer chartlocal; upgrade to open it")
    try:
        msgspec.convert(content, ManifestHeader)
    except msgspec.ValidationError as error:
        raise UsageError(f"{error_message}: run.json: {error}") from error
    return content


def has_model_results(root: Path) -> bool:
    """Return whether the run at `root`, if there is one, may hold a model's samples."""
    directory = RunDirectory(root)
    return directory.manifest_path.exists() and bool(
        read_manifest(directory).get("weights_sha256", True)
    )


def validate_output_directory(root: Path) -> None:
    """Refuse a directory in which a run would replace files that it did not write."""
    directory = RunDirectory(root)
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; --out takes a directory")
    if directory.manifest_path.exists():
        read_manifest(directory)
    elif conflicts := [name for name in RESERVED_FILE_NAMES if (root / name).exists()]:
        raise UsageError(
            f"{root} is not a run directory but has {conflicts[0]}; choose another --out"
        )


class ManifestWriter:
    def __init__(self, directory: RunDirectory, content: dict[str, Any]) -> None:
        self._path = directory.manifest_path
        self._content: dict[str, Any] = {
            "tool": "chartlocal",
            "format_version": FORMAT_VERSION,
            **content,
        }

    def update(self, content: dict[str, Any]) -> None:
        self.update_statistics(content)
        self.flush()

    def update_statistics(self, statistics: dict[str, Any]) -> None:
        """Add an engine's statistics. Of each entry in `resources`, the maximum is kept."""
        known, new = self._content.get("resources", {}), statistics.get("resources", {})
        peaks = {name: max(size, known.get(name, 0)) for name, size in new.items()}
        self._content |= statistics | {"resources": known | peaks}
        if new and not known:
            self.flush()

    def flush(self) -> None:
        write_text(self._path, format_json(self._content))
