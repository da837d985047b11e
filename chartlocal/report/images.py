"""The report's copies of a chart's image, which let a run directory be moved without its inputs."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from chartlocal.datamodel.figure import get_reduction_factor
from chartlocal.inputs.images import read_image

THUMBNAIL_SIDE_PX = 160
NOTEBOOK_SIDE_PX = 900


def encode_previews(image: Image.Image) -> dict[str, bytes]:
    """Return the image at the size at which it is measured, and a thumbnail, by file suffix."""
    reduced = image.reduce(get_reduction_factor(image.size))
    thumbnail = reduced.reduce(-(-max(reduced.size) // THUMBNAIL_SIDE_PX))
    return {".png": _encode_image(reduced, ".png"), ".jpg": _encode_image(thumbnail, ".jpg")}


def encode_notebook_preview(image: Image.Image) -> bytes:
    return _encode_image(image.reduce(-(-max(image.size) // NOTEBOOK_SIDE_PX)), ".jpg")


def decode_preview(path: Path, image_size: tuple[int, ...]) -> Image.Image:
    """Return the preview at `image_size`, so that the chart's pixel coordinates apply."""
    reduced, factor = read_image(path), get_reduction_factor(image_size)
    size = factor * reduced.width, factor * reduced.height
    return reduced.resize(size, Image.Resampling.NEAREST).crop((0, 0, image_size[0], image_size[1]))


def _encode_image(image: Image.Image, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR))[1].tobytes()
