"""The model families, and the store of their weights."""
