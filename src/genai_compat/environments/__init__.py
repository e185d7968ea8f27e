"""Building isolated environments with uv, and running the suite in them."""
