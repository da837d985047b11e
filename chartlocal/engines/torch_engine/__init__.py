"""The torch engine: continuous batching across charts, and a token tree within each chart."""
