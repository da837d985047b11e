"""Draws random figures and records the geometry of everything in them."""
