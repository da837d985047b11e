"""A recognized piece of text on one line."""

from dataclasses import dataclass, replace

from chartlocal.datamodel.geometry import Array, Box

HALF_CHARACTER_WIDTH = 0.42
"""In cap heights."""


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    score: float
    box: Box
    """Around the glyphs."""
    cap_height_px: float
    angle_degrees: float
    """The reading direction, counter-clockwise."""
    color: Array
    background: Array
    character_xs: tuple[float, ...] = ()
    """The center of each character, for horizontal text."""

    @property
    def is_slanted(self) -> bool:
        return self.angle_degrees % 90 != 0

    def rotate_left(self, image_width: float) -> Word:
        """Return the word as it lies in the image rotated by 90 degrees counter-clockwise."""
        left, top, right, bottom = self.box
        box = Box(top, image_width - right, bottom, image_width - left)
        return replace(self, box=box, angle_degrees=self.angle_degrees + 90, character_xs=())

    def get_part(self, start: int, end: int) -> Word:
        """Return the characters from `start` to the exclusive `end` of a horizontal word."""
        xs = self.character_xs[start:end]
        half_width = HALF_CHARACTER_WIDTH * self.cap_height_px
        left = xs[0] - half_width if start else self.box.left
        right = xs[-1] + half_width if end < len(self.text) else self.box.right
        box = self.box._replace(left=left, right=max(right, left + 1))
        return replace(self, text=self.text[start:end], character_xs=xs, box=box)
