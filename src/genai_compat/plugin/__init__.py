"""The pytest plugin: markers, fixtures, known issues and the result file."""

pytest_plugins = [
    "genai_compat.plugin.options",
    "genai_compat.plugin.context",
    "genai_compat.plugin.guards",
    "genai_compat.plugin.markers",
    "genai_compat.plugin.selection",
    "genai_compat.plugin.scope",
    "genai_compat.plugin.fixtures",
    "genai_compat.plugin.cases",
    "genai_compat.plugin.sharing",
    "genai_compat.plugin.loading_ahead",
    "genai_compat.plugin.outcomes",
    "genai_compat.plugin.log",
    "genai_compat.plugin.recorder",
]
