"""Text recognition in oriented regions of an image."""
