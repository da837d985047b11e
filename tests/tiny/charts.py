"""The two charts that the tiny checkpoints are trained on."""

from PIL import Image, ImageDraw

VALUES = {"red": {"Ash": 12, "Elm": 47, "Oak": 30}, "blue": {"Fig": 8, "Yew": 2.5}}
MAX_PATCHES = 64


def draw_chart(name):
    # The sizes differ, so that state leaking from one chart to the next is detected.
    image = Image.new("RGB", (160 if name == "red" else 260, 120), "white")
    values = list(VALUES[name].values())
    step = image.width // len(values)
    for index, value in enumerate(values):
        top = 115 * (1 - value / max(values))
        ImageDraw.Draw(image).rectangle((index * step + 4, top, (index + 1) * step - 4, 119), name)
    return image


def format_table(name, separator=" | ", header="Tree | Age"):
    rows = [f"{label}{separator}{value}" for label, value in VALUES[name].items()]
    return "\n".join([header, *rows])


def format_expected_csv(name):
    return format_table(name, ",", "Tree,Age") + "\n"
