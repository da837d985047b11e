"""Small charts with known values."""

from pathlib import Path

from matplotlib.figure import Figure

FRUIT = {"Apple": 12, "Pear": 47, "Plum": 30, "Lime": 21}


def draw_bars(axes, values=FRUIT, name="Weight"):
    axes.bar([*values], [*values.values()])
    axes.set(ylabel=name, xlabel="Fruit")


def save_chart(path, draw=draw_bars, size=(4, 3), **options):
    figure = Figure(figsize=size, layout="constrained")
    draw(figure.add_subplot(), **options)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    return Path(path)


def save_charts(count, directory="in"):
    """The value of "Apple" is 10 plus the chart's index."""
    for index in range(count):
        values = FRUIT | {"Apple": 10 + index}
        save_chart(f"{directory}/{index:02}.png", size=(3, 2.2), values=values)
    return Path(directory)
