"""Random colours and palettes, as RGB tuples in [0, 1]."""

import colorsys
import random

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb

BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
PALETTES = [
    [to_rgb(f"#{code}") for code in codes.split()]
    for codes in (
        "4f81bd c0504d 9bbb59 8064a2 4bacc6 f79646 2c4d75 772c2a",
        "4472c4 ed7d31 a5a5a5 ffc000 5b9bd5 70ad47 264478 9e480e",
        "000000 ff0000 0000ff 008080 ff00ff 808000 000080 00ff00",
        "000000 ff0000 00ff00 0000ff 00ffff ff00ff ffff00 808000",
        "515151 f14040 1a6fdf 37ad6b b177de cc9900 00cbcc 7d4e4e",
        "000080 ff00ff ffff00 00ffff 800080 800000 008080 0000ff",
        "9999ff 993366 ffffcc ccffff 660066 ff8080 0066cc ccccff",
        "f8766d 00ba38 619cff c77cff b79f00 00bfc4 f564e3 7cae00",
        "0072bd d95319 edb120 7e2f8e 77ac30 4dbeee a2142f 0000ff",
        "2f78d8 10283c b8b8b8 a50f12 86bb28 eab520 5d2b76 c271da",
        "636efa ef553b 00cc96 ab63fa ffa15a 19d3f3 ff6692 b6e880",
    )
] + [
    [tuple(color[:3]) for color in colormaps[name].colors]
    for name in ("tab10", "tab10", "tab20", "Set1", "Set2", "Dark2", "Paired", "Pastel1", "Set3")
]
COLORMAP_NAMES = (
    *("viridis", "Blues_r", "jet", "copper", "plasma", "RdBu", "coolwarm", "YlOrRd_r", "Greens_r"),
    *("magma", "gray", "RdYlGn", "YlGnBu_r"),
)


def make_gray(low: float, high: float) -> tuple:
    return (random.uniform(low, high),) * 3


def make_color() -> tuple:
    return colorsys.hsv_to_rgb(random.random(), random.uniform(0.25, 1), random.uniform(0.3, 1))


def make_tint() -> tuple:
    return mix_colors(WHITE, make_color(), random.uniform(0.05, 0.2))


def mix_colors(first: tuple, second: tuple, fraction: float) -> tuple:
    return tuple(a + (b - a) * fraction for a, b in zip(first[:3], second[:3], strict=True))


def get_luminance(color: tuple) -> float:
    return 0.3 * color[0] + 0.59 * color[1] + 0.11 * color[2]


def get_contrasting_color(color: tuple) -> tuple:
    return WHITE if get_luminance(color) < 0.5 else BLACK


def make_series_colors(scheme: str, count: int, foreground: tuple, filled: bool) -> list[tuple]:
    """Return `count` colours. They repeat in the "mono" and "paired" schemes."""
    palette = random.choice(PALETTES)
    if random.random() < 0.35:
        palette = random.sample(palette, len(palette))
    palette = palette + [make_color() for _ in range(count)]
    if foreground == WHITE:
        palette = [mix_colors(color, WHITE, 0.4 * (max(color) < 0.3)) for color in palette]
    match scheme:
        case "palette":
            return palette[:count]
        case "paired":
            return [palette[index // 2] for index in range(count)]
        case "mono":
            return [random.choice([foreground] * 4 + [make_color(), make_gray(0.3, 0.6)])] * count
        case "gray":
            levels = np.linspace(random.choice([0, 0, 0.25]), 1 if filled else 0.72, max(count, 3))
            levels = levels if foreground == BLACK else 1 - 0.8 * levels
            return [(float(level),) * 3 for level in np.random.permutation(levels)[:count]]
        case "shades":
            return [mix_colors(palette[0], WHITE, step) for step in np.linspace(0, 0.7, count)]
        case "ramp":
            colormap = colormaps[random.choice(COLORMAP_NAMES[:5])]
            return [tuple(color[:3]) for color in colormap(np.linspace(0.05, 0.78, count))]
        case _:
            return [make_color() for _ in range(count)]
