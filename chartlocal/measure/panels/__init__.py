"""Splits a figure into panels, each with its axes and its legend."""

from chartlocal.measure.panels.finder import Panel, find_panels

__all__ = ["Panel", "find_panels"]
