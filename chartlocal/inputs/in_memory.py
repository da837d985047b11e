"""Inputs that are not files: images, arrays, bytes and file objects."""

import hashlib
import io
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from chartlocal.datamodel.geometry import Array
from chartlocal.errors import UsageError
from chartlocal.inputs.discovery import Discovery, discover_inputs

type Source = str | os.PathLike[str] | Image.Image | Array | bytes | IO[bytes]

CONTENT_TYPES = (Image.Image, np.ndarray, bytes, bytearray, memoryview)
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def discover_sources(
    sources: Source | Iterable[Source], pages: str | None, temporary_directory: Path
) -> Discovery:
    """Like `discover_inputs`, after writing the in-memory `sources` to `temporary_directory`."""
    is_single = isinstance(sources, (str, os.PathLike, *CONTENT_TYPES)) or hasattr(sources, "read")
    items = sources if isinstance(sources, Iterable) and not is_single else [sources]
    paths = [
        Path(item) if isinstance(item, str | os.PathLike) else _save(item, temporary_directory)
        for item in items
    ]
    discovery = discover_inputs(paths, pages)
    inputs = [
        replace(source, is_temporary=source.path.parent == temporary_directory)
        for source in discovery.inputs
    ]
    return replace(discovery, inputs=inputs)


def _save(source: object, directory: Path) -> Path:
    """The name has the content's hash, so that a run resumes with the same content."""
    content = _encode(source)
    if content.startswith(TIFF_SIGNATURES):
        suffix = ".tif"
    else:  # the raster backend identifies the other formats by their content
        suffix = ".pdf" if content.lstrip().startswith(b"%PDF") else ".png"
    name = stem = f"input-{hashlib.sha256(content).hexdigest()[:12]}"
    copy_count = 1
    while (path := directory / f"{name}{suffix}").exists():
        copy_count += 1
        name = f"{stem}-{copy_count}"
    path.write_bytes(content)
    return path


def _encode(source: object) -> bytes:
    if isinstance(source, np.ndarray):
        source = _convert_array(source)
    if isinstance(source, Image.Image):
        image, buffer = ImageOps.exif_transpose(source), io.BytesIO()
        if not image.mode.startswith(("I", "F")):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.save(buffer, "TIFF")
        return buffer.getvalue()
    content = source.read() if hasattr(source, "read") else source
    if not isinstance(content, bytes | bytearray | memoryview):
        raise UsageError(
            "a source must be a path, a PIL image, a NumPy array, bytes or a binary file object; "
            f"got {type(source).__name__}"
        )
    return bytes(content)


def _convert_array(array: Array) -> Image.Image:
    """Floats range from 0 to 1, as in Matplotlib, unless they exceed 1."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise UsageError(
            f"an image array must have the shape (height, width[, 3 or 4]), got {array.shape}"
        )
    if array.dtype != np.uint8:
        array = np.nan_to_num(array.astype(np.float32))
        white = 1 if array.max() <= 1 else max(255, array.max())
        array = (array * (255 / white)).round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(array)
