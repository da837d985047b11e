"""Match predictions to ground truth by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from chartlocal.inputs.images import SUFFIXES

LAYOUT_DIRECTORIES = ("png", "images", "tables")


def find_table_files(directory: Path) -> dict[str, Path]:
    """Return the CSV and TSV files under `directory` by name. Those in `tables/` take priority."""
    paths = [
        path.relative_to(directory)
        for path in sorted(directory.rglob("*.[cCtT][sS][vV]"))
        if path.is_file()
    ]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    paths = [path for path in paths if "tables" in path.parts] or paths
    return {path.with_suffix("").as_posix(): directory / path for path in paths}


def match_names(truths: Iterable[str], predictions: Iterable[str]) -> dict[str, str]:
    """Map each truth name to the one prediction name with the longest common path suffix."""
    truth_suffixes, prediction_suffixes = _index_by_suffix(truths), _index_by_suffix(predictions)
    pairs: dict[str, str] = {}
    for suffix in sorted(truth_suffixes.keys() & prediction_suffixes.keys(), key=len, reverse=True):
        (expected, is_full_truth_name), *other_truths = truth_suffixes[suffix]
        (predicted, is_full_prediction_name), *other_predictions = prediction_suffixes[suffix]
        if (
            not other_truths
            and not other_predictions
            and (is_full_truth_name or is_full_prediction_name)
        ):
            pairs.setdefault(expected, predicted)
    return pairs


def _index_by_suffix(names: Iterable[str]) -> dict[tuple[str, ...], list[tuple[str, bool]]]:
    """Map each path suffix to its names, and whether it is the full name, which takes priority."""
    names_by_suffix = defaultdict(list)
    for name in names:
        parts = split_name(name)
        for start in range(len(parts)):
            names_by_suffix[parts[start:]].append((name, start == 0))
    return {
        suffix: [entry for entry in entries if entry[1]] or entries
        for suffix, entries in names_by_suffix.items()
    }


def split_name(name: str) -> tuple[str, ...]:
    """Return the path components of `name`, without layout directories and image extension."""
    *directories, file = unicodedata.normalize("NFC", name).split("/")
    stem, dot, suffix = file.rpartition(".")
    file = stem if stem and dot + suffix.lower() in SUFFIXES else file
    return (*(directory for directory in directories if directory not in LAYOUT_DIRECTORIES), file)
