"""Running pytest in the cells that were asked for, and reading back the results."""
