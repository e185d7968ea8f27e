"""The input space of the pipelines that generate text: its fields, its cases and their oracles."""
