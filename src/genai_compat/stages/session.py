"""All the stages of one test process."""

from dataclasses import dataclass

from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.judge import Judge
from genai_compat.stages.runtime import RuntimeStage


@dataclass(frozen=True)
class Stages:
    artifacts: Artifacts
    runtime: RuntimeStage
    judge: Judge

    def close(self) -> None:
        self.artifacts.close()
        self.runtime.close()
        self.judge.close()
