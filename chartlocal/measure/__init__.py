"""Interprets chart elements as data."""

from chartlocal.measure.measurer import measure_elements
from chartlocal.measure.selection import measure_figure

__all__ = ["measure_elements", "measure_figure"]
