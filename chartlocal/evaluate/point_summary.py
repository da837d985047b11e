"""Evaluate results against JSON files of points."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from chartlocal.datamodel.extraction import Extraction
from chartlocal.errors import ChartlocalError
from chartlocal.evaluate.bootstrap import compute_intervals
from chartlocal.evaluate.metrics.points import (
    EXTRA_FIELDS,
    PointScores,
    PointSeries,
    PointTruth,
    ScoredPoint,
    score_points,
)
from chartlocal.evaluate.names import find_table_files, match_names
from chartlocal.evaluate.predictions import Source, read_extraction
from chartlocal.files import read_json

MIN_USABLE_F1 = 0.9
MAX_WRONG_F1 = 0.7
PART_SUFFIX = re.compile(r"(-p\d+)?(-f\d+)?(-[a-z])?$")
"""The page, figure and panel in the name of a chart that is part of an input file."""
STATUS_PRIORITY = ("ok", "review", "no_chart")


@dataclass(frozen=True)
class ChartResult:
    name: str
    kind: str
    status: str
    confidence: float
    scores: PointScores

    def to_record(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("name", "kind", "status", "confidence")}
        return record | {"point_f1": 100 * self.scores.f1}


def find_point_truths(path: Path) -> dict[str, Path]:
    """Return the point files at `path` by name. The result is empty for other kinds of truth."""
    if path.is_file():
        is_object = path.suffix.lower() == ".json" and path.read_bytes().lstrip()[:1] == b"{"
        return {path.stem: path} if is_object else {}
    if find_table_files(path):
        return {}
    directory = path / "truth" if (path / "truth").is_dir() else path
    return {file.stem: file for file in sorted(directory.glob("[!.]*.json"))}


def read_point_truth(path: Path) -> PointTruth:
    record = read_json(path)
    try:
        members = [
            PointSeries(
                series.get("name"),
                [_parse_point(point) for point in series["points"]],
                bool(series.get("curve")),
                series.get("y_range") or (),
            )
            for series in record["series"]
            if series["points"]
        ]
        x_scale, y_scale = (record.get(name) or "linear" for name in ("x_scale", "y_scale"))
        x_range, y_range = (record.get(name) or () for name in ("x_range", "y_range"))
        return PointTruth(str(record["kind"]), members, x_scale, y_scale, x_range, y_range)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ChartlocalError(
            f'{path} is not of the form {{"kind": KIND, "series": [{{"points": '
            f'[{{"x": X, "y": Y}}]}}]}}: {error!r}'
        ) from error


def evaluate_points(
    predictions: Mapping[str, Source], truths: Mapping[str, Path], worst_count: int
) -> dict[str, Any]:
    parts = _match_parts(truths, predictions)
    charts, errors, without_prediction = [], [], []
    for name, path in truths.items():
        try:
            results = [read_extraction(predictions[part]) for part in parts[name]]
        except (ChartlocalError, OSError) as error:
            errors.append(str(error))
            results = []
        truth = read_point_truth(path)
        predicted = [series for result in results for series in _convert_series(result)]
        if truth.series and not predicted:
            without_prediction.append(name)
        statuses = [result.status for result in results]
        status = next((status for status in STATUS_PRIORITY if status in statuses), "failed")
        confidence = max((result.confidence or 0 for result in results), default=0)
        scores = score_points(truth, predicted)
        charts.append(ChartResult(name, truth.kind, status, confidence, scores))
    records = [chart.to_record() for chart in charts]
    by_kind = {
        kind: _summarize_charts([chart for chart in charts if chart.kind == kind])
        for kind in sorted({chart.kind for chart in charts})
    }
    return {
        **_summarize_charts(charts),
        "by": {"kind": by_kind},
        "without_prediction": without_prediction,
        "without_truth": sorted(predictions.keys() - set().union(*parts.values())),
        "unreadable": errors,
        "worst": sorted(records, key=lambda record: record["point_f1"])[:worst_count],
        "per_chart": records,
    }


def _parse_point(record: dict[str, Any]) -> ScoredPoint:
    extras = {name: float(record[name]) for name in EXTRA_FIELDS if record.get(name) is not None}
    return ScoredPoint(record["x"], float(record["y"]), str(record["x"]), extras)


def _match_parts(truths: Iterable[str], predictions: Iterable[str]) -> dict[str, list[str]]:
    """Map each truth name to its prediction, or else to all pages, figures and panels of it."""
    matches = match_names(truths, predictions)
    parts = defaultdict(list)
    for name in sorted({*predictions} - {*matches.values()}):
        for start in range(1, len(name)):
            if PART_SUFFIX.match(name, start):
                parts[name[:start]].append(name)
    part_matches = match_names(truths, parts)
    return {
        name: [matches[name]] if name in matches else parts[part_matches.get(name, "")]
        for name in truths
    }


def _convert_series(result: Extraction) -> list[PointSeries]:
    """Convert the table's columns. Auxiliary series are not scored."""
    members = []
    for column_index, name in enumerate(result.table.columns):
        points = []
        for label, row in zip(result.table.rows, result.cells, strict=True):
            cell = row[column_index]
            if cell.value is not None:
                extras = {
                    key: end for key in EXTRA_FIELDS if (end := getattr(cell, key)) is not None
                }
                x = label if cell.x_value is None else cell.x_value
                points.append(ScoredPoint(x, cell.value, label, extras))
        members.append(PointSeries(name, points))
    return [series for series in members if series.points]


def _summarize_charts(charts: Sequence[ChartResult]) -> dict[str, Any]:
    """Return percentages. `names` and `extras` are None if the truth has none."""
    scores = [chart.scores for chart in charts]
    ok_scores = [chart.scores.f1 for chart in charts if chart.status == "ok"]
    (interval,) = compute_intervals([[100 * score.f1] for score in scores])
    return {
        "charts": len(charts),
        "point_f1": 100 * fmean(score.f1 for score in scores),
        "usable": 100 * fmean(score.f1 >= MIN_USABLE_F1 for score in scores),
        "ok": 100 * len(ok_scores) / len(charts),
        "wrong_when_ok": 100 * sum(f1 < MAX_WRONG_F1 for f1 in ok_scores) / max(1, len(ok_scores)),
        "names": _pool_counts([(score.correct_name_count, score.name_count) for score in scores]),
        "extras": _pool_counts(
            [(score.correct_extra_count, score.extra_count) for score in scores]
        ),
        "intervals": {"point_f1": interval},
    }


def _pool_counts(counts: Sequence[tuple[int, int]]) -> float | None:
    correct_count, total_count = map(sum, zip(*counts, strict=True))
    return 100 * correct_count / total_count if total_count else None
