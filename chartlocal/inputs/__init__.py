"""Input discovery, and a backend for each source format."""
