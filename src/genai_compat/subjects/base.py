"""What every kind of model shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import msgspec

from genai_compat.compare import evidence
from genai_compat.compare.margins import margin_for
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.compare.timings import DELAYS, Examination
from genai_compat.compare.wwb import Answer, Score, letter_counts, score
from genai_compat.models.recipe import Recipe
from genai_compat.stages.backends import Backend
from genai_compat.stages.session import Stages


class Request(Protocol):
    @property
    def reference_function(self) -> str: ...

    def reference_arguments(self) -> Mapping[str, object]: ...


@dataclass(frozen=True)
class Subject:
    recipe: Recipe
    stages: Stages

    @property
    def checkpoint(self) -> Path:
        return self.stages.artifacts.checkpoint(self.recipe)

    @property
    def export(self) -> Path:
        return self.stages.artifacts.export(self.recipe)

    def _refer(self, function: str, /, **request: object) -> Any:
        return self.stages.artifacts.reference(self.recipe, function, **request)

    def _run(self, backend: Backend, function: str, /, **request: object) -> Any:
        answer = self.stages.runtime.run(
            self.recipe.kind, self.export, backend, function, **request
        )
        evidence.current().examined = True
        return answer


class Generator(Subject):
    """A model that answers with sequences."""

    def reference(self, request: Request) -> Reference:
        answer = self._refer(request.reference_function, **request.reference_arguments())
        rows = msgspec.convert(answer, list[Row])
        evidence.current().references += [f"{row.text} {row.tokens}" for row in rows]
        return rows

    def scores(self, reference: Reference, output: Output) -> list[Score]:
        """The WWB metrics of each row: over token ids where GenAI gives them, else over words."""
        rows = [*reference, *output.rows]
        has_tokens = any(row.tokens for row in output.rows)
        texts = [row.text for row in rows]
        # The text of a random model has no meaning to embed, so its letters stand in.
        embeddings = (
            map(letter_counts, texts) if self.recipe.is_tiny else self.stages.judge.embed(texts)
        )
        answers = [
            Answer(row.text, row.tokens if has_tokens else row.text.split(), embedding)
            for row, embedding in zip(rows, embeddings, strict=True)
        ]
        pairs = zip(answers[: len(reference)], answers[len(reference) :], strict=True)
        return [score(expected, actual) for expected, actual in pairs]

    def examine_probe(self, library: str, search: str) -> Examination:
        """Generate under the latency probe, with "pytorch" or with "optimum"."""
        artifacts = self.stages.artifacts
        ask = {"pytorch": artifacts.reference, "optimum": artifacts.second_opinion}[library]
        seen = ask(self.recipe, "hf_timing.examine", search=search, delays=DELAYS)
        return msgspec.convert(seen, Examination)

    def _output(self, request: Request, backend: Backend, answer: object, **extras: Any) -> Output:
        def second_opinion() -> Reference:
            rows = self.stages.artifacts.second_opinion(
                self.recipe, request.reference_function, **request.reference_arguments()
            )
            return msgspec.convert(rows, list[Row])

        margin = margin_for(self.stages.runtime.properties(backend))
        return Output(msgspec.convert(answer, list[Row]), margin, second_opinion, **extras)
