"""DePlot's preprocessing: render the prompt above the chart, then split the image into patches."""

import functools
import math
import textwrap
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

PROMPT = "Generate underlying data table of the figure below:"
# DePlot was trained with Arial, which is not free. This font has the same metrics.
FONT_PATH = Path(__file__).with_name("LiberationSans-Regular.ttf")
FONT_SIZE_PX = 36
MARGIN_PX = 5
PATCH_SIZE_PX = 16


def add_prompt_header(chart: Image.Image) -> Image.Image:
    """Stack the rendered prompt above `chart`, both scaled to the width of the wider."""
    parts = _render_header(), chart
    width = max(part.width for part in parts)
    top, bottom = (part.resize((width, int(part.height * (width / part.width)))) for part in parts)
    image = Image.new("RGB", (width, top.height + bottom.height))
    image.paste(top)
    image.paste(bottom, (0, top.height))
    return image


def render_input(chart: Image.Image) -> Tensor:
    """Return `chart` with its prompt header as uint8 pixels [height, width, 3]."""
    return torch.from_numpy(np.array(add_prompt_header(chart)))


@functools.cache
def _render_header() -> Image.Image:
    text = textwrap.fill(PROMPT, 80)
    font = ImageFont.truetype(FONT_PATH, FONT_SIZE_PX)
    *_, right, bottom = ImageDraw.Draw(Image.new("RGB", (1, 1))).textbbox((0, 0), text, font)
    header = Image.new("RGB", (int(right) + 2 * MARGIN_PX, int(bottom) + 2 * MARGIN_PX), "white")
    ImageDraw.Draw(header).text((MARGIN_PX, MARGIN_PX), text, "black", font)
    return header


def extract_patches(pixels: Tensor, max_patches: int) -> Tensor:
    """Standardize uint8 `pixels` [height, width, 3], resize them to the largest grid of at most
    `max_patches` patches, and return [rows, columns, values per patch]."""
    height, width, _ = pixels.shape
    scale = math.sqrt(max_patches * (PATCH_SIZE_PX / height) * (PATCH_SIZE_PX / width))
    row_count, column_count = (
        max(1, min(int(scale * side / PATCH_SIZE_PX), max_patches)) for side in (height, width)
    )
    pixels = pixels.permute(2, 0, 1).float()
    deviation, mean = torch.std_mean(pixels, correction=0)
    pixels = pixels.sub_(mean).div_(deviation.clamp_min(pixels.numel() ** -0.5))
    size = row_count * PATCH_SIZE_PX, column_count * PATCH_SIZE_PX
    resized: Tensor = functional.interpolate(pixels[None], size, mode="bilinear", antialias=True)
    grid = resized[0].unflatten(1, (row_count, -1)).unflatten(3, (column_count, -1))
    patches: Tensor = grid.permute(1, 3, 2, 4, 0).flatten(2)
    return patches
