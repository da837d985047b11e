"""The chart types and features, and the libraries that support them."""

LIBRARIES = ("matplotlib", "seaborn", "plotly", "bokeh")
BROWSER_LIBRARIES = ("plotly", "bokeh")
PAPER_TYPES = ("line", "area", "grouped_bar", "stacked_bar")
TYPES = (*PAPER_TYPES, "horizontal_bar", "pie", "scatter")
BAR_TYPES = ("grouped_bar", "stacked_bar", "horizontal_bar")

FEATURES = {
    "log_axis": ("line", "scatter", "grouped_bar"),
    "twin_axes": ("line",),
    "dates": ("line", "area"),
    "negative": ("line", "scatter", *BAR_TYPES),
    "error_bars": ("line", "grouped_bar", "horizontal_bar"),
    "printed_values": ("line", "pie", *BAR_TYPES),
    "direct_labels": ("line", "pie"),
    "hatching": BAR_TYPES,
    "dark": TYPES,
    "greyscale": TYPES,
    "low_resolution": TYPES,
    "jpeg": TYPES,
}
"""The chart types that support each feature."""
INCOMPATIBLE_FEATURES = (
    {"log_axis", "negative"},
    {"twin_axes", "direct_labels"},
    {"dark", "greyscale"},
)
BROWSER_FEATURES = {"dates", "negative", "dark", "greyscale", "low_resolution", "jpeg"}


def can_draw(library: str, chart_type: str, features: set[str]) -> bool:
    return library not in BROWSER_LIBRARIES or (
        chart_type in PAPER_TYPES and features <= BROWSER_FEATURES
    )
