"""The raster backend: an image file in its EXIF orientation, as 8-bit RGB on white."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from chartlocal.errors import ChartError

FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".gif", ".bmp", ".tif", ".tiff"}
MAX_ASPECT_RATIO = 100
MAX_IMAGE_PIXELS = 150_000_000
"""More than an A4 page at 1200 dpi."""

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


def count_pages(path: Path) -> int:
    """Only a TIFF has several pages. A damaged file counts as one, so that reading it fails."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return 1
    try:
        with Image.open(path, formats=["TIFF"]) as image:
            return int(getattr(image, "n_frames", 1))
    except Exception:
        return 1


def read_image(path: Path, page: int | None = None) -> Image.Image:
    try:
        with Image.open(path, formats=FORMATS) as image:
            image.seek((page or 1) - 1)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise ChartError(f"it has more than {MAX_IMAGE_PIXELS:,} pixels; scale it down") from error
    except UnidentifiedImageError as error:
        empty = path.stat().st_size == 0
        cause = "the file is empty" if empty else f"not an image in any of {', '.join(FORMATS)}"
        raise ChartError(cause) from error
    except Exception as error:  # Pillow's decoders raise errors of many types on damaged files.
        cause = getattr(error, "strerror", None) or str(error)  # `strerror` omits the path
        raise ChartError(f"can't read the image: {cause}") from error
    if max(upright.size) > MAX_ASPECT_RATIO * min(upright.size):
        raise ChartError(f"{upright.width} by {upright.height} pixels is too thin for a chart")
    return _composite_on_white(_convert_to_8_bits(upright))


def _convert_to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    stored = np.asarray(image)
    grey = np.nan_to_num(stored.astype(np.float32)).clip(0)
    # Instruments also keep 10 or 12 bits in 16, and floats have no fixed white.
    white = 65535 if 4095 < grey.max() <= 65535 else grey.max() or 1
    grey[stored == image.info.get("transparency")] = white
    return Image.fromarray((grey * (255 / white)).round().astype(np.uint8))


def _composite_on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
