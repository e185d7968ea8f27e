"""Per-token latency across backends and versions."""
