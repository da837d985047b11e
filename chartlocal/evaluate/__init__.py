"""Score results against ground truth."""
