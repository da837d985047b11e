"""The learned detector: its network, and the decoding of its maps into elements."""
