"""Expected failures. Their messages are shown to the user without a traceback."""


class ChartlocalError(Exception):
    """The operation can't be completed. The message names the cause."""


class UsageError(ChartlocalError, ValueError):
    """Invalid arguments: an unknown name, a value out of range, or conflicting options."""


class ChartError(ChartlocalError):
    """One input or chart failed. The others are still processed."""


class NotATable(ChartlocalError, ValueError):
    """A reply contains no table."""
