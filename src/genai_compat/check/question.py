"""What is asked about a model, as the options of the tests in `tests/check`."""

import json
from dataclasses import dataclass
from pathlib import Path

from genai_compat.environments.leases import key_of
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

    def pytest_arguments(self, folder: Path) -> tuple[str, ...]:
        """Keeps a copy of the prompts under `folder`, so that the tests can be run again."""
        arguments = [f"--model={self.model.name}", f"--weight-format={self.weight_format}"]
        if self.reference:
            arguments.append(f"--reference={self.reference.name}")
        if self.prompts:
            path = folder.absolute() / "inputs" / f"{key_of(self.prompts)}.json"
            write_atomically(path, json.dumps(self.prompts))
            arguments.append(f"--prompts={path}")
        return (*arguments, *["--trust-remote-code"] * self.trust_remote_code)

    @property
    def overrides(self) -> dict[str, str]:
        """Each question has a result file of its own."""
        options = {
            "model": self.model.name,
            "reference": self.reference.name if self.reference else "",
            "weight-format": self.weight_format,
            "prompts": key_of(self.prompts) if self.prompts else "",
        }
        return {name: value for name, value in options.items() if value}
