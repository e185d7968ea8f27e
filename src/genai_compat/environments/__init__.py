"""Building isolated environments with uv, and keeping them in the cache."""
