"""Loading with transformers. Every difference between its releases is in this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch
    import transformers


def release() -> tuple[int, ...]:
    return tuple(map(int, transformers.__version__.split(".")[:2]))


def model_class(class_names: list[str]) -> Any:
    """The first of these classes that this release has."""
    return next(getattr(transformers, name) for name in class_names if hasattr(transformers, name))


def load_model(folder: str, class_names: list[str], trust_remote_code: bool) -> Any:
    options = {"dtype": torch.float32, "trust_remote_code": trust_remote_code}
    if release() < (4, 56):
        options["torch_dtype"] = options.pop("dtype")
    if release() >= (5, 0):
        # The default calls a grouped product that torch 2.8 has on the GPU only.
        options["experts_implementation"] = "eager"
    return model_class(class_names).from_pretrained(folder, **options).eval()


def load_adapted(folder: str, class_names: list[str], trust_remote_code: bool, adapter: str) -> Any:
    import peft

    base = load_model(folder, class_names, trust_remote_code)
    return peft.PeftModel.from_pretrained(base, adapter).merge_and_unload().eval()


def load_tokenizer(folder: str, trust_remote_code: bool) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=trust_remote_code)


def load_feature_extractor(folder: str, trust_remote_code: bool) -> Any:
    trust = {"trust_remote_code": trust_remote_code}
    return transformers.AutoFeatureExtractor.from_pretrained(folder, **trust)


def load_processor(folder: str, trust_remote_code: bool) -> Any:
    trust = {"trust_remote_code": trust_remote_code}
    # The PIL processors: the torchvision ones resize differently, and old releases lack them.
    pil = {"backend": "pil"} if release() >= (5, 4) else {"use_fast": False}
    images = transformers.AutoImageProcessor.from_pretrained(folder, **pil, **trust)
    if release() < (4, 43):
        return partial(_process_apart, load_tokenizer(folder, trust_remote_code), images)
    processor = transformers.AutoProcessor.from_pretrained(folder, **trust)
    processor.image_processor = images
    return processor


def _process_apart(tokenizer: Any, processor: Any, text: Any, images: Any = (), **as_: Any) -> Any:
    """All that a processor does before 4.43, when it refuses today's processor_config.json."""
    return {**tokenizer(text, **as_), **(processor(images, **as_) if images else {})}


@contextmanager
def rope_restored(model: Any) -> Iterator[None]:
    """Dynamic RoPE keeps the frequencies of its longest prompt, and 5.5 never goes back to others.

    So one request would change the answers to the next.
    """
    modules = model.modules() if hasattr(model, "modules") else ()
    ropes = [module for module in modules if "Rotary" in type(module).__name__]
    before = [(dict(vars(rope)), dict(rope._buffers)) for rope in ropes]
    yield
    for rope, (attributes, buffers) in zip(ropes, before, strict=True):
        vars(rope).clear()
        vars(rope).update(attributes, _buffers=buffers)


def unknown_settings(keys: list[str]) -> list[str]:
    return [key for key in keys if not hasattr(transformers.GenerationConfig(), key)]


def set_frame_rate(inputs: Any, processor: Any) -> None:
    """GenAI takes bare frames for 2 a second. transformers does before 5.0, and then assumes 24."""
    if "second_per_grid_ts" in inputs:
        seconds = processor.image_processor.temporal_patch_size / 2
        inputs["second_per_grid_ts"] = torch.full([len(inputs["video_grid_thw"])], seconds)


def drop_legacy_whisper_prompt(model: Any) -> None:
    """Left in place, `forced_decoder_ids` overrides the language and the task before 4.50, and
    some later releases refuse it. So it moves to a name that transformers does not know.
    """
    config, in_model = model.generation_config, getattr(model.config, "forced_decoder_ids", None)
    if not hasattr(config, "legacy_prompt"):
        config.legacy_prompt = getattr(config, "forced_decoder_ids", None) or in_model or []
    config.forced_decoder_ids = None
    if in_model:
        model.config.forced_decoder_ids = None


def own_whisper_prompt(model: Any) -> dict[str, str]:
    """What `forced_decoder_ids` asks for, as the `language` and `task` of `generate`."""
    drop_legacy_whisper_prompt(model)
    config = model.generation_config
    if getattr(config, "language", None) or getattr(config, "task", None):
        return {}
    forced = [token for _, token in config.legacy_prompt]
    tables = {"language": "lang_to_id", "task": "task_to_id"}
    return {
        argument: name
        for argument, table in tables.items()
        for name, token in (getattr(config, table, None) or {}).items()
        if token in forced
    }


def whisper_segments(output: Any, tokenizer: Any) -> tuple[list[int], list[Any]]:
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
