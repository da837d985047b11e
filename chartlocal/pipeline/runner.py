"""Running inputs through an executor and into a run directory."""

import contextlib
import functools
import logging
from collections.abc import Generator, Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from chartlocal._version import __version__
from chartlocal.datamodel.extraction import Extraction
from chartlocal.inputs.discovery import Input
from chartlocal.inputs.pdf_document import close_documents
from chartlocal.parse.number_format import get_decimal_mark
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
from chartlocal.pipeline.cluster import RayExecutor
from chartlocal.pipeline.executor import Executor
from chartlocal.pipeline.job import JobResult
from chartlocal.pipeline.local import LocalExecutor
from chartlocal.pipeline.output import RunOutput, open_output
from chartlocal.pipeline.planner import JobPlanner
from chartlocal.runs.manifest import has_model_results
from chartlocal.runs.schema import OriginRecord
from chartlocal.settings import NO_MODEL, Settings

log = logging.getLogger(__name__)

LIBRARIES = (
    *("torch", "transformers", "vllm", "bitsandbytes", "pillow", "numpy", "rapidfuzz"),
    *("rapidocr", "onnxruntime", "opencv-python-headless", "pypdfium2"),
)


@functools.cache
def get_library_versions() -> dict[str, str]:
    versions = {"chartlocal": __version__}
    for name in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class Pipeline:
    """An executor with its model, for any number of consecutive runs."""

    def __init__(self, settings: Settings) -> None:
        if settings.locale:
            get_decimal_mark(settings.locale)  # rejects an unknown locale
        self.settings = settings
        uses_ray = settings.gpus or settings.ray or settings.workers
        self.executor: Executor = RayExecutor(settings) if uses_ray else LocalExecutor(settings)
        if uses_ray and settings.model != NO_MODEL:
            resolved = self.executor.identity.get_resolved_options().values()
            log.info("model %s, engine %s, device %s, precision %s", settings.model, *resolved)

    @property
    def stored_settings(self) -> dict[str, Any]:
        """The options with `auto` resolved, and a model's directory without its absolute path."""
        model_name = self.executor.identity.served_name or self.settings.model
        model = Path(model_name)
        name = {"model": model.name if model.is_absolute() else model_name}
        resolved = self.executor.identity.get_resolved_options()
        return self.settings.get_result_options() | resolved | name

    def close(self) -> None:
        self.executor.close()

    def build_manifest(self) -> dict[str, Any]:
        return {
            "model": self.stored_settings["model"],
            "weights_sha256": self.executor.identity.weights_sha256,
            **self.executor.identity.get_resolved_options(),
            "settings": self.stored_settings,
            "versions": get_library_versions(),
            **self.executor.get_statistics(),
        }


class PipelineRun:
    def __init__(
        self,
        pipeline: Pipeline,
        inputs: list[Input],
        run_directory: Path | None,
        overwrite: bool = False,
    ) -> None:
        self._pipeline, self._inputs = pipeline, inputs
        self._run_directory, self._overwrite = run_directory, overwrite
        self._output: RunOutput | None = None
        self._planner: JobPlanner | None = None
        self._keys: CacheKeys | None = None
        self._completed_input_count = 0.0

    @property
    def progress(self) -> int:
        """The number of inputs that are done."""
        empty_page_count = self._planner.empty_page_count if self._planner else 0
        return min(len(self._inputs), round(self._completed_input_count) + empty_page_count)

    def iterate_results(self) -> Generator[tuple[Input, Extraction]]:
        """Yield each chart as it finishes, after it is written."""
        settings, executor = self._pipeline.settings, self._pipeline.executor
        with contextlib.ExitStack() as stack:
            stack.callback(close_documents)
            if self._run_directory:
                if not self._overwrite and has_model_results(self._run_directory):
                    executor.resolve_model()  # to check that they are this model's
                manifest = self._pipeline.build_manifest()
                output = open_output(self._run_directory, manifest, self._overwrite)
                self._output = stack.enter_context(output)
            keys = self._get_keys()
            planner = self._planner = JobPlanner(self._inputs, settings, keys, self._output)
            for job_result in executor.run(planner.iterate_jobs(), len(self._inputs)):
                planner.actions.append(
                    WriteResult(planner.metadata.pop(job_result.job_id), job_result)
                )
                yield from self._apply_actions(planner)
            yield from self._apply_actions(planner)

    def _get_keys(self) -> CacheKeys:
        """Return the current keys. They change, with the manifest, once a deferred model loads."""
        identity = self._pipeline.executor.identity
        if not self._keys or self._keys.identity is not identity:
            self._keys = CacheKeys(self._pipeline.settings, identity)
            if self._output:
                self._output.manifest.update(self._pipeline.build_manifest())
        return self._keys

    def _apply_actions(self, planner: JobPlanner) -> Iterator[tuple[Input, Extraction]]:
        while planner.actions:
            if completed := self._apply_action(planner.actions.popleft()):
                yield completed

    def _apply_action(self, action: Action) -> tuple[Input, Extraction] | None:
        output = self._output
        match action:
            case WriteResult(job_metadata, job_result):
                self._completed_input_count += 1 / job_metadata.origin.chart_count
                return job_metadata.source, self._write_result(job_metadata, job_result)
            case ReuseChart(entry, source) if output:
                self._completed_input_count += 1 / entry.origin.chart_count
                path = None if source.is_temporary else source.path
                fingerprint = self._get_keys().get_fingerprint(entry.sha256 or "", entry.is_sampled)
                return source, output.reuse_chart(entry, path, fingerprint)
            case DeleteChart(entry) if output:
                output.delete_chart(entry)
            case ImportTable(name) if output:
                output.store.import_table_file(name)
            case RecordEmptyPages(fingerprint, pages) if output:
                output.empty_pages.add(fingerprint, pages)
        return None

    def _write_result(self, job_metadata: JobMetadata, job_result: JobResult) -> Extraction:
        if job_result.internal_error:
            job_result.internal_error.report(job_metadata.name)
        source, output = job_metadata.source, self._output
        result = replace(
            job_result.result,
            name=job_metadata.name,
            file=None if source.is_temporary else str(source.path),
            page=source.page,
            box=job_metadata.region.box and tuple(job_metadata.region.box),
            panel_letter=job_metadata.panel_letter,
            caption=job_metadata.caption,
            image_sha256=job_metadata.sha256,
            settings=self._pipeline.stored_settings,
        )
        if not output:
            return replace(result, preview=job_result.previews.get(".jpg"))
        origin = job_metadata.origin
        if job_result.samples and (sha256 := job_metadata.sha256):
            keys = self._get_keys()
            sample_key = keys.get_sample_key(sha256, source.page, job_metadata.region.box)
            output.sample_cache.save(sample_key, job_result.samples, job_result.sampling_seconds)
            fingerprint = keys.get_fingerprint(sha256, is_sampled=True)
            origin = OriginRecord(origin.input_name, origin.chart_count, fingerprint)
        output.manifest.update_statistics(self._pipeline.executor.get_statistics())
        result = output.write_chart(result, origin, job_result.previews, job_metadata.region)
        for entry in job_metadata.predecessors:
            output.delete_chart(entry, has_successor=True)
        return replace(result, preview=output.store.directory.get_asset_path(result.name, ".png"))
