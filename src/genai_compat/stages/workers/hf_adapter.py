"""Loading with transformers. Every difference between its releases is in this module."""

from functools import cached_property, lru_cache, partial
from typing import Any

import torch
import transformers
from packaging.version import Version

RELEASE = Version(transformers.__version__).release[:2]

_MODEL_CLASSES = {
    "llm": "AutoModelForCausalLM",
    "vlm": "AutoModelForImageTextToText" if RELEASE >= (4, 46) else "AutoModelForVision2Seq",
    "whisper": "AutoModelForSpeechSeq2Seq",
    "embedder": "AutoModel",
    "reranker": "AutoModelForSequenceClassification",
}
_FLOAT32 = {"dtype" if RELEASE >= (4, 56) else "torch_dtype": torch.float32}
# The default from 5.0 calls a grouped product that torch 2.8 has on the GPU only.
_PLAIN_EXPERTS = {"experts_implementation": "eager"} if RELEASE >= (5, 0) else {}
# The PIL processors: the torchvision ones resize differently, and old releases lack them.
_PIL_BACKEND = {"backend": "pil"} if RELEASE >= (5, 4) else {"use_fast": False}


def model_class(kind: str) -> Any:
    return getattr(transformers, _MODEL_CLASSES[kind])


class Checkpoint:
    """A checkpoint folder, whose parts load on first use."""

    def __init__(self, kind: str, folder: str, trust_remote_code: bool) -> None:
        self.kind, self.folder = kind, folder
        self._trust = {"trust_remote_code": trust_remote_code}
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **self._trust)

    @cached_property
    def model(self) -> Any:
        options = _FLOAT32 | _PLAIN_EXPERTS | self._trust
        return model_class(self.kind).from_pretrained(self.folder, **options).eval()

    @cached_property
    def processor(self) -> Any:
        options = _PIL_BACKEND | self._trust
        images = transformers.AutoImageProcessor.from_pretrained(self.folder, **options)
        if RELEASE < (4, 43):
            return partial(_process_apart, self.tokenizer, images)
        processor = transformers.AutoProcessor.from_pretrained(self.folder, **self._trust)
        processor.image_processor = images
        return processor

    @cached_property
    def feature_extractor(self) -> Any:
        return transformers.AutoFeatureExtractor.from_pretrained(self.folder, **self._trust)


def _process_apart(tokenizer: Any, processor: Any, text: Any, images: Any = (), **as_: Any) -> Any:
    """All that a processor does before 4.43, when it refuses today's processor_config.json."""
    return {**tokenizer(text, **as_), **(processor(images, **as_) if images else {})}


_checkpoint = lru_cache(maxsize=1)(Checkpoint)


def load(source: dict[str, Any]) -> tuple[Checkpoint, Any]:
    """The checkpoint and the model to run: PyTorch's, or optimum's where `source` has an export."""
    checkpoint = open_checkpoint(source)
    if "export" not in source:
        return checkpoint, checkpoint.model
    from .optimum_models import load_export

    return checkpoint, load_export(source["kind"], source["export"], source["trust_remote_code"])


def open_checkpoint(source: dict[str, Any]) -> Checkpoint:
    return _checkpoint(source["kind"], source["folder"], source["trust_remote_code"])


def drop_legacy_whisper_prompt(model: Any) -> None:
    # Checkpoints carry a prompt in a legacy field. Left in place it overrides the language and
    # the task before 4.50, and is refused from then on.
    model.generation_config.forced_decoder_ids = None
    if hasattr(model.config, "forced_decoder_ids"):
        model.config.forced_decoder_ids = None


def whisper_segments(output: Any, tokenizer: Any) -> tuple[list[int], list[dict[str, Any]]]:
    """The tokens and the timed segments of a generation with timestamps."""
    if isinstance(output, torch.Tensor):
        # Before 4.43 audio of up to 30 s comes back as bare tokens.
        tokens = output[0].tolist()
        offsets = tokenizer.decode(tokens, output_offsets=True, skip_special_tokens=True)["offsets"]
        return tokens, [
            {"start": part["timestamp"][0], "end": part["timestamp"][1], "text": part["text"]}
            for part in offsets
        ]
    return output["sequences"][0].tolist(), [
        {
            "start": float(part["start"]),
            "end": float(part["end"]),
            "text": tokenizer.decode(part["tokens"], skip_special_tokens=True),
        }
        for part in output["segments"][0]
    ]
