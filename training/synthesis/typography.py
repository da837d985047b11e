"""Fonts and text outlines. In a text, `^` and `_` toggle superscript and subscript."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font, LoadFlags

BUNDLED_FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts/ttf")
BUNDLED_FONT_NAMES = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSerif",
    "STIXGeneral",
    "STIXGeneralBol",
)
LINE_SPACING = 1.17
BASELINE = 0.28
"""The baseline's distance below the centre of a line's box, which is 1 em tall."""
SCRIPT_SCALE_AND_SHIFT = {"": (1, 0), "^": (0.68, -0.38), "_": (0.68, 0.18)}
OUTLINE_SIZE = 100


@functools.cache
def list_fonts() -> list[Path]:
    """Return Matplotlib's bundled fonts and those in $FONT_DIRECTORY, if it is set."""
    fonts = [BUNDLED_FONT_DIRECTORY / f"{name}.ttf" for name in BUNDLED_FONT_NAMES]
    if directory := os.environ.get("FONT_DIRECTORY"):
        fonts += sorted(Path(directory).glob("*.[ot]tf"))
    return fonts


@dataclass(frozen=True)
class TextStyle:
    font: Path
    size: float
    color: tuple
    stretch: float = 1
    """Horizontal scale: figures are often resized without keeping their aspect ratio."""
    halo: tuple | None = None

    def measure_width(self, *texts: str) -> float:
        """Return the width of the longest line in `texts`."""
        lines = (line for text in texts for line in text.split("\n"))
        return max(layout_line(line, self.font)[2] for line in lines) * self.size * self.stretch

    def measure_height(self, *texts: str) -> float:
        return self.size * (1 + LINE_SPACING * max(text.count("\n") for text in texts))


@functools.cache
def _open_font(path: Path, process_id: int) -> FT2Font:
    """`process_id` is a cache key: forked workers must not share a file offset."""
    font = FT2Font(str(path))
    font.set_size(OUTLINE_SIZE, 72)
    return font


@functools.cache
def _load_glyph(path: Path, character: str) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the vertices, path codes and advance of `character` at font size 1."""
    font = _open_font(path, os.getpid())
    if not font.get_char_index(ord(character)):
        font = _open_font(list_fonts()[0], os.getpid())
    glyph = font.load_char(ord(character), flags=LoadFlags.NO_HINTING)
    vertices, codes = font.get_path()
    advance = glyph.linearHoriAdvance / 65536
    return vertices * (1, -1) / OUTLINE_SIZE, codes, advance / OUTLINE_SIZE


@functools.lru_cache(4096)
def layout_line(line: str, font: Path) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the vertices, centred on the origin, the path codes and the width at font size 1."""
    vertices, codes = [np.zeros((0, 2))], [np.zeros(0, np.uint8)]
    cursor, script = 0.0, ""
    for character in line:
        if character in "^_":
            script = "" if script else character
            continue
        glyph_vertices, glyph_codes, advance = _load_glyph(font, character)
        scale, shift = SCRIPT_SCALE_AND_SHIFT[script]
        vertices.append(glyph_vertices * scale + (cursor, BASELINE + shift))
        codes.append(glyph_codes)
        cursor += advance * scale
    return np.concatenate(vertices) - (cursor / 2, 0), np.concatenate(codes), cursor
