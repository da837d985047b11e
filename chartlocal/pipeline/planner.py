"""Turning inputs into jobs, without the charts that a run already has.

The planner runs on the loading thread and writes nothing. What must change in the run is queued as
actions for the thread that writes the results.
"""

import functools
import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from chartlocal.concurrency import count_usable_cores, map_in_threads
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Figure
from chartlocal.errors import ChartError
from chartlocal.files import hash_file
from chartlocal.inputs.discovery import Input
from chartlocal.inputs.naming import assign_distinct_names
from chartlocal.pipeline.actions import (
    Action,
    DeleteChart,
    ImportTable,
    JobMetadata,
    RecordEmptyPages,
    ReuseChart,
    WriteResult,
)
from chartlocal.pipeline.cache_keys import CacheKeys
from chartlocal.pipeline.internal_errors import InternalError
from chartlocal.pipeline.job import ChartJob, JobResult
from chartlocal.pipeline.loading import load_charts
from chartlocal.pipeline.output import RunOutput
from chartlocal.pipeline.resume import StoredState, find_stored_state, get_name_owners
from chartlocal.runs.index import IndexEntry, RunIndex
from chartlocal.runs.schema import OriginRecord
from chartlocal.settings import NO_MODEL, Settings

LOADER_THREAD_RANGE = 2, 8
"""Loading runs the detector on figures that may have panels."""


@dataclass(frozen=True)
class LoadedInput:
    source: Input
    sha256: str | None = None
    stored: StoredState = field(default_factory=StoredState)
    figures: list[Figure] = field(default_factory=list)
    internal_error: InternalError | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.figures or self.source.error or self.stored.is_complete)


class JobPlanner:
    def __init__(
        self, inputs: list[Input], settings: Settings, keys: CacheKeys, output: RunOutput | None
    ) -> None:
        self.actions: deque[Action] = deque()
        """To be applied before any result of a job that was planned after them."""
        self.metadata: dict[int, JobMetadata] = {}
        self.empty_page_count = 0
        self._settings, self._keys, self._output = settings, keys, output
        self._index = output.index if output else RunIndex()
        self._inputs = assign_distinct_names(inputs, get_name_owners(self._index))
        self._input_paths = {source.path for source in inputs}
        self._used_names = {source.name.casefold() for source in self._inputs}
        self._input_names = {entry.name: entry.origin.input_name for entry in self._index.entries}
        self._job_ids = itertools.count()
        self._hash_file = functools.lru_cache(8)(hash_file)  # once for all pages of a file

    def iterate_jobs(self) -> Iterator[ChartJob]:
        low, high = LOADER_THREAD_RANGE
        thread_count = min(max(count_usable_cores() // 2, low), high)
        loaded_inputs = map_in_threads(self._load_input, self._inputs, thread_count)
        for _, pages in itertools.groupby(loaded_inputs, lambda page: page.source.path):
            has_charts, empty_pages = False, set()
            for page in pages:
                has_charts |= not page.is_empty
                if page.is_empty and page.source.page:
                    empty_pages.add(page.source.page)
                    self.empty_page_count += 1
                yield from self._plan_input(page)
            if empty_pages and page.sha256:
                fingerprint = self._keys.get_fingerprint(page.sha256)
                self.actions.append(RecordEmptyPages(fingerprint, empty_pages))
            if not has_charts:
                self.empty_page_count -= 1
                self._add_result(
                    page, Extraction(status="no_chart", message="the PDF has no figure")
                )

    def _load_input(self, source: Input) -> LoadedInput:
        loaded = LoadedInput(source)
        try:
            if source.error:
                raise ChartError(source.error)
            sha256 = self._hash_file(source.path)
            stored = find_stored_state(self._index, self._keys, source, sha256, self._input_paths)
            loaded = LoadedInput(source, sha256, stored)
            is_known_empty = self._output and self._output.empty_pages.contains(
                self._keys.get_fingerprint(sha256), source.page
            )
            if stored.is_complete or (is_known_empty and not stored.corrected):
                return loaded
            return replace(loaded, figures=load_charts(source, self._settings, stored.corrected))
        except ChartError as error:
            message = str(error)
        except OSError as error:
            message = f"can't read it: {error.strerror}"
        except Exception as error:
            internal_error = InternalError.from_exception("loading", error)
            loaded, message = replace(loaded, internal_error=internal_error), internal_error.message
        return replace(loaded, source=replace(source, error=message))

    def _plan_input(self, loaded: LoadedInput) -> Iterator[ChartJob]:
        source, stored = loaded.source, loaded.stored
        if source.error or not loaded.sha256:
            self._add_result(loaded, Extraction(status="failed", message=source.error or ""))
            return
        fingerprint = self._keys.get_fingerprint(loaded.sha256)
        current = {entry.name: entry for entry in stored.current}
        figures = {self._assign_name(source, figure.suffix): figure for figure in loaded.figures}
        names = [*figures] or [*current]
        replaced = [entry for entry in stored.replaced if entry.name not in names]
        # A corrected chart stays until the chart that takes over its correction is written.
        predecessors = [entry for entry in replaced if entry in stored.corrected and figures]
        self.actions += (DeleteChart(entry) for entry in replaced if entry not in predecessors)
        self.actions += (ImportTable(entry.name) for entry in stored.corrected if figures)
        for name in names:
            if name in current:
                self.actions.append(ReuseChart(current[name], source))
            else:
                origin = OriginRecord(source.name, len(names), fingerprint)
                yield self._create_job(loaded, name, figures[name], origin, predecessors)

    def _create_job(
        self,
        loaded: LoadedInput,
        name: str,
        figure: Figure,
        origin: OriginRecord,
        predecessors: list[IndexEntry],
    ) -> ChartJob:
        box = figure.region.box
        job = ChartJob(next(self._job_ids), figure, self._settings, bool(self._output))
        self.metadata[job.job_id] = JobMetadata(
            name=name,
            source=loaded.source,
            sha256=loaded.sha256,
            origin=origin,
            region=figure.region,
            panel_letter=figure.panel_letter,
            caption=figure.caption,
            predecessors=[entry for entry in predecessors if entry.region.box == box],
        )
        if self._output and self._settings.model != NO_MODEL:
            sample_key = self._keys.get_sample_key(loaded.sha256 or "", loaded.source.page, box)
            samples, seconds = self._output.sample_cache.load(sample_key)
            return replace(job, cached_samples=samples, cached_seconds=seconds)
        return job

    def _assign_name(self, source: Input, suffix: str) -> str:
        """Append underscores while the name of a figure or panel belongs to another chart."""
        name = source.name + suffix
        while suffix and (
            name.casefold() in self._used_names
            or self._input_names.get(name, source.name) != source.name
        ):
            name += "_"
        self._used_names.add(name.casefold())
        return name

    def _add_result(self, loaded: LoadedInput, result: Extraction) -> None:
        """Queue a result that needs no job. It has no fingerprint, so it is never reused."""
        source = loaded.source
        metadata = JobMetadata(source.name, source, loaded.sha256, OriginRecord(source.name, 1, ""))
        job_result = JobResult(next(self._job_ids), result, internal_error=loaded.internal_error)
        self.actions.append(WriteResult(metadata, job_result))
