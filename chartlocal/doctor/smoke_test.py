"""Extracting the built-in chart in a subprocess, and comparing the result with its known table."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from chartlocal.consensus.aggregate import count_within_tolerance
from chartlocal.consensus.labels import normalize_label
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Table
from chartlocal.parse import parse_reply
from chartlocal.runs.reader import Run

CHART_PATH = Path(__file__).with_name("rainfall.png")
# Three samples exercise batching. 300 tokens hold the table and bound a broken model's run time.
EXTRACT_OPTIONS = ("--offline", "--no-measure", "--k", "3", "--max-tokens", "300")
USAGE_ERROR_EXIT_STATUS = 2

type Outcome = Literal["ok", "wrong", "failed", "refused"]


@dataclass(frozen=True)
class SmokeTestResult:
    model: str
    engine: str
    precision: str
    outcome: Outcome
    seconds: float
    detail: str


def run_smoke_test(
    model: str, engine: str, precision: str, options: Sequence[str]
) -> SmokeTestResult:
    """Run `extract` on the built-in chart. The result names what `auto` resolved to."""
    start_time = time.perf_counter()
    with tempfile.TemporaryDirectory() as run_directory:
        command = [sys.executable, "-P", "-m", "chartlocal", "extract", str(CHART_PATH)]
        command += [f"--model={model}", f"--engine={engine}", f"--precision={precision}"]
        command += [f"--out={run_directory}", *EXTRACT_OPTIONS, *options]
        process = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start_time
        run = Run(Path(run_directory)) if Path(run_directory, "run.json").exists() else None
        if run is not None:
            engine, precision = run.info["engine"], run.info["precision"]
        outcome, detail = _check_table(run[CHART_PATH.stem]) if run else _describe_failure(process)
    return SmokeTestResult(model, engine, precision, outcome, seconds, detail)


def _describe_failure(process: subprocess.CompletedProcess[str]) -> tuple[Outcome, str]:
    """Return the first line of the last error message, or else the last line of stderr."""
    _, separator, message = process.stderr.rpartition("Error: ")
    lines = message.strip().splitlines() or [f"exit status {process.returncode}"]
    outcome: Outcome = "refused" if process.returncode == USAGE_ERROR_EXIT_STATUS else "failed"
    return outcome, lines[0 if separator else -1]


def _check_table(extraction: Extraction) -> tuple[Outcome, str]:
    if extraction.status == "failed":
        return "failed", extraction.message
    expected = parse_reply(Sample(CHART_PATH.with_suffix(".csv").read_text(encoding="utf-8")))
    orientations = (extraction.table, extraction.table.transposed())
    correct_count = max(_count_correct_values(table, expected) for table in orientations)
    outcome: Outcome = "ok" if correct_count == len(expected.rows) else "wrong"
    return outcome, f"{correct_count} of {len(expected.rows)} values right"


def _count_correct_values(actual: Table, expected: Table) -> int:
    """Count the rows of the single-series table `expected` whose value is in any column."""
    values_by_label = {
        normalize_label(label): [value for value in values if value is not None]
        for label, values in zip(actual.rows, actual.values, strict=True)
    }
    return sum(
        count_within_tolerance(values_by_label.get(normalize_label(label), []), value) > 0
        for label, (value,) in zip(expected.rows, expected.values, strict=True)
        if value is not None
    )
