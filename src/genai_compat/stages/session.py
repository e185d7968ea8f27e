"""All the stages of one test process."""

import sys
from dataclasses import dataclass, field

from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.child import Child
from genai_compat.stages.runtime import RuntimeStage


@dataclass(frozen=True, eq=False)
class Stages:
    artifacts: Artifacts
    runtime: RuntimeStage
    judge: Child = field(default_factory=lambda: Child(sys.executable))
    """Embeds answers for the WWB metrics, with the cell's OpenVINO and not the one under test."""

    def close(self) -> None:
        self.artifacts.close()
        self.runtime.close()
        self.judge.close()
