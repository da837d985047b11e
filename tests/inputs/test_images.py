"""A file as people save it gives the pixels of the plain one."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from chartlocal.inputs.discovery import discover_inputs
from chartlocal.inputs.images import read_image

from tiny.charts import draw_chart, format_expected_csv

PLAIN = draw_chart("red")
GREY = PLAIN.convert("L")


def make_transparent(mode):
    pixels = np.array(PLAIN.convert("RGBA"))
    pixels[(pixels == 255).all(-1)] = 0
    return Image.fromarray(pixels).convert(mode)


def make_exif_rotated():
    image = PLAIN.transpose(Image.Transpose.ROTATE_90)
    exif = image.getexif()
    exif[0x0112] = 6
    image.info["exif"] = exif.tobytes()
    return image


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("a.png", make_transparent("RGBA"), PLAIN),
        ("a.png", make_transparent("P"), PLAIN),
        ("a.gif", make_transparent("RGBA"), PLAIN),
        ("a.png", make_transparent("LA"), GREY),
        ("a.tif", PLAIN.convert("CMYK"), PLAIN),
        ("a.png", Image.fromarray(np.array(GREY).astype(np.uint16) * 257), GREY),
        ("a.tif", Image.fromarray(np.array(GREY).astype(np.uint16) * 16), GREY),
        ("a.png", make_exif_rotated(), PLAIN),
    ],
)
def test_encoding_gives_the_pixels_of_the_plain_image(name, image, expected):
    image.save(name, **{key: value for key, value in image.info.items() if key == "exif"})
    assert np.array_equal(read_image(Path(name)), expected.convert("RGB"))


@pytest.mark.parametrize("name", ["a.avif", "a.jfif"])
def test_lossy_formats_are_discovered_and_read(name):
    PLAIN.save(name, quality=95)
    (source,) = discover_inputs([Path()]).inputs
    assert np.abs(np.subtract(read_image(source.path), PLAIN, dtype=float)).mean() < 5


def test_each_page_of_a_tiff_is_a_chart(extract):
    PLAIN.save("scan.tiff", save_all=True, append_images=[draw_chart("blue")])
    extract("scan.tiff", "--k", 1)
    assert Path("out/tables/scan-p1.csv").read_text() == format_expected_csv("red")
    assert Path("out/tables/scan-p2.csv").read_text() == format_expected_csv("blue")
