"""A chart as HTML for a notebook: its image with the points drawn on it, beside its table."""

import base64
import contextlib
import io
from html import escape
from pathlib import Path

from PIL import Image, ImageDraw

from chartlocal.datamodel.chart import ChartData

MAX_SIDE_PX = 640
MARKER_RADIUS_PX = 4
MAX_ROW_COUNT = 30
OVERLAY_COLOR = "#d6007f"
INTERVAL_NAMES = ("low", "high", "q1", "q3")


def format_html(
    heading: str, data: ChartData, preview: bytes | Path | None, image_size: tuple[int, ...] | None
) -> str:
    """`image_size` is the size that the pixel coordinates in `data` refer to."""
    parts = [data.table.to_frame().to_html(max_rows=MAX_ROW_COUNT, na_rep="")] if data.rows else []
    if preview and image_size:
        source = io.BytesIO(preview) if isinstance(preview, bytes) else preview
        with contextlib.suppress(FileNotFoundError), Image.open(source) as image:
            overlay, buffer = _draw_overlay(image, data, image_size[0]), io.BytesIO()
            overlay.save(buffer, "PNG")
            encoded = base64.b64encode(buffer.getvalue()).decode()
            parts.insert(0, f'<img alt="the chart" src="data:image/png;base64,{encoded}">')
    columns = "".join(f"<div>{part}</div>" for part in parts)
    style = "display:flex;flex-wrap:wrap;gap:1em;align-items:start"
    return f'<p>{escape(heading)}</p><div style="{style}">{columns}</div>'


def _draw_overlay(image: Image.Image, data: ChartData, full_width: int) -> Image.Image:
    overlay = image.convert("RGB")
    overlay.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
    scale, canvas = overlay.width / full_width, ImageDraw.Draw(overlay)
    for series, point in data.iterate_points():
        if point.pixel_x is None or point.pixel_y is None:
            continue
        x, y = scale * point.pixel_x, scale * point.pixel_y
        canvas.circle((x, y), MARKER_RADIUS_PX, outline=OVERLAY_COLOR, width=2)
        axis = data.get_axis(series.value_axis_id)
        for name in INTERVAL_NAMES:
            if axis and not series.is_stacked and (value := getattr(point, name)) is not None:
                pixel = scale * axis.to_pixel(value)
                canvas.line(
                    (x, y, *((pixel, y) if axis.along == "x" else (x, pixel))), OVERLAY_COLOR
                )
    return overlay
