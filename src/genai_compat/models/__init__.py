"""Recipes: the tiny and the real models that the suite runs. They are data only."""
