"""Ablate the ensembling settings on stored samples."""
