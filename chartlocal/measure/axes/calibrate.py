"""Calibrates the axes of every plot area in a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chartlocal.datamodel.elements import ChartElements
from chartlocal.datamodel.geometry import Box, cluster_by_gap
from chartlocal.datamodel.layout import Direction, Text
from chartlocal.datamodel.marks import Position
from chartlocal.measure.axes.broken_plots import join_broken_plots
from chartlocal.measure.axes.captions import assign_axis_titles, find_source, find_title
from chartlocal.measure.axes.data_labels import parse_data_labels
from chartlocal.measure.axes.figure_axes import FigureAxes, LabeledAxis, PlotAxes
from chartlocal.measure.axes.labeled_axis import apply_multiplier, calibrate_row
from chartlocal.measure.axes.manual import ManualAxis, apply_manual_axes
from chartlocal.measure.axes.multipliers import assign_multipliers
from chartlocal.measure.axes.numbers import split_label
from chartlocal.measure.axes.tick_labels import (
    LabelRow,
    find_label_rows,
    get_cross_span,
    get_span,
    get_span_gap,
)

MAX_AXES_PER_DIRECTION = 3
MIN_SECONDARY_LABEL_COUNT = 3
MAX_BREAK_OFFSET_EM = 2
SHARED_AXIS_TOLERANCE = 0.03
"""As a fraction of the axis length."""


def calibrate_figure(
    elements: ChartElements,
    locale: str | None = None,
    manual_axes: Mapping[str, ManualAxis] | None = None,
) -> FigureAxes:
    """Interpret the text and the ticks in `elements`.

    `locale`, such as `de` or `en_US`, settles ambiguous numbers and dates. `manual_axes`, keyed by
    `x` and `y`, replace the detected axes of the nearest plot area, which is then the only plot.
    """
    plots, color_bars = _calibrate_plot_areas(elements, locale)
    if manual_axes:
        plots = (apply_manual_axes(plots, manual_axes, elements.image_size, locale),)
    value_axes = [
        labeled.axis
        for plot in plots
        for labeled in (*plot.x_axes, *plot.y_axes)
        if labeled.is_continuous and not labeled.date_step
    ]
    color_bar_axes = (labeled for bar in color_bars for labeled in (*bar.y_axes, *bar.x_axes))
    texts = elements.texts
    return FigureAxes(
        plots,
        elements.legend_keys,
        _get_series_labels(elements),
        parse_data_labels(texts, value_axes, locale),
        next((labeled for labeled in color_bar_axes if labeled.is_continuous), None),
        find_title(texts),
        find_source(texts),
        tuple(t.text for t in texts if t.role != "y_tick_label" or not split_label(t.text)),
    )


def _get_series_labels(elements: ChartElements) -> tuple[Text, ...]:
    keyed = {key.label.box for key in elements.legend_keys if key.label}
    return tuple(t for t in elements.texts if t.role == "series_label" and t.box not in keyed)


def _calibrate_plot_areas(
    elements: ChartElements, locale: str | None
) -> tuple[tuple[PlotAxes, ...], tuple[PlotAxes, ...]]:
    """Return the axes of the main plot areas, and those of the color bars."""
    boxes_of = {
        kind: [area.box for area in elements.plot_areas if area.kind == kind]
        for kind in ("cartesian", "color_bar", "inset")
    }
    main_boxes, breaks = join_broken_plots(elements, boxes_of["cartesian"])
    # Insets take part so that their tick labels are not given to the plot area around them.
    boxes = [*main_boxes, *boxes_of["color_bar"], *boxes_of["inset"]]
    x_rows, y_rows = find_label_rows(elements, boxes, "x"), find_label_rows(elements, boxes, "y")
    located_rows = [
        (row, box) for box, x, y in zip(boxes, x_rows, y_rows, strict=True) for row in (*x, *y)
    ]
    multipliers = assign_multipliers(elements.texts, located_rows)

    def build_axes(
        rows: Sequence[LabelRow], box: Box, along: Direction
    ) -> tuple[tuple[LabeledAxis, ...], str | None]:
        titles = assign_axis_titles(elements.texts, rows, box, along)
        axes = []
        for row in rows:
            break_pixels = _find_row_breaks(row, box, breaks)
            labeled = calibrate_row(row, elements.texts, titles.get(row), break_pixels, locale)
            axes.append(
                apply_multiplier(labeled, text) if (text := multipliers.get(row)) else labeled
            )
        return _select_axes(axes), titles.get(rows[0] if rows else None)

    plots = []
    for index, box in enumerate([*main_boxes, *boxes_of["color_bar"]]):
        x_axes, x_title = build_axes(x_rows[index], box, "x")
        y_axes, y_title = build_axes(y_rows[index], box, "y")
        plots.append(PlotAxes(box, x_axes, y_axes, x_title, y_title))
    main_plots = plots[: len(main_boxes)]
    shared = tuple(_inherit_shared_axes(plot, main_plots) for plot in main_plots)
    return shared, tuple(plots[len(main_boxes) :])


def _find_row_breaks(row: LabelRow, box: Box, breaks: Sequence[Position]) -> list[float]:
    """Return the pixels of the `breaks` that lie on the axis of `row`, between its labels."""
    em, pixels = row.font_size_px, []
    for point in breaks:
        pixel, offset = point if row.along == "x" else point[::-1]
        is_on_axis = min(abs(offset - edge) for edge in get_cross_span(box, row.along)) < (
            MAX_BREAK_OFFSET_EM * em
        )
        if is_on_axis and row.labels[0].pixel < pixel < row.labels[-1].pixel:
            pixels.append(pixel)
    return [sum(cluster) / len(cluster) for cluster in cluster_by_gap(pixels, float, 1.5 * em)]


def _select_axes(axes: Sequence[LabeledAxis]) -> tuple[LabeledAxis, ...]:
    """Keep the primary axis and those that add a scale, and give each a unique id."""
    selected = list(axes[:1])
    for labeled in axes[1:]:
        is_labeled_enough = len(labeled.categories) >= MIN_SECONDARY_LABEL_COUNT or (
            len(labeled.categories) >= len(axes[0].categories)
        )
        is_new = not any(_are_equivalent(labeled, other) for other in selected)
        if labeled.is_continuous and is_labeled_enough and is_new:
            selected.append(labeled)
    return tuple(
        replace(labeled, axis=replace(labeled.axis, id=f"{labeled.axis.along}{index + 1}"))
        if index
        else labeled
        for index, labeled in enumerate(selected[:MAX_AXES_PER_DIRECTION])
    )


def _are_equivalent(first: LabeledAxis, second: LabeledAxis) -> bool:
    """Return whether two axes repeat one scale, as on both sides of a frame."""
    if not second.is_continuous or (first.axis.title or second.axis.title) != second.axis.title:
        return False
    return all(abs(second.axis.to_pixel(tick.value) - tick.pixel) < 2 for tick in first.axis.ticks)


def _inherit_shared_axes(plot: PlotAxes, plots: Sequence[PlotAxes]) -> PlotAxes:
    """Give a plot without tick labels the axes of the nearest plot that is aligned with it."""

    def find_donor(along: Direction) -> PlotAxes:
        start, end = get_span(plot.box, along)
        donors = [
            other
            for other in plots
            if getattr(other, f"{along}_axes")
            and all(
                abs(edge - other_edge) < SHARED_AXIS_TOLERANCE * (end - start)
                for edge, other_edge in zip((start, end), get_span(other.box, along), strict=True)
            )
        ]
        span = get_cross_span(plot.box, along)
        return min(
            donors, key=lambda d: get_span_gap(span, get_cross_span(d.box, along)), default=plot
        )

    x_donor, y_donor = find_donor("x"), find_donor("y")
    return PlotAxes(
        plot.box,
        x_donor.x_axes,
        y_donor.y_axes,
        plot.x_title or x_donor.x_title,
        plot.y_title or y_donor.y_title,
    )
