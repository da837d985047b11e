"""Finding the images and pages under the given paths."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from chartlocal.errors import ChartError, UsageError
from chartlocal.inputs import images, pdf
from chartlocal.inputs.svg import is_svg

SUFFIXES = {*images.SUFFIXES, ".pdf", ".svg"}
OUTPUT_IMAGES = {
    frozenset({"run.json", "report.html"}): ("report",),
    frozenset({"comparison.json", "comparison.html"}): ("comparison.svg",),
    frozenset({"ablation.json", "ablation.html"}): ("accuracy.svg", "stopping.svg", "runs.svg"),
}
"""The images in chartlocal's output directories, by the files that identify such a directory."""
MAX_PAGE_COUNT = 10_000
MAX_NAME_BYTES = 200
"""File systems allow 255, and suffixes are appended."""
PAGE_RANGE = re.compile(r"\s*([1-9]\d*)\s*(-\s*(\d*))?\s*")


@dataclass(frozen=True)
class Input:
    """An image or a page. It may hold any number of charts."""

    name: str
    path: Path
    """Absolute."""
    page: int | None = None
    error: str | None = None
    is_temporary: bool = False
    """Whether the file is a copy of an input in memory."""

    @property
    def is_pdf(self) -> bool:
        return pdf.is_pdf(self.path)


@dataclass(frozen=True)
class Discovery:
    inputs: list[Input]
    """Named by their path below the given directory. Names may still collide."""
    skipped_counts: Counter[str]
    """The number of files of each unsupported type, by suffix."""

    def describe_skipped(self) -> str:
        counts = (
            f"{count} {suffix or 'without an extension'}"
            for suffix, count in self.skipped_counts.most_common()
        )
        return f"skipped files of unsupported types: {', '.join(counts)}"


def discover_inputs(paths: Iterable[Path], pages: str | None = None) -> Discovery:
    page_ranges = _parse_page_ranges(pages or "1-")
    relative_paths: dict[Path, Path] = {}
    skipped: set[Path] = set()
    paths = list(paths)
    for argument in paths:
        root = Path(os.path.abspath(argument))
        if not root.exists():
            raise UsageError(f"{argument} does not exist")
        for path in _walk_directory(root, set()) if root.is_dir() else [root]:
            if path == root:
                relative_paths.setdefault(path, Path(root.name))
            elif path.is_dir() or (path.suffix.lower() in SUFFIXES and not path.is_fifo()):
                relative_paths.setdefault(path, path.relative_to(root))
            else:
                skipped.add(path)
    inputs = [
        page
        for path, relative_path in relative_paths.items()
        for page in _list_pages(Input(_make_name(relative_path), path))
        if page.page is None or any(page.page in page_range for page_range in page_ranges)
    ]
    skipped_counts = Counter(path.suffix.lower() for path in sorted(skipped - {*relative_paths}))
    discovery = Discovery(inputs, skipped_counts)
    if not relative_paths:
        message = (
            f"no images or PDFs ({' '.join(sorted(SUFFIXES))}) in {', '.join(map(str, paths))}"
        )
        raise UsageError(f"{message}; {discovery.describe_skipped()}" if skipped else message)
    if not inputs:
        raise UsageError(f"no file has the pages {pages}")
    return discovery


def _parse_page_ranges(pages: str) -> list[range]:
    page_ranges = []
    for part in pages.split(","):
        match = PAGE_RANGE.fullmatch(part)
        last = match and int((match[3] or MAX_PAGE_COUNT) if match[2] else match[1])
        if not (match and last and last >= int(match[1])):
            raise UsageError(f"pages are counted from 1 and given as in 2,5-7,12-; got {pages}")
        page_ranges.append(range(int(match[1]), last + 1))
    return page_ranges


def _make_name(relative_path: Path) -> str:
    stem = os.fsdecode(os.fsencode(relative_path.stem)[:MAX_NAME_BYTES])
    return (relative_path.parent / stem).as_posix()


def _list_pages(file: Input) -> list[Input]:
    try:
        if file.path.is_dir():
            os.listdir(file.path)  # raises the error that stopped `_walk_directory`
        page_count = (pdf if file.is_pdf or is_svg(file.path) else images).count_pages(file.path)
    except ChartError as error:
        return [replace(file, error=str(error))]
    except OSError as error:
        return [replace(file, error=f"can't read it: {error.strerror}")]
    if not 0 < page_count <= MAX_PAGE_COUNT:
        message = f"it has {page_count:,} pages; 1 to {MAX_PAGE_COUNT:,} are supported"
        return [replace(file, error=message)]
    if page_count == 1 and not file.is_pdf:
        return [file]
    return [replace(file, page=page) for page in range(1, page_count + 1)]


def _walk_directory(directory: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield the files that are neither hidden nor our output, and the unreadable directories."""
    if directory.resolve() in visited:
        return
    visited.add(directory.resolve())
    try:
        entries = sorted(path for path in directory.iterdir() if not path.name.startswith("."))
    except OSError:
        yield directory
        return
    names = {path.name for path in entries}
    output_images = {
        name for marker, files in OUTPUT_IMAGES.items() if marker <= names for name in files
    }
    # Symlinks come last, so that a linked directory's charts are named after its real path.
    for path in sorted(entries, key=Path.is_symlink):
        if path.name in output_images:
            continue
        found = _walk_directory(path, visited) if path.is_dir() else [path]
        yield from (file for file in found if not output_images or file.suffix.lower() in SUFFIXES)
