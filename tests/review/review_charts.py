"""A run whose records are built from exact data, so that no test depends on the detector."""

from dataclasses import replace
from datetime import date

from PIL import Image, ImageDraw

from chartlocal.datamodel.axis import Axis, AxisTick
from chartlocal.datamodel.chart import ChartData, Series
from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.extraction import Extraction
from chartlocal.datamodel.point import Point
from chartlocal.datamodel.sample import Sample
from chartlocal.datamodel.table import Table
from chartlocal.files import hash_file
from chartlocal.report.writer import ReportWriter
from chartlocal.runs.chart_records import to_record
from chartlocal.runs.manifest import ManifestWriter
from chartlocal.runs.store import ChartStore
from chartlocal.runs.summary import update_summary_row

IMAGE_SIZE = (600, 400)
HTML_NAME = "<img src=x onerror=alert(1)> #100%"
FRUIT = {"Apple": 12, "Pear": 47, "Plum": 30, "Lime": 21}


def make_axis(axis_id, along, start, end, scale="linear"):
    pixels = (350, 50) if along == "y" else (100, 500)
    return Axis(axis_id, along, scale, tuple(map(AxisTick, (start, end), pixels, strict=True)))


Y_AXIS = make_axis("y", "y", 0, 100)
RIGHT_AXIS = make_axis("y2", "y", 0, 10)
X_AXIS = make_axis("x", "x", 0, 20)
DATE_AXIS = make_axis("x", "x", date(2020, 1, 1).toordinal(), date(2021, 1, 1).toordinal(), "date")
CATEGORY_TICKS = tuple(AxisTick(index, 150 + 100 * index, name) for index, name in enumerate(FRUIT))
CATEGORY_AXIS = Axis("x", "x", "category", CATEGORY_TICKS)


def to_pixel(x, value):
    return X_AXIS.to_pixel(x), Y_AXIS.to_pixel(value)


def make_point(value, pixel, **fields):
    fields = {"origin": "measured", "confidence": 0.95, "measured": value} | fields
    return Point(value, pixel_x=pixel[0], pixel_y=pixel[1], **fields)


def make_category_series(name, values, series_type="bar", bases=None, axis=Y_AXIS, **fields):
    points = tuple(
        make_point(value, (tick.pixel, axis.to_pixel(base + value)), row_index=index, **fields)
        for index, (tick, value, base) in enumerate(
            zip(CATEGORY_TICKS, values, bases or [0] * 4, strict=True)
        )
    )
    return Series(name, series_type, points, "", "x", axis.id, is_stacked=bases is not None)


def make_xy_series(name, pairs, series_type="scatter"):
    points = tuple(make_point(value, to_pixel(x, value), x=x) for x, value in pairs)
    return Series(name, series_type, points, "", "x", "y")


def make_category_chart(*series, axes=(Y_AXIS,)):
    return ChartData.from_series(series, [*FRUIT], axes=(CATEGORY_AXIS, *axes), fit=1)


def make_xy_chart(*series, x_axis=X_AXIS):
    return ChartData.from_series(series, axes=(x_axis, Y_AXIS), fit=1)


def make_date_chart():
    points = tuple(
        make_point(
            value, (DATE_AXIS.to_pixel(day.toordinal()), Y_AXIS.to_pixel(value)), x=day.isoformat()
        )
        for day, value in ((date(2020, 2, 1), 20), (date(2020, 10, 1), 60))
    )
    return make_xy_chart(Series("Cases", "line", points, "", "x", "y"), x_axis=DATE_AXIS)


def make_model_result():
    table = Table(("A", "B", "C"), ("Sales",), ((1.2,), (3.4,), (850,)), corner="Region")
    data = ChartData.from_table(table)
    points = tuple(
        replace(point, readings=(point.value,) * 3, confidence=0.5)
        for point in data.series[0].points
    )
    return Extraction(
        replace(data, series=(replace(data.series[0], points=points),)),
        status="review",
        samples=(Sample("Region | Sales\nA | 1.200\nB | 3.400\nC | 850"),) * 3,
        settings={"measure": False},
    )


def make_results():
    weight = make_category_series("Weight", FRUIT.values())
    lower, upper = [20, 30, 25, 10], [40, 35, 15, 20]
    wedges = (make_point(60, (350, 200), row_index=0), make_point(40, (250, 200), row_index=1))
    boxes = make_category_series("Score", [50] * 4, "box", low=20, q1=40, q3=60, high=90)
    charts = {
        "bars": make_category_chart(weight),
        "stack": make_category_chart(
            make_category_series("Lower", lower, bases=[0] * 4),
            make_category_series("Upper", upper, bases=lower),
        ),
        "two-axes": make_category_chart(
            weight,
            make_category_series("Price", [2, 4, 6, 8], "line", axis=RIGHT_AXIS),
            axes=(Y_AXIS, RIGHT_AXIS),
        ),
        "boxes": make_category_chart(boxes),
        "scatter": make_xy_chart(
            make_xy_series("Control", [(2, 10), (8, 30), (14, 50)]),
            make_xy_series("Trend", [(2, 5), (14, 45)], "fit"),
        ),
        "steps": make_xy_chart(make_xy_series("Survival", [(0, 100), (5, 70), (12, 40)], "step")),
        "dates": make_date_chart(),
        "pie": ChartData.from_series([Series("Share", "pie", wedges)], ["Yes", "No"], fit=1),
    }
    results = {name: Extraction(data) for name, data in charts.items()}
    results["bars"] = replace(results["bars"], caption="Figure 3. Orchard harvest")
    no_chart = Extraction(status="no_chart", message="no axis was found")
    return results | {"model": make_model_result(), "blank": no_chart, HTML_NAME: no_chart}


def draw_image(data, path):
    image = Image.new("RGB", IMAGE_SIZE, "white")
    drawing = ImageDraw.Draw(image)
    drawing.rectangle((100, 50, 500, 350), outline="black")
    drawing.text((5, 5), path.stem, "black")
    for _, point in data.iterate_points():
        if point.pixel_x is not None:
            drawing.circle((point.pixel_x, point.pixel_y), 3, "teal")
    image.save(path)


def write_run(directory):
    """Write the images to `directory / "in"`, and their run to `directory / "out"`."""
    for name in ("in", "out"):
        (directory / name).mkdir()
    store = ChartStore(directory / "out")
    ManifestWriter(store.directory, {}).flush()
    for name, result in make_results().items():
        path = directory / "in" / f"{name}.png"
        draw_image(result.data, path)
        provenance = {"name": name, "image_sha256": hash_file(path), "image_size": IMAGE_SIZE}
        record = store.source_paths.set_path(to_record(replace(result, **provenance)), path)
        update_summary_row(store, store.write(record))
    ReportWriter(store).refresh()


def make_elements(**fields):
    return ChartElements(IMAGE_SIZE, **fields)
