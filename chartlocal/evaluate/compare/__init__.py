"""Compare several models or precisions on the same charts."""
