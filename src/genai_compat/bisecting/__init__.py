"""Runs a probe in the environments that a search asks about, and words the answer."""
