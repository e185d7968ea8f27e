"""The stored result format, and what follows from it."""
