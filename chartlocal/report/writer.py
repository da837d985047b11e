"""Keeping `report.html` and `report/` up to date with a run's records."""

import contextlib
from collections.abc import Mapping
from functools import cached_property

from PIL.Image import Image

from chartlocal.errors import ChartlocalError
from chartlocal.files import append_text, hash_file, write_bytes, write_text
from chartlocal.inputs.pages import load_figure, open_page
from chartlocal.report.data import (
    format_chart_script,
    format_index_line,
    parse_index_line,
)
from chartlocal.report.images import decode_preview, encode_previews
from chartlocal.report.page import write_page
from chartlocal.runs.chart_records import get_region
from chartlocal.runs.schema import ChartRecord
from chartlocal.runs.store import ChartStore

IMAGE_SUFFIXES = (".png", ".jpg")
INDEX_HEADER = "// report data version 2\n"
"""Change it with the contents of `report.data`, so that existing reports are written again."""


class ReportWriter:
    """Methods that write need the run directory's lock."""

    def __init__(self, store: ChartStore) -> None:
        self._store, self._root = store, store.directory.root / "report"
        self.get_asset_path = store.directory.get_asset_path
        self._index_path = self._root / "index.js"

    def refresh(self) -> None:
        """Write the page, and the files of each chart that are missing or outdated."""
        names = self._store.directory.list_chart_names()
        for name in self._index_lines.keys() - {*names}:
            self.delete_chart(name)
        for name in filter(self._is_outdated, names):
            with contextlib.suppress(ChartlocalError):  # a damaged record is extracted again
                self.write_chart(self._store.read(name))
        self.flush()
        write_page(self._store.directory.root)

    def build_index(self) -> str:
        """Return an up-to-date index without writing, for a run that is locked or read-only."""
        lines = [INDEX_HEADER]
        for name in self._store.directory.list_chart_names():
            with contextlib.suppress(ChartlocalError):
                if self._is_outdated(name):
                    lines.append(self._format_index_line(self._store.read(name)))
                else:
                    lines.append(self._index_lines[name])
        return "".join(lines)

    def write_chart(self, record: ChartRecord, previews: Mapping[str, bytes] | None = None) -> None:
        """Without `previews`, missing images are made from the input file if it is available."""
        image_path = self.get_asset_path(record.name, ".png")
        if record.status == "no_chart":  # it may be a confidential page that isn't part of the data
            self._delete_assets(record.name, IMAGE_SUFFIXES)
            previews = {}
        elif previews is None:
            image = None if image_path.is_file() else self.load_image(record)
            previews = encode_previews(image) if image else {}
        for suffix, content in previews.items():
            write_bytes(self.get_asset_path(record.name, suffix), content)
        line = self._index_lines[record.name] = self._format_index_line(record)
        label = self._store.source_paths.get_label(record)
        self._root.mkdir(exist_ok=True)
        append_text(self._index_path, line)
        write_text(self.get_asset_path(record.name, ".js"), format_chart_script(record, label))

    def delete_chart(self, name: str) -> None:
        self._index_lines.pop(name, None)
        self._delete_assets(name, (".js", *IMAGE_SUFFIXES))

    def flush(self) -> None:
        """Rewrite the index in order, with one line per chart."""
        lines = (self._index_lines[name] for name in sorted(self._index_lines))
        write_text(self._index_path, INDEX_HEADER + "".join(lines))

    def load_image(self, record: ChartRecord) -> Image | None:
        """Return the chart's image from the report, or else from the unchanged input file."""
        if not record.image_size:
            return None
        if (preview := self.get_asset_path(record.name, ".png")).is_file():
            return decode_preview(preview, record.image_size)
        with contextlib.suppress(ChartlocalError, OSError):
            path = self._store.source_paths.get_path(record)
            if path and path.is_file() and hash_file(path) == record.image_sha256:
                image = load_figure(open_page(path, record.page), get_region(record)).image
                return image.resize((record.image_size[0], record.image_size[1]))
        return None

    def _format_index_line(self, record: ChartRecord) -> str:
        has_image = self.get_asset_path(record.name, ".png").is_file()
        return format_index_line(record, self._store.source_paths.get_label(record), has_image)

    def _is_outdated(self, name: str) -> bool:
        directory, script = self._store.directory, self.get_asset_path(name, ".js")
        if name not in self._index_lines or not script.is_file():
            return True
        sources = directory.get_record_path(name), directory.get_table_path(name)
        written_at = script.stat().st_ctime_ns
        return any(path.is_file() and path.stat().st_ctime_ns > written_at for path in sources)

    def _delete_assets(self, name: str, suffixes: tuple[str, ...]) -> None:
        for suffix in suffixes:
            self.get_asset_path(name, suffix).unlink(missing_ok=True)

    @cached_property
    def _index_lines(self) -> dict[str, str]:
        lines: dict[str, str] = {}
        with (
            contextlib.suppress(FileNotFoundError),
            self._index_path.open(errors="replace") as file,
        ):
            for line in file if file.readline() == INDEX_HEADER else ():
                with contextlib.suppress(ValueError):
                    lines[parse_index_line(line)] = line
        return lines
