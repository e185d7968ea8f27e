"""Checking the user's own model, and saying what to do about it."""
