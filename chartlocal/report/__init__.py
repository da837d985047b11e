"""The review page, as it is written into a run folder."""
