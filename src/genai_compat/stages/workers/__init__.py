"""Library calls that several pipelines share, and the adapter of each library.

These functions run in child processes: see `stages/excerpts.py`.
"""
