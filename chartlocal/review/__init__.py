"""Serving the review page, with saving."""
