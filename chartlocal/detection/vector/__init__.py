"""Finds chart elements in the paths and glyphs of a vector figure."""
