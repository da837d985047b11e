from dataclasses import dataclass
from typing import Literal

Finish = Literal["stop", "length", "loop"]


@dataclass(frozen=True)
class Sample:
    """One reply of a model, and why it ended."""

    text: str
    finish: Finish = "stop"
    reliable: bool | None = None
    """The model's own verdict on the reply. Only OneChart has one."""
