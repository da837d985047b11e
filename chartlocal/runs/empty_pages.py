"""`.empty-pages`: the pages without a figure, which have no record but need no second search."""

import re
from collections import defaultdict

from chartlocal.files import append_text
from chartlocal.runs.directory import RunDirectory

LINE = re.compile(r"^(\w+) (\d+(?:,\d+)*)\.$", re.MULTILINE)
"""A fingerprint and page numbers. A truncated line lacks the full stop."""


class EmptyPageCache:
    def __init__(self, directory: RunDirectory) -> None:
        self._path = directory.root / ".empty-pages"
        self._pages: defaultdict[str, set[int]] = defaultdict(set)
        text = self._path.read_text("ascii", "replace") if self._path.is_file() else ""
        for fingerprint, pages in LINE.findall(text):
            self._pages[fingerprint].update(map(int, pages.split(",")))

    def contains(self, fingerprint: str, page: int | None) -> bool:
        return page in self._pages.get(fingerprint, ())

    def add(self, fingerprint: str, pages: set[int]) -> None:
        if new_pages := sorted(pages - self._pages.get(fingerprint, set())):
            append_text(self._path, f"\n{fingerprint} {','.join(map(str, new_pages))}.")

    def clear(self) -> None:
        self._pages.clear()
        self._path.unlink(missing_ok=True)
