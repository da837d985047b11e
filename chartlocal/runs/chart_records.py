"""Conversion between `Extraction` and `ChartRecord`, and applying a correction to a record."""

from dataclasses import replace

from msgspec import UNSET, structs

from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.figure import Attachment, Region
from chartlocal.datamodel.geometry import Box
from chartlocal.datamodel.sample import Sample
from chartlocal.runs.schema import (
    AttachmentRecord,
    ChartRecord,
    ResultRecord,
    SampleRecord,
    TableRecord,
    get_fields,
)
from chartlocal.runs.table_records import to_chart_data, to_table_record


def to_record(result: Extraction) -> ChartRecord:
    return ChartRecord(
        **get_fields(_to_result_record(result), ResultRecord),
        name=result.name,
        file=result.file,
        page=result.page,
        image_sha256=result.image_sha256,
        box=result.box,
        caption=result.caption,
        label=result.label,
        panel_letter=result.panel_letter,
        image_size=result.image_size,
        title=result.data.title,
        source=result.data.source,
        x_axis=result.data.x_axis,
        y_axis=result.data.y_axis,
        converged=result.converged,
        reliable=result.reliable,
        seconds=result.seconds,
        samples=tuple(
            to_sample_record(sample, result.rejected.get(index))
            for index, sample in enumerate(result.samples)
        ),
        settings=result.settings,
    )


def to_extraction(record: ChartRecord) -> Extraction:
    data = replace(
        to_chart_data(record),
        title=record.title,
        source=record.source,
        x_axis=record.x_axis,
        y_axis=record.y_axis,
    )
    return Extraction(
        data=data,
        status=record.status,
        message=record.message,
        completeness=get_completeness(record),
        reviewed=record.reviewed,
        samples=tuple(map(to_sample, record.samples)),
        rejected={
            index: sample.error
            for index, sample in enumerate(record.samples)
            if sample.error is not UNSET
        },
        converged=record.converged,
        name=record.name,
        file=record.file,
        page=record.page,
        box=record.box,
        caption=record.caption,
        panel_letter=record.panel_letter,
        image_sha256=record.image_sha256,
        image_size=record.image_size,
        seconds=record.seconds,
        settings=record.settings,
    )


def get_region(record: ChartRecord) -> Region:
    attachments = (Attachment(Box(*item.box), item.dx, item.dy) for item in record.attachments)
    return Region(Box(*record.box) if record.box else None, tuple(attachments), record.rotation)


def set_region(record: ChartRecord, region: Region) -> ChartRecord:
    return structs.replace(
        record,
        box=region.box and tuple(region.box),
        attachments=tuple(
            AttachmentRecord(item.box[:], item.dx, item.dy) for item in region.attachments
        ),
        rotation=region.rotation_degrees,
    )


def to_sample_record(sample: Sample, error: str | None = None) -> SampleRecord:
    return SampleRecord(sample.text, sample.finish, sample.reliable, error or UNSET)


def to_sample(record: SampleRecord) -> Sample:
    return Sample(text=record.text, finish=record.finish, reliable=record.reliable)


def get_completeness(record: TableRecord) -> float:
    return 1.0 if record.completeness is None else record.completeness


def remove_correction(record: ChartRecord) -> ChartRecord:
    """Return `record` as it was extracted."""
    if record.machine is UNSET:
        return record
    return structs.replace(record, **get_fields(record.machine, ResultRecord), machine=UNSET)


def apply_correction(record: ChartRecord, table: TableRecord, accepted: bool) -> ChartRecord:
    """Return `record` with `table` in place of its table, and the extracted one in `machine`."""
    record = remove_correction(record)
    result = Extraction(to_chart_data(table), completeness=get_completeness(table))
    if accepted:
        result = replace(result, reviewed="accepted", status="ok" if table.rows else "no_chart")
    elif record.status in ("ok", "review"):
        result = replace(result, reviewed="edited", status=record.status, message=record.message)
    else:
        result = replace(result, reviewed="edited", status="review")
    return structs.replace(
        record,
        **get_fields(_to_result_record(result), ResultRecord),
        machine=ResultRecord(**get_fields(record, ResultRecord)),
    )


def _to_result_record(result: Extraction) -> ResultRecord:
    return ResultRecord(
        **get_fields(to_table_record(result.data, result.completeness), TableRecord),
        status=result.status,
        message=result.message,
        reviewed=result.reviewed,
        confidence=result.confidence,
        u_med=result.u_med,
        u_mean=result.u_mean,
        u_max=result.u_max,
        units=result.table.units,
    )
