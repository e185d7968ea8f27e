"""Cells, runtimes, their locks, and the releases that they are chosen from."""
