"""Inference engines: they turn chart images into sampled replies."""
