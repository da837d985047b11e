"""Programming errors in one chart's processing, which must not stop the other charts."""

import logging
import os
import traceback
from dataclasses import dataclass

log = logging.getLogger(__name__)

RAISE_VARIABLE = "CHARTLOCAL_RAISE_ERRORS"


@dataclass(frozen=True)
class InternalError:
    """An exception in a form that can be sent between processes."""

    message: str
    traceback: str

    @classmethod
    def from_exception(cls, stage: str, error: Exception) -> InternalError:
        message = f"internal error in {stage}: {error!r}"
        return cls(message, "".join(traceback.format_exception(error)))

    def report(self, chart_name: str) -> None:
        """Log the traceback; or raise it, if `RAISE_VARIABLE` is set in the environment."""
        text = f"{chart_name}: {self.message}\n{self.traceback.rstrip()}"
        if os.environ.get(RAISE_VARIABLE):
            raise RuntimeError(text)
        log.error("%s", text)
