"""Decide which reading supplies the rows, the series and each value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chartlocal.datamodel.point import Point
from chartlocal.parse.labels import parse_positions
from chartlocal.reconcile.evidence import Evidence, compute_confidence
from chartlocal.reconcile.matching import get_row_coordinates, to_coordinates

NON_TABULAR_TYPES = ("scatter", "box", "histogram", "step")
"""Series types that a model's flat table does not represent."""


class Link(NamedTuple):
    """One row or series of the result, with its index in each reading that has it."""

    model_index: int | None
    measured_index: int | None


@dataclass(frozen=True)
class MergePlan:
    is_measured: bool
    """Whether the measurement, and not the model's table, is the primary reading."""
    rows: list[Link]
    columns: list[Link]


def plan_merge(evidence: Evidence) -> MergePlan:
    if _prefers_measurement(evidence):
        return MergePlan(True, *_link_to_measured(evidence))
    return MergePlan(False, *_link_to_model(evidence))


def prefers_model_value(
    evidence: Evidence, plan: MergePlan, value: float, mark: Point, column_index: int
) -> bool:
    """Choose between the model's `value` and `mark`, a point of that measured column."""
    parameters = evidence.parameters
    is_on_mark = evidence.is_on_mark(value, mark, column_index)
    has_data_label = mark.origin == "read"
    if evidence.is_printed(value) and not has_data_label:
        # Off a reliable mark of a measured table, the value is the label of another mark.
        return is_on_mark or not (plan.is_measured and evidence.is_measurement_reliable)
    if plan.is_measured:
        return False
    if is_on_mark:
        return evidence.is_printed(value) or not has_data_label
    return (
        evidence.confirmed_fraction < parameters.min_confirmed_fraction
        or (mark.confidence or 0) < parameters.min_override_confidence
    )


def estimate_completeness(evidence: Evidence, plan: MergePlan) -> float:
    """For a model's table, count the measured data labels that it omits as missing points."""
    if plan.is_measured:
        return evidence.measurement.completeness
    values = [point.value for _, point in evidence.model.iterate_points()]
    rows, columns = ({link.measured_index for link in side} for side in (plan.rows, plan.columns))
    missing_count = sum(
        mark.origin == "read" and mark.value not in values
        for (row_index, column_index), mark in evidence.marks.items()
        if row_index not in rows or column_index not in columns
    )
    return 1 - missing_count / max(1, len(values) + missing_count)


def _prefers_measurement(evidence: Evidence) -> bool:
    parameters, marks = evidence.parameters, evidence.marks.values()
    if not marks or not evidence.model.rows:
        return bool(marks)
    if evidence.has_data_labels and evidence.printed_fraction > parameters.min_printed_fraction:
        # Both readings use the printed numbers, but the model assigned them to other marks.
        data_label_fraction = sum(mark.origin == "read" for mark in marks) / len(marks)
        return (
            evidence.is_measurement_reliable
            and evidence.confirmed_fraction < parameters.min_confirmed_fraction
            and data_label_fraction >= parameters.min_data_label_fraction
        )
    types = {series.type for series in evidence.measured.table_series}
    if evidence.is_measurement_reliable or types.intersection(NON_TABULAR_TYPES):
        return True
    label_fraction = evidence.text.compute_label_fraction(evidence.model.table.rows)
    return (
        compute_confidence(evidence.measurement) >= parameters.min_usable_confidence
        or label_fraction < parameters.min_label_fraction
        or evidence.confirmed_fraction > parameters.high_confirmed_fraction
    )


def _link_to_model(evidence: Evidence) -> tuple[list[Link], list[Link]]:
    """Keep the model's rows and series. Marks that confirm them may add labelled ones."""
    model, measured, matching = evidence.model.table, evidence.measured.table, evidence.matching
    rows = [Link(index, matching.rows.get(index)) for index in range(len(model.rows))]
    columns = [Link(index, matching.columns.get(index)) for index in range(len(model.columns))]
    if evidence.is_measurement_reliable and len(matching.rows) == len(measured.rows):
        # Every mark is accounted for, so an unmatched repeat of a label is the model's error.
        labels = {model.rows[index] for index in matching.rows}
        rows = [
            link
            for link, label in zip(rows, model.rows, strict=True)
            if link.measured_index is not None or label not in labels
        ]
    if not (evidence.is_measurement_reliable and evidence.is_model_confirmed):
        return rows, columns
    if len(matching.rows) == len(rows) and not evidence.measurement.has_inferred_x:
        rows = _insert_links(rows, _link_labelled_rows(evidence))
    if len(matching.columns) == len(columns):
        named = [i for i, name in enumerate(measured.columns) if name]
        columns += [Link(None, i) for i in named if i not in matching.columns.values()]
    return rows, columns


def _link_to_measured(evidence: Evidence) -> tuple[list[Link], list[Link]]:
    """Keep the measured rows and series. An unreliable measurement gains the model's others."""
    model, measured, matching = evidence.model.table, evidence.measured.table, evidence.matching
    used_rows = {row_index for row_index, _ in evidence.marks}
    rows = [
        link
        for index, link in enumerate(_link_measured(matching.rows, len(measured.rows)))
        if measured.rows[index] or index in used_rows
    ]
    columns = _link_measured(matching.columns, len(measured.columns))
    if evidence.is_model_confirmed and len(matching.rows) == len(model.rows):
        # The model has accounted for the labels, so another row without one is spurious.
        rows = _link_labelled_rows(evidence)
    if evidence.is_measurement_reliable or not matching.columns:
        return rows, columns
    if len(matching.columns) == len(columns):
        columns += [
            Link(index, None)
            for index, values in enumerate(zip(*model.values, strict=True))
            if index not in matching.columns and _is_mostly_printed(evidence, values)
        ]
    return _insert_links(rows, _find_missed_rows(evidence)), columns


def _link_labelled_rows(evidence: Evidence) -> list[Link]:
    """Link the measured rows that have a label in either reading."""
    labels = evidence.measured.table.rows
    links = zip(_link_measured(evidence.matching.rows, len(labels)), labels, strict=True)
    return [link for link, label in links if label or link.model_index is not None]


def _find_missed_rows(evidence: Evidence) -> list[Link]:
    """Link the model's rows that are matched, or that the figure's text shows to exist."""
    table = evidence.model.table
    measured_x = get_row_coordinates(evidence.measured)
    model_x = to_coordinates(parse_positions(table.rows))
    # Within the measured range of a continuous axis, a printed label may be just a tick label.
    is_covered = (model_x >= np.fmin.reduce(measured_x)) & (model_x <= np.fmax.reduce(measured_x))
    is_tabular = not any(s.type in NON_TABULAR_TYPES for s in evidence.measured.table_series)
    return [
        Link(index, evidence.matching.rows.get(index))
        for index, label in enumerate(table.rows)
        if index in evidence.matching.rows
        or _is_mostly_printed(evidence, table.values[index])
        or (is_tabular and not is_covered[index] and evidence.text.contains_label(label))
    ]


def _is_mostly_printed(evidence: Evidence, values: tuple[float | None, ...]) -> bool:
    value_count = sum(value is not None for value in values)
    printed_count = sum(map(evidence.is_printed, values))
    return printed_count > evidence.parameters.min_printed_fraction * value_count


def _link_measured(matches: dict[int, int], count: int) -> list[Link]:
    model_indices = {measured_index: index for index, measured_index in matches.items()}
    return [Link(model_indices.get(index), index) for index in range(count)]


def _insert_links(links: list[Link], other_links: list[Link]) -> list[Link]:
    """Add the `other_links` that `links` lacks, each after its predecessor in `other_links`."""
    shared = [links.index(link) for link in other_links if link in links]
    if shared and shared[0] > shared[-1]:
        other_links = other_links[::-1]
    merged, index = list(links), min(shared, default=len(links))
    for link in other_links:
        if link not in merged:
            merged.insert(index, link)
        index = merged.index(link) + 1
    return merged
