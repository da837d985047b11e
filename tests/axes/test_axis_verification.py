"""Checking another reader's axis against the figure's calibration."""

from pytest import approx

from chartlocal.datamodel.axis import Axis, AxisTick
from chartlocal.measure.axes.verification import verify_axis

from layout_builder import calibrate_items, make_axis


def verify_against(labels, top_value):
    axis = Axis("value", "y", ticks=(AxisTick(0, 450), AxisTick(top_value, 50)))
    verified, reasons = verify_axis(axis, calibrate_items(*make_axis(labels.split())))
    return verified.to_value(50), len(reasons)


def test_agreeing_axis_is_kept():
    assert verify_against("0 10 20", 20.1) == (approx(20.1), 0)


def test_misread_thousands_separator_is_corrected():
    assert verify_against("0 1.000 2.000", 2) == (approx(2000), 0)


def test_unexplained_disagreement_needs_review():
    assert verify_against("0 10 20", 70) == (approx(70), 1)
