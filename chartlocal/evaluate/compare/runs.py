"""Run each contender in a separate process, to isolate its peak memory."""

import logging
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from chartlocal.datamodel.extraction import Extraction
from chartlocal.errors import ChartlocalError
from chartlocal.files import hash_json
from chartlocal.inputs.discovery import Input
from chartlocal.runs.reader import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contender:
    model: str
    precision: str
    seed: int

    @property
    def directory_name(self) -> str:
        """Includes a hash of a model's path, since two paths may have the same base name."""
        name = re.sub(r"[^\w.-]", "_", Path(self.model).name)
        tag = "" if name == self.model else f"-{hash_json(self.model)[:6]}"
        return f"{name}{tag}-{self.precision}-seed{self.seed}"


@dataclass(frozen=True)
class CompletedRun:
    run: Run
    results: list[Extraction]
    """Sorted by name."""


def run_contender(
    contender: Contender,
    paths: Sequence[Path],
    inputs: Sequence[Input],
    output_directory: Path,
    options: Mapping[str, object],
) -> CompletedRun:
    """Stored samples are reused, so an interrupted comparison resumes."""
    directory = output_directory / contender.directory_name
    log.info("%s in %s, seed %d", *vars(contender).values())
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in {**options, **vars(contender), "out": directory}.items()
        if value is not None and value is not False
    ]
    manifest = directory / "run.json"
    previous_mtime = manifest.stat().st_mtime_ns if manifest.exists() else None
    command = [sys.executable, "-P", "-m", "chartlocal", "extract", *flags, "--", *map(str, paths)]
    status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    # Status 1 is also that of a run in which some charts failed.
    if status in (0, 1) and manifest.exists() and manifest.stat().st_mtime_ns != previous_mtime:
        run = Run(directory)
        requested = {(str(source.path), source.page) for source in inputs}
        results = [
            result
            for result in run.values()
            if (result.file, result.page) in requested and result.settings == run.info["settings"]
        ]
        # A page of a PDF may have no chart.
        required = {(str(source.path), source.page) for source in inputs if not source.is_pdf}
        if results and required <= {(result.file, result.page) for result in results}:
            return CompletedRun(run, results)
    raise ChartlocalError(f"extraction failed with exit status {status}; see its message above")
