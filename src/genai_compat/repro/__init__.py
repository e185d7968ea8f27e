"""Standalone scripts that replay the calls of a failing test."""
