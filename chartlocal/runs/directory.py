"""The file layout of a run directory."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from chartlocal.errors import UsageError
from chartlocal.files import hash_json

RESERVED_FILE_NAMES = (
    *("run.json", "summary.csv", "report.html"),
    *("tables", "charts", "samples", "edits", "report", "points"),
)


def get_chart_key(name: str) -> str:
    """Return a file stem that needs no escaping in a URL."""
    return hash_json(name)[:20]


@dataclass(frozen=True)
class RunDirectory:
    root: Path

    @property
    def manifest_path(self) -> Path:
        return self.root / "run.json"

    @property
    def summary_path(self) -> Path:
        return self.root / "summary.csv"

    def get_record_path(self, name: str) -> Path:
        return self.root / "charts" / f"{name}.json"

    def get_table_path(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.csv"

    def get_points_path(self, name: str) -> Path:
        return self.root / "points" / f"{name}.csv"

    def get_asset_path(self, name: str, suffix: str) -> Path:
        """Return the path of a chart's script (.js), image (.png) or thumbnail (.jpg)."""
        return self.root / "report" / "charts" / f"{get_chart_key(name)}{suffix}"

    def list_chart_names(self) -> list[str]:
        charts = self.root / "charts"
        return [
            path.relative_to(charts).as_posix().removesuffix(".json")
            for path in sorted(charts.rglob("*.json"))
            if path.is_file() and not path.name.startswith("._")
        ]

    def is_reserved(self, path: Path) -> bool:
        """Return whether `path` is, or is inside, a file or directory that the run writes."""
        root, path = self.root.resolve(), path.resolve()
        return any(path.is_relative_to(root / name) for name in RESERVED_FILE_NAMES)

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise UsageError(f"another run is writing {self.root}") from error
        with lock:
            yield
