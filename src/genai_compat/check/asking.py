"""From the options of `check` to a question. An option that does not apply is an error."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genai_compat.check import exports, gguf_file
from genai_compat.check.inputs import Conversation, Inputs
from genai_compat.check.media import read_audio, read_pictures
from genai_compat.check.prompts import read_prompts
from genai_compat.check.question import ENCODERS, GENERATORS, LONGEST, Question
from genai_compat.errors import BadInput
from genai_compat.models.described import Described
from genai_compat.models.diffusers_folders import PIPELINES as DIFFUSION

_SHORTEST = 32
_KINDS = {
    "llm": "a language model",
    "vlm": "a vision-language model",
    "whisper": "a Whisper model",
    "embedder": "an embedding model",
    "reranker": "a reranking model",
    "image": "an image generation model",
    "video": "a video generation model",
}


class WeightFormat(StrEnum):
    FP32 = "fp32"
    FP16 = "fp16"
    INT8 = "int8"
    INT4 = "int4"


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: Annotated[
        str, Argument(metavar="MODEL", help="A Hub id, checkpoint, adapter, export or GGUF file.")
    ]
    reference: Annotated[
        str | None, Option(metavar="MODEL", help="The checkpoint to compare an export with.")
    ] = None
    base: Annotated[
        str | None, Option(metavar="MODEL", help="The checkpoint under a PEFT adapter.")
    ] = None
    weight_format: Annotated[
        WeightFormat | None, Option(case_sensitive=False, help="What to export. Default: fp16.")
    ] = None
    prompts: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Prompts or conversations: text, .jsonl or .csv. Repeatable."),
    ] = None
    pictures: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A picture, or a folder. Repeatable.")
    ] = None
    audio: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A recording, or a folder. Repeatable.")
    ] = None
    max_tokens: Annotated[
        int | None,
        Option(metavar="N", min=_SHORTEST, help=f"The longest derived prompt. Default: {LONGEST}."),
    ] = None
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the code that comes with the model.")
    ] = False

    def question(self) -> Question:
        # The user's files first: a fault in them is found without the network.
        inputs, trust = self._inputs(), self.trust_remote_code
        describe = gguf_file.describe_file_or_model
        model = describe(self.model, trust_remote_code=trust, base=self.base)
        reference = describe(self.reference, trust_remote_code=trust) if self.reference else None
        if reference:
            _require_origin(model, reference)
        question = Question(
            model=model,
            reference=reference,
            weight_format=self._weight_format(model),
            inputs=inputs,
            longest=self.max_tokens or LONGEST,
            trust_remote_code=trust,
        )
        self._require_that_all_apply(question)
        return question

    def arguments(self, question: Question) -> tuple[str, ...]:
        """These options again, as they would be typed in any folder."""
        named = question.overrides
        words = [f"--{name}={named[name]}" for name in ("base", "reference") if name in named]
        words += [f"--weight-format={question.weight_format}"] * (not question.model.gguf)
        words += [f"--max-tokens={self.max_tokens}"] if self.max_tokens else []
        files = {"prompts": self.prompts, "pictures": self.pictures, "audio": self.audio}
        words += [f"--{name}={each.absolute()}" for name in files for each in files[name] or ()]
        return (named["model"], *words, *["--trust-remote-code"] * self.trust_remote_code)

    def _inputs(self) -> Inputs:
        texts = [text for path in self.prompts or () for text in read_prompts(path)]
        return Inputs(
            prompts=[text for text in texts if isinstance(text, str)],
            conversations=[text for text in texts if isinstance(text, Conversation)],
            pictures=read_pictures(self.pictures or ()),
            audio=read_audio(self.audio or ()),
        )

    def _weight_format(self, model: Described) -> str:
        if model.gguf:
            if self.weight_format:
                raise BadInput(f"--weight-format does not apply to {model.name}, a GGUF file.")
            return gguf_file.rounding(model)
        if not model.is_exported:
            return str(self.weight_format or WeightFormat.FP16)
        held = exports.weight_format(model.folder)
        if self.weight_format not in (None, held):
            raise BadInput(f"--weight-format {self.weight_format}: {model.name} holds {held}.")
        return held

    def _require_that_all_apply(self, question: Question) -> None:
        source, inputs = question.source, question.inputs
        pipeline = source.pipeline
        given = {
            "--prompts": (self.prompts, (*GENERATORS, *ENCODERS, *DIFFUSION)),
            "--prompts with conversations": (inputs.conversations, ("llm",)),
            "--pictures": (self.pictures, ("vlm",)),
            "--audio": (self.audio, ("whisper",)),
            "--max-tokens": (self.max_tokens, GENERATORS),
        }
        for option, (value, pipelines) in given.items():
            if value and pipeline not in pipelines:
                raise BadInput(f"{option} does not apply to {source.name}, {_KINDS[pipeline]}.")
            if value and not question.is_compared:
                raise BadInput(f"{option} applies to an export only with --reference.")
        if inputs.conversations and not source.chat_template:
            raise BadInput(
                f"--prompts holds conversations, and {source.name} has no chat template."
            )
        if pipeline in ENCODERS:
            # Refuses vectors that GenAI cannot make.
            source.encoder_options()


def _require_origin(model: Described, reference: Described) -> None:
    if reference.is_exported or reference.adapter or reference.gguf or not model.is_exported:
        raise BadInput("--reference names the checkpoint of a MODEL that is an exported folder.")
    if model.model_type != reference.model_type:
        raise BadInput(
            f"--reference: {reference.name} is a {reference.model_type} model, "
            f"and {model.name} is the export of a {model.model_type} model."
        )
