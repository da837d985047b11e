"""The run directory: its schema, and reading and writing it."""
