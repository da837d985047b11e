"""From the ticks and text in `ChartElements` to calibrated axes, categories and captions."""
