"""The SVG backend, which converts to PDF so that paths and text keep their geometry."""

import tempfile
from pathlib import Path

import typst

from chartlocal.errors import ChartError

DOCUMENT = """
#set page(width: auto, height: auto, margin: 0pt)
#image("figure.svg")
"""


def is_svg(path: Path) -> bool:
    return path.suffix.lower() == ".svg"


def convert_svg_to_pdf(data: bytes) -> bytes:
    """Return a PDF of one page. Raise ChartError if `data` is invalid or links to an image."""
    # Typst reads no file outside its root directory, and fetches no URL.
    with tempfile.TemporaryDirectory() as root:
        Path(root, "figure.svg").write_bytes(data)
        source = Path(root, "main.typ")
        source.write_text(DOCUMENT, encoding="utf-8")
        try:
            return typst.compile(source, root=Path(root), pdf_tags=False)
        except typst.TypstError as error:
            if "linked image" in error.message:
                message = "the SVG links to an external image; embed the image in the file"
                raise ChartError(message) from error
            raise ChartError(f"not a valid SVG: {error.message}") from error
