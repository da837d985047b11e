"""The changes to a run that planning asks for."""

from dataclasses import dataclass, field

from chartlocal.datamodel.figure import Region
from chartlocal.inputs.discovery import Input
from chartlocal.pipeline.job import JobResult
from chartlocal.runs.index import IndexEntry
from chartlocal.runs.schema import OriginRecord


@dataclass(frozen=True)
class JobMetadata:
    """The provenance of a job's chart, which its executor doesn't need."""

    name: str
    source: Input
    sha256: str | None
    origin: OriginRecord
    region: Region = field(default_factory=Region)
    caption: str | None = None
    panel_letter: str | None = None
    predecessors: list[IndexEntry] = field(default_factory=list)
    """The same chart under former names, to be deleted once it is written."""


@dataclass(frozen=True)
class WriteResult:
    metadata: JobMetadata
    job_result: JobResult


@dataclass(frozen=True)
class ReuseChart:
    entry: IndexEntry
    source: Input


@dataclass(frozen=True)
class DeleteChart:
    entry: IndexEntry


@dataclass(frozen=True)
class ImportTable:
    """Store the changes in a chart's CSV file as a correction, for other charts to find."""

    name: str


@dataclass(frozen=True)
class RecordEmptyPages:
    fingerprint: str
    pages: set[int]


type Action = WriteResult | ReuseChart | DeleteChart | ImportTable | RecordEmptyPages
