"""Load ground-truth tables from data sets in their published layouts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chartlocal.datamodel.table import CAPTIONS
from chartlocal.errors import ChartlocalError, NotATable, UsageError
from chartlocal.evaluate.names import find_table_files, match_names, split_name
from chartlocal.evaluate.text_table import TextTable, convert_dict, parse_text_table
from chartlocal.files import read_json, read_records, read_text

GROUPS = ("chart_type", "library")


@dataclass(frozen=True)
class GroundTruth:
    """One chart's ground-truth table, which is read on demand."""

    source: Path | str | dict[str, Any]
    metadata: dict[str, Any] = field(default_factory=dict)

    def read_table(self) -> TextTable:
        text_table = read_text_table(self.source)
        captions = {
            name: [str(self.metadata[name])] for name in CAPTIONS if self.metadata.get(name)
        }
        return replace(text_table, captions=captions | text_table.captions)

    @property
    def groups(self) -> dict[str, str]:
        names = (*GROUPS, "folder")
        return {name: str(self.metadata[name]) for name in names if self.metadata.get(name)}


def read_text_table(source: Path | str | dict[str, Any]) -> TextTable:
    if isinstance(source, dict):
        return convert_dict(source)
    try:
        return parse_text_table(source if isinstance(source, str) else read_text(source))
    except NotATable as error:
        raise ChartlocalError(f"{str(source)[:300]} is not a table: {error}") from error


def read_truths(path: Path) -> dict[str, GroundTruth]:
    if path.is_dir():
        truths = _find_in_directory(path)
    else:
        truths = (
            _read_benchmark_json(path)
            if path.suffix.lower() == ".json"
            else {path.stem: GroundTruth(path)}
        )
    if not truths:
        raise UsageError(f"{path} holds no true tables")
    return truths


def _find_in_directory(directory: Path) -> dict[str, GroundTruth]:
    @functools.cache
    def read_metadata(tables: Path) -> dict[str, Any]:
        parents = [tables, tables.parent] if tables.name == "tables" else [tables]
        candidates = (parent / "metadata.json" for parent in parents)
        content = next((read_json(path) for path in candidates if path.is_file()), {})
        return {
            split_name(name)[-1]: entry
            for name, entry in content.items()
            if isinstance(entry, dict)
        }

    truths = {}
    for name, path in find_table_files(directory.absolute()).items():
        *directories, stem = split_name(name)
        metadata = {"folder": "/".join(directories)} | read_metadata(path.parent).get(stem, {})
        truths["/".join([*directories, stem])] = GroundTruth(path, metadata)
    return truths


def _read_benchmark_json(path: Path) -> dict[str, GroundTruth]:
    """Read OneChart's benchmark format, or TinyChart's copy of ChartQA."""
    truths = {}
    for number, item in enumerate(read_records(path), start=1):
        try:
            if "conversations" not in item:
                truths[str(item["images"])] = GroundTruth(dict(item["gts"]), _get_groups(item))
            elif "chartqa2table" in item["id"]:
                truths[Path(item["image"]).name] = GroundTruth(
                    str(item["conversations"][1]["value"])
                )
        except (LookupError, TypeError, ValueError) as error:
            raise ChartlocalError(
                f"{path}: item {number} is not of the form "
                '{"images": NAME, "gts": {"values": ...}}'
            ) from error
    return truths


def _get_groups(item: dict[str, Any]) -> dict[str, Any]:
    return {name: item.get(name) for name in GROUPS}


def find_truths(names: Sequence[str], path: Path) -> list[GroundTruth]:
    """Return the ground truth for each of `names`. The data set may hold other charts too."""
    truths = read_truths(path)
    matches = match_names(names, truths)
    if missing := [name for name in names if name not in matches]:
        raise UsageError(
            f"{path} has no table for {len(missing)} of the charts, such as {missing[0]}"
        )
    return [truths[matches[name]] for name in names]
