"""An Agg drawing surface with the annotation of what is drawn on it."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from training.synthesis.annotation import STYLE_GROUP_SIZE, Annotation, Box, Point, TextLine
from training.synthesis.typography import LINE_SPACING, TextStyle, layout_line


class LayoutError(Exception):
    """A randomly sampled layout does not fit its canvas."""


class Stroke(NamedTuple):
    color: tuple
    width: float = 1
    dashes: tuple | None = None


class Hatch(NamedTuple):
    pattern: str
    color: tuple
    width: float


class Canvas:
    def __init__(
        self, width: int, height: int, background: tuple, oversampling: int = 1, snap: bool = False
    ) -> None:
        """With `snap`, axis-parallel lines are moved onto the pixel grid, as on a screen."""
        self.width, self.height, self.background = width, height, background
        self.oversampling, self.snap = oversampling, snap
        self.annotation = Annotation()
        self._style_group_count = 0
        self._renderer = RendererAgg(width * oversampling, height * oversampling, 72 * oversampling)
        self._transform = Affine2D().scale(oversampling, -oversampling)
        self._transform.translate(0, height * oversampling)
        self.draw_rectangle(Box(-1, -1, width + 1, height + 1), fill=background)

    @property
    def pixels(self) -> np.ndarray:
        """A writable RGBA view of the oversampled image."""
        return np.asarray(self._renderer.buffer_rgba())

    def get_region(self, box: Box) -> np.ndarray:
        """Return a writable RGB view of the oversampled pixels in `box`."""
        left, top, right, bottom = (max(0, round(side * self.oversampling)) for side in box)
        return self.pixels[top:bottom, left:right, :3]

    def allocate_style_group(self) -> int:
        """Return the first style id of a new panel."""
        self._style_group_count += 1
        return self._style_group_count * STYLE_GROUP_SIZE

    def draw_path(
        self,
        path: Path,
        stroke: Stroke | None = None,
        fill: tuple | None = None,
        hatch: Hatch | None = None,
        snap: bool = False,
    ) -> None:
        context = self._renderer.new_gc()
        context.set_linewidth(stroke.width if stroke else 0)
        context.set_foreground(_to_rgba(stroke.color) if stroke else (0, 0, 0, 0), isRGBA=True)
        context.set_snap(None if snap else False)
        if len(path.vertices) < 8 and path.codes is not None:
            context.set_joinstyle("miter")
        if stroke and stroke.dashes:
            context.set_dashes(0, stroke.dashes)
        if hatch:
            context.set_hatch(hatch.pattern)
            context.set_hatch_color(_to_rgba(hatch.color))
            context.set_hatch_linewidth(hatch.width)
        self._renderer.draw_path(context, path, self._transform, fill and _to_rgba(fill))

    def draw_line(self, points, stroke: Stroke) -> None:
        self.draw_path(Path(np.asarray(points, float)), stroke, snap=self.snap)

    def draw_segments(self, segments, stroke: Stroke) -> None:
        """Draw [count, 2, 2] straight segments in one call."""
        if len(segments):
            codes = np.tile([Path.MOVETO, Path.LINETO], len(segments))
            self.draw_path(Path(np.reshape(segments, (-1, 2)), codes), stroke, snap=self.snap)

    def draw_polygon(
        self,
        points: np.ndarray,
        stroke: Stroke | None = None,
        fill: tuple | None = None,
        hatch: Hatch | None = None,
    ) -> None:
        path = Path(np.concatenate([points, points[:1]]), closed=True)
        self.draw_path(path, stroke, fill, hatch, self.snap)

    def draw_rectangle(
        self, box: Box, stroke: Stroke | None = None, fill: tuple | None = None
    ) -> None:
        self.draw_polygon(box.corners, stroke, fill)

    def draw_text(
        self,
        text: str,
        point: Point,
        style: TextStyle,
        alignment: Point = (0, 0),
        angle: float = 0,
        role: str = "other",
        anchor: Point | None = None,
        style_id: int = 0,
    ) -> None:
        """Draw and annotate `text`, rotated counterclockwise by `angle` degrees about `point`.

        `alignment` is the point of the unrotated text block, in [-1, 1]², that lies at `point`.
        `anchor` is what the text refers to; by default, its own centre.
        """
        direction = np.array([math.cos(math.radians(angle)), -math.sin(math.radians(angle))])
        rotation = np.array([direction, (-direction[1], direction[0])])
        block_size = np.array([style.measure_width(text), style.measure_height(text)])
        block_center = point - (block_size * alignment / 2) @ rotation
        anchor = block_center if anchor is None else anchor
        lines = text.split("\n")
        for index, line in enumerate(lines):
            vertices, codes, width = layout_line(line, style.font)
            if not len(vertices):
                continue
            length = width * style.size * style.stretch
            shift = (
                alignment[0] * (block_size[0] - length) / 2,
                (index - (len(lines) - 1) / 2) * LINE_SPACING * style.size,
            )
            center = block_center + shift @ rotation
            scale = (style.size * style.stretch, style.size)
            path = Path((vertices * scale) @ rotation + center, codes)
            if style.halo:
                self.draw_path(path, Stroke(style.halo, 0.22 * style.size))
            self.draw_path(path, fill=style.color)
            self.annotation.text_lines.append(
                TextLine(line, center, length, style.size, direction, role, anchor, style_id)
            )


def _to_rgba(color: tuple) -> tuple:
    return color if len(color) == 4 else (*color, 1.0)
