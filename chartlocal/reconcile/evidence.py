"""What the model's table, the measured marks and the printed text show about each other."""

from dataclasses import dataclass, replace
from functools import cached_property

from chartlocal.datamodel.chart import ChartData
from chartlocal.datamodel.extraction import REVIEW_CONFIDENCE_THRESHOLD, Extraction
from chartlocal.datamodel.measurement import Measurement
from chartlocal.datamodel.point import Point
from chartlocal.datamodel.table import transpose
from chartlocal.parse.labels import parse_positions
from chartlocal.reconcile.matching import Matching, match_tables
from chartlocal.reconcile.parameters import ReconcileParameters
from chartlocal.reconcile.printed_text import PrintedText


@dataclass(frozen=True)
class Evidence:
    model: ChartData
    """The model's table, transposed if that matches the measured table better."""
    measurement: Measurement
    matching: Matching
    parameters: ReconcileParameters

    @property
    def measured(self) -> ChartData:
        return self.measurement.data

    @cached_property
    def text(self) -> PrintedText:
        return PrintedText(self.measurement.texts)

    @cached_property
    def marks(self) -> dict[tuple[int | None, int | None], Point]:
        """The measured points that have a value, by row index and column index."""
        return {
            (point.row_index, column_index): point
            for column_index, series in enumerate(self.measured.table_series)
            for point in series.points
            if point.value is not None
        }

    @cached_property
    def is_measurement_reliable(self) -> bool:
        return is_reliable(self.measurement)

    @cached_property
    def printed_fraction(self) -> float:
        """The fraction of the model's distinct values that occur in the text."""
        return self.text.compute_value_fraction(self.model.table)

    @cached_property
    def has_data_labels(self) -> bool:
        """Whether enough numbers are printed for the model's matches to be no coincidence."""
        has_numbers = len(self.text.numbers) > self.parameters.min_numbers_per_point * len(
            self.marks
        )
        # An unreliable measurement may have far more points than the chart.
        has_many_matches = (
            self.printed_fraction * len({point.value for _, point in self.model.iterate_points()})
            >= self.parameters.min_conclusive_match_count
        )
        return self.printed_fraction > self.parameters.min_partly_printed_fraction and (
            has_numbers or (has_many_matches and not self.is_measurement_reliable)
        )

    @cached_property
    def confirmations(self) -> list[bool]:
        """For each model value with a matching mark, whether it lies on that mark."""
        return [
            self.is_on_mark(value, mark, measured_column)
            for model_row, measured_row in self.matching.rows.items()
            for model_column, measured_column in self.matching.columns.items()
            if (value := self.model.cells[model_row][model_column].value) is not None
            and (mark := self.marks.get((measured_row, measured_column)))
        ]

    @cached_property
    def confirmed_fraction(self) -> float:
        return sum(self.confirmations) / max(1, len(self.confirmations))

    @cached_property
    def is_model_confirmed(self) -> bool:
        """Whether nearly all of the model's values lie on a mark."""
        value_count = sum(1 for _ in self.model.iterate_points())
        return sum(self.confirmations) > self.parameters.high_confirmed_fraction * value_count

    def is_printed(self, value: float | None) -> bool:
        return value is not None and self.has_data_labels and self.text.contains_number(value)

    def is_on_mark(self, value: float, mark: Point, column_index: int) -> bool:
        """Whether `value` is within tolerance of `mark`, a point of that measured column."""
        assert mark.value is not None
        axis = self.measured.get_axis(self.measured.table_series[column_index].value_axis_id)
        pixel = mark.pixel_x if axis and axis.along == "x" else mark.pixel_y
        if axis is None or pixel is None or len(axis.ticks) < 2:
            tolerance = self.parameters.mark_tolerance_fraction * self._max_measured_value
        else:
            tolerance = self.parameters.mark_tolerance_px * axis.get_units_per_pixel(pixel)
        return abs(value - mark.value) <= tolerance

    @cached_property
    def _max_measured_value(self) -> float:
        return max(abs(mark.value or 0) for mark in self.marks.values())


def collect_evidence(
    model: ChartData, measurement: Measurement, parameters: ReconcileParameters
) -> Evidence:
    matching, transposed_matching = (
        match_tables(table, measurement.data, parameters)
        for table in (model.table, model.table.transposed())
    )
    if transposed_matching.score > matching.score:
        return Evidence(_transpose_data(model), measurement, transposed_matching, parameters)
    return Evidence(model, measurement, matching, parameters)


def has_points(data: ChartData) -> bool:
    return any(not series.is_auxiliary for series, _ in data.iterate_points())


def compute_confidence(measurement: Measurement) -> float:
    return Extraction(measurement.data, completeness=measurement.completeness).confidence or 0


def is_reliable(measurement: Measurement) -> bool:
    """Whether `measurement` alone would get the status `ok`."""
    confidence = compute_confidence(measurement)
    return not measurement.review_reasons and confidence >= REVIEW_CONFIDENCE_THRESHOLD


def _transpose_data(data: ChartData) -> ChartData:
    table = data.table.transposed()
    cells = tuple(
        tuple(replace(cell, x_value=None if cell.value is None else x) for cell in row)
        for row, x in zip(transpose(data.cells), parse_positions(table.rows), strict=True)
    )
    return ChartData.from_table(table, cells)
