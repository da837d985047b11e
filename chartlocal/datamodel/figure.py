"""The input of detection."""

from dataclasses import dataclass, field
from typing import NamedTuple

from PIL.Image import Image

from chartlocal.datamodel.drawing import Drawing
from chartlocal.datamodel.geometry import Box

MAX_WORKING_SIDE_PX = 2400


class Attachment(NamedTuple):
    """A part of a figure that a panel shares, such as a legend. It is drawn shifted by dx, dy."""

    box: Box
    dx: float
    dy: float

    @property
    def target(self) -> Box:
        return self.box.translate(self.dx, self.dy)


@dataclass(frozen=True)
class Region:
    """How to make a chart's image from its page. Lengths are in pixels, or in PDF points."""

    box: Box | None = None
    """None for the whole page."""
    attachments: tuple[Attachment, ...] = ()
    rotation_degrees: float = 0
    """Counter-clockwise, applied last."""


@dataclass(frozen=True)
class Figure:
    """An RGB image and its provenance."""

    image: Image
    region: Region = field(default_factory=Region)
    suffix: str = ""
    """Appended to the input's name, such as `-f1-a`."""
    caption: str | None = None
    panel_letter: str | None = None
    drawing: Drawing | None = None
    """The paths and glyphs that `image` shows, if the source has them."""


def get_reduction_factor(image_size: tuple[int, ...]) -> int:
    """Return the integer factor by which an image is downscaled for measuring and for review."""
    return -(-max(image_size) // MAX_WORKING_SIDE_PX)
