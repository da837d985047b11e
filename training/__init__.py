"""Trains the element detector on synthetic figures. docs/detector.md has the recipe."""
