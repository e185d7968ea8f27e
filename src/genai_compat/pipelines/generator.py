"""What the models that answer with sequences share."""

from typing import Any, Protocol

import msgspec

from genai_compat.compare import evidence
from genai_compat.compare.margins import margin_for
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.compare.timings import DELAYS
from genai_compat.compare.wwb import EmbeddedAnswer, Score, letter_counts, score
from genai_compat.models.real import MINILM
from genai_compat.pipelines.subject import Subject
from genai_compat.pipelines.witness import Witness
from genai_compat.results.format import Stage
from genai_compat.stages.backends import Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.rows import RowData
from genai_compat.stages.workers import (
    genai_adapter,
    hf_adapter,
    hf_rounding,
    hf_timing,
    openvino_judge,
)

DEFAULT_LENGTH = 24
_JUDGE_TIMEOUT = 600
# `logprobs` sends any other option down another path of GenAI's sampler than users get.
_LEAVE_SCORES_ALONE = {
    "apply_chat_template",
    "ignore_eos",
    "max_length",
    "max_new_tokens",
    "stop_token_ids",
}


class Request(Protocol):
    def ask(self, witness: Witness) -> Call[list[RowData]]: ...


def with_length(options: dict[str, Any]) -> dict[str, Any]:
    return options if "max_length" in options else {"max_new_tokens": DEFAULT_LENGTH} | options


def with_scores(options: dict[str, Any]) -> dict[str, Any]:
    """Asks GenAI for log-probabilities, if the request is plain greedy decoding.

    A request can say `logprobs=1` or `logprobs=0` itself.
    """
    return options | {"logprobs": 1} if options.keys() <= _LEAVE_SCORES_ALONE else options


class Generator(Subject):
    def reference(self, request: Request) -> Reference:
        """What transformers answers, with PyTorch in f32: a row for each sequence or turn."""
        rows = msgspec.convert(self._ask(request.ask), list[Row])
        evidence.current().references += [f"{row.text} {row.tokens}" for row in rows]
        return rows

    def scores(self, reference: Reference, output: Output) -> list[Score]:
        """The WWB metrics of each row: over token ids where GenAI gives them, else over words."""
        rows = [*reference, *output.rows]
        has_tokens = any(row.tokens for row in output.rows)
        texts = [row.text for row in rows]
        # The text of a random model has no meaning to embed, so its letters stand in.
        embeddings = map(letter_counts, texts) if self.recipe.is_tiny else self._embedded(texts)
        answers = [
            EmbeddedAnswer(row.text, row.tokens if has_tokens else row.text.split(), embedding)
            for row, embedding in zip(rows, embeddings, strict=True)
        ]
        pairs = zip(answers[: len(reference)], answers[len(reference) :], strict=True)
        return [score(expected, actual) for expected, actual in pairs]

    def drift(self, request: Request, answer: Row, most: int) -> hf_rounding.DriftData:
        """PyTorch follows GenAI's answer of at most `most` tokens, in f32 and rounded."""

        def question(witness: Witness) -> Call[hf_rounding.DriftData]:
            models = witness.model, witness.rounded(self.recipe.weight_format)
            given = answer.tokens or answer.text
            making = call(hf_rounding.follower, *models, witness.tokenizer, given, most)
            following = making.kept("follower")
            rows = request.ask(witness).but(model=following).kept("followed")
            return call(hf_rounding.drift, following, rows)

        return self._ask(question)

    def genai_settings(self, keys: list[str], backend: Backend) -> dict[str, Any]:
        """What GenAI has read for these keys of the model's generation_config.json."""
        return self._run(backend, genai_adapter.settings, keys)

    def unknown_settings(self, keys: list[str]) -> list[str]:
        """Those of the keys that transformers does not read."""
        return self._ask(lambda _: call(hf_adapter.unknown_settings, keys))

    def examine_stopwatch(self, library: str, search: str) -> hf_timing.Examination:
        """Generate under the stopwatch of `latency`, with "pytorch" or with "optimum"."""

        def question(witness: Witness) -> Call[hf_timing.Examination]:
            return call(hf_timing.examine, witness.model, witness.workload, search, list(DELAYS))

        return self._ask(question, optimum={"pytorch": False, "optimum": True}[library])

    def _embedded(self, texts: list[str]) -> list[list[float]]:
        judge = call(openvino_judge.load, str(self.sibling(MINILM).export)).kept("judge")
        embedding = call(openvino_judge.embed, judge, texts)
        return self.stages.judge.make(embedding, Stage.REFERENCE, _JUDGE_TIMEOUT)

    def _output(
        self, request: Request, backend: Backend, rows: list[RowData], **extras: Any
    ) -> Output:
        def second_opinion() -> Reference:
            return msgspec.convert(self._ask(request.ask, optimum=True), list[Row])

        margin = margin_for(self.stages.runtime.properties(backend))
        answer = msgspec.convert(rows, list[Row])
        return Output(answer, margin, second_opinion, is_tiny=self.recipe.is_tiny, **extras)


class TextGenerator(Generator):
    """A generator with a language model in it, and so with a choice of attention."""

    def _traits(self, backend: Backend) -> frozenset[str]:
        traits = super()._traits(backend)
        if traits & {"paged", "stateful", "npu"}:
            return traits
        packages, is_vision = self.stages.runtime.packages, self.recipe.pipeline == "vlm"
        return traits | {genai_adapter.default_attention(packages, is_vision=is_vision)}

    def _options(self, options: dict[str, Any], backend: Backend) -> dict[str, Any]:
        """What GenAI is given. It decodes greedily unless asked, as the reference does."""
        return {"do_sample": False} | options | backend.options

    def _scored_output(
        self,
        request: Request,
        backend: Backend,
        rows: list[RowData],
        options: dict[str, Any],
        **extras: Any,
    ) -> Output:
        """Without `logprobs`, GenAI's score means something only for beams."""
        if not options.get("logprobs") and options.get("num_beams", 1) == 1:
            rows = [row | {"score": None} for row in rows]
        penalty = options.get("length_penalty", 1.0)
        return self._output(request, backend, rows, length_penalty=penalty, **extras)
