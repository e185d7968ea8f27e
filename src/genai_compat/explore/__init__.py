"""`genai-compat explore`: an open-ended search of the input space."""
