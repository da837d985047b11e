"""Evaluation metrics. Published ones keep their quirks, so that scores are comparable."""
