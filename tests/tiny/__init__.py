"""Tiny checkpoints of every family, in the published file layout."""
