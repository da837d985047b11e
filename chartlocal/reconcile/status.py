"""Set the status and message of a reconciled result."""

from collections.abc import Iterator
from dataclasses import replace

from chartlocal.datamodel.extraction import REVIEW_CONFIDENCE_THRESHOLD, Extraction
from chartlocal.datamodel.table import find_most_common
from chartlocal.reconcile.evidence import Evidence, has_points
from chartlocal.reconcile.policy import MergePlan


def get_no_chart_reason(evidence: Evidence) -> str | None:
    """A model writes a table for any image, so its table alone counts only if it is printed."""
    if evidence.measurement.is_chart or evidence.marks:
        return None
    parameters = evidence.parameters
    label_fraction = evidence.text.compute_label_fraction(evidence.model.table.rows)
    threshold = (
        parameters.min_labelled_chart_printed_fraction
        if label_fraction > parameters.min_label_fraction
        else parameters.min_chart_printed_fraction
    )
    return None if evidence.printed_fraction > threshold else "no axis, marks or printed values"


def assign_status(result: Extraction, evidence: Evidence, plan: MergePlan) -> Extraction:
    """`result` has the merged data, and still the model's status and message."""
    measurement = evidence.measurement
    if not has_points(result.data):
        reasons = [*measurement.review_reasons] or ["no marks could be measured"]
        reasons += [result.message] if result.samples else []
        return replace(result, status="review", message="; ".join(filter(None, reasons)))

    reasons = [*measurement.review_reasons] if plan.is_measured else []
    if plan.is_measured or (evidence.is_model_confirmed and evidence.is_measurement_reliable):
        # Problems of the samples do not affect values that the marks supply or confirm.
        result = replace(result, status="ok", message="")
    if plan.is_measured:
        reasons += _find_missing_names(result, evidence)
    if not reasons and (result.confidence or 0) < REVIEW_CONFIDENCE_THRESHOLD:
        reasons = [*measurement.review_reasons, _explain_low_confidence(result)]
    if not reasons:
        return result
    message = "; ".join(dict.fromkeys(filter(None, [result.message, *reasons])))
    return replace(result, status="review", message=message)


def _find_missing_names(result: Extraction, evidence: Evidence) -> Iterator[str]:
    """A name that the model supplied counts only if the figure's text contains it."""
    table, measured = result.table, evidence.measured.table
    if len(table.rows) > 1 and (count := table.rows.count("")):
        yield f"{count} of {len(table.rows)} rows have no label"
    count = sum(
        not measured_name and not evidence.text.contains_label(name)
        for name, measured_name in zip(table.columns, measured.columns, strict=False)
    )
    if len(table.columns) > 1 and count:
        yield f"{count} of {len(table.columns)} series have no name"


def _explain_low_confidence(result: Extraction) -> str:
    if result.completeness < REVIEW_CONFIDENCE_THRESHOLD:
        return f"the table holds only about {result.completeness:.0%} of the chart's points"
    doubt = find_most_common(
        point.doubt for _, point in result.data.iterate_points() if point.doubt
    )
    return f"for many values, {doubt}" if doubt else "confidence is low"
