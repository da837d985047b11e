"""The background, legend, plot area and axes of a chart, from its pixels and words."""
