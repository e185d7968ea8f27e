"""Showing long steps while pytest holds the terminal."""

import os


class Progress:
    def __init__(self) -> None:
        # A copy of the real standard error, which stays visible while a test's is captured.
        self._terminal = os.dup(2)

    def announce(self, text: str) -> None:
        os.write(self._terminal, f"({text})".encode())
