"""What is asked about a model, as the options of the tests in `tests/check`."""

import json
from dataclasses import dataclass
from pathlib import Path

from genai_compat.files import write_atomically
from genai_compat.models.described import Described
from genai_compat.paths import PROJECT

TESTS = PROJECT / "tests" / "check"


@dataclass(frozen=True, kw_only=True)
class Question:
    model: Described
    reference: Described | None = None
    """The checkpoint that an exported `model` was made from."""
    weight_format: str = "fp32"
    prompts: tuple[str, ...] = ()
    trust_remote_code: bool = False

    def pytest_arguments(self, scratch: Path) -> tuple[str, ...]:
        arguments = [f"--model={self.model.name}", f"--weight-format={self.weight_format}"]
        if self.reference:
            arguments.append(f"--reference={self.reference.name}")
        if self.prompts:
            write_atomically(scratch / "prompts.json", json.dumps(self.prompts))
            arguments.append(f"--prompts={scratch / 'prompts.json'}")
        return (*arguments, *["--trust-remote-code"] * self.trust_remote_code)
