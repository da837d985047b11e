"""Job planning, execution and resuming."""
