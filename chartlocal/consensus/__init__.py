"""Combine the replies for one chart into one table, with an uncertainty for each cell."""
