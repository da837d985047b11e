"""Series extractors: each interprets one kind of mark, in pixel coordinates."""
