"""The CPU-bound stages of a job, as functions that a process pool can run."""

import time
from dataclasses import dataclass, field, replace

from chartlocal.consensus.sample_ensemble import SampleEnsemble
from chartlocal.datamodel.extraction import Extraction, Status
from chartlocal.datamodel.measurement import Measurement
from chartlocal.datamodel.sample import Sample
from chartlocal.measure import measure_figure
from chartlocal.pipeline.internal_errors import InternalError
from chartlocal.pipeline.job import ChartJob
from chartlocal.reconcile import needs_model, reconcile
from chartlocal.report.images import encode_notebook_preview, encode_previews
from chartlocal.settings import Settings


@dataclass(frozen=True)
class ImageAnalysis:
    measurement: Measurement | None = None
    needs_model: bool = True
    previews: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0
    internal_error: InternalError | None = None


def analyze_image(job: ChartJob) -> ImageAnalysis:
    """Measure the figure if `job.settings` ask for it, and encode its previews."""
    started_at, analysis = time.perf_counter(), ImageAnalysis()
    if job.settings.measure:
        try:
            measurement = measure_figure(job.figure, job.settings.locale)
            analysis = ImageAnalysis(measurement, needs_model(measurement))
        except Exception as error:
            analysis = ImageAnalysis(
                internal_error=InternalError.from_exception("measuring", error)
            )
    seconds = time.perf_counter() - started_at
    image = job.figure.image
    previews = (
        encode_previews(image) if job.include_previews else {".jpg": encode_notebook_preview(image)}
    )
    return replace(analysis, previews=previews, seconds=seconds)


def combine_readings(
    samples: list[Sample], analysis: ImageAnalysis, settings: Settings
) -> tuple[Extraction, InternalError | None]:
    """Return the consensus of `samples`, reconciled with the measurement."""
    result, internal_error = Extraction(), analysis.internal_error
    try:
        ensemble = SampleEnsemble(settings)
        ensemble.add_replies(samples)
        result = ensemble.get_result()
        if analysis.measurement:
            result = reconcile(result, analysis.measurement)
    except Exception as error:
        internal_error = InternalError.from_exception("reconciling", error)
    if internal_error:
        status: Status = "review" if result.table.rows else "failed"
        result = replace(result, status=status, message=internal_error.message)
    return result, internal_error
