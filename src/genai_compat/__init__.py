"""Compare OpenVINO GenAI with Hugging Face across pinned library versions."""
