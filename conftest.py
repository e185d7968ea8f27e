pytest_plugins = ["genai_compat.plugin"]
