"""The decision thresholds of reconciling."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReconcileParameters:
    min_match_score: float = 0.45
    """Rows or series with a lower sum of label and value similarity stay unmatched."""
    value_match_fraction: float = 0.06
    """Value similarity falls to 0 at this fraction of the largest measured value."""
    x_match_fraction: float = 0.02
    """Position similarity falls to 0 at this fraction of the measured x range."""
    value_match_weight: float = 0.3
    """The weight of value similarity, against 1 for the label of a labelled row."""
    order_match_weight: float = 0.1
    """The bonus for equal row indices, if both tables have the same row count."""

    mark_tolerance_px: float = 2.5
    """A model value this close to its mark is confirmed."""
    mark_tolerance_fraction: float = 0.02
    """The same without a value axis, as a fraction of the largest measured value."""

    min_printed_fraction: float = 0.55
    """The model's table is printed if the text contains this fraction of its values."""
    min_partly_printed_fraction: float = 0.3
    """Below this fraction, a model value that occurs in the text is a coincidence."""
    min_numbers_per_point: float = 0.3
    """A chart with fewer printed numbers per measured point has no data labels."""
    min_conclusive_match_count: int = 8
    """This many distinct model values in the text are data labels, whatever the point count."""
    min_confirmed_fraction: float = 0.6
    """With fewer model values on their marks, the two readings contradict each other."""
    high_confirmed_fraction: float = 0.8
    """With this many on their marks, the marks may add rows and series to the model's table."""
    min_data_label_fraction: float = 0.3
    """A reliable measurement with this fraction of data labels overrides a contradicting model."""
    min_label_fraction: float = 0.5
    """A table's row labels count as read if this fraction of them is."""
    min_usable_confidence: float = 0.3
    """A measurement with a lower confidence yields to a model table whose labels are printed."""
    min_override_confidence: float = 0.8
    """A measured point needs this confidence to replace a value in the model's table."""

    min_spelling_similarity: float = 0.96
    """Above this similarity, the model's spelling of a label replaces the OCR's."""
    min_chart_printed_fraction: float = 0.5
    min_labelled_chart_printed_fraction: float = 0.2
    """An image without axes or marks is a chart if its text contains this fraction of the model's
    values. The second threshold applies if it contains the row labels too."""


DEFAULT_PARAMETERS = ReconcileParameters()
