"""The types that the stages exchange."""
