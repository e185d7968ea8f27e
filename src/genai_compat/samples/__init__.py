"""Inputs for the models: pictures, speech and questions."""
