"""The code that calls the libraries, run in child processes by `serve.py`.

A child may be another environment's interpreter, so these modules import nothing of genai-compat
but each other, and take and return plain data. Their source is part of the key of what they make.
"""
