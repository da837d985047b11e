"""The failures that the page handles differently from other errors."""

from chartlocal.errors import ChartlocalError


class NotFoundError(ChartlocalError):
    """The run has no such chart or image."""


class StaleRevisionError(ChartlocalError):
    """The chart has changed since the page loaded it, so retrying can't succeed."""
