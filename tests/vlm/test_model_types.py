"""A release of GenAI or of optimum-intel cannot add a vision or speech type unnoticed."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from genai_compat.models.catalogue import recipe_config
from genai_compat.models.tiny_vlms import LLAVA
from genai_compat.models.vision_types import NOT_IN_GENAI, NOT_IN_TRANSFORMERS, REASONS, RECIPES
from genai_compat.results.format import Stage
from genai_compat.stages.calls import call
from genai_compat.stages.workers.genai_adapter import read_vision_config

BUILT = {recipe_config(recipe)["model_type"] for recipe in RECIPES}
ADVICE = "Give each a recipe or a reason in src/genai_compat/models/vision_types.py."


def exported_types():
    from optimum.exporters.openvino import model_configs  # noqa: F401 - fills the registry
    from optimum.exporters.tasks import TasksManager

    return sorted(
        name.replace("-", "_")
        for name, exporters in TasksManager._SUPPORTED_MODEL_TYPE.items()
        if {"image-text-to-text", "automatic-speech-recognition"} & {*exporters.get("openvino", ())}
    )


def native_types():
    import transformers

    return sorted(name.replace("-", "_") for name in transformers.CONFIG_MAPPING)


def types_that_genai_takes(_pipe, candidates):
    """GenAI lists its types nowhere. So the words around two of them in its library are tried."""
    import openvino_genai

    files = Path(openvino_genai.__file__).parent.glob("*openvino_genai*")
    library = max(files, key=lambda file: file.stat().st_size).read_bytes()
    words = set(candidates)
    for known in re.finditer(rb"\0(llava_next|qwen3_asr)\0", library):
        around = library[known.start() - 400 : known.end() + 400]
        words |= {word.decode() for word in re.findall(rb"(?<=\0)[a-z][\w-]+(?=\0)", around)}
    return sorted(word.replace("-", "_") for word in words if is_taken(word))


def is_taken(model_type):
    import openvino_genai

    with TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps({"model_type": model_type}))
        refusals = [refusal_of(read_vision_config, folder)]
        if hasattr(openvino_genai, "ASRPipeline"):
            refusals.append(refusal_of(openvino_genai.ASRPipeline, folder, "CPU"))
    return not all(f"Unsupported '{model_type}'" in refusal for refusal in refusals)


def refusal_of(load, *arguments):
    try:
        load(*arguments)
    except RuntimeError as error:
        return str(error)
    return ""


def having(reason):
    return {name for name in REASONS if REASONS[name] == reason}


@pytest.mark.models(LLAVA)
@pytest.mark.requires("openvino-genai>=2025.3", reason="2025.2 needs a model to refuse a type")
def test_each_type_has_a_recipe_or_a_reason(vlm):
    taken = set(vlm.on_shared_pipeline(types_that_genai_takes, sorted(having(NOT_IN_GENAI))))
    exported = set(vlm.stages.artifacts.answer(Stage.EXPORT, call(exported_types)))
    native = set(vlm.stages.artifacts.answer(Stage.REFERENCE, call(native_types)))
    assert "llava_next" in taken & exported & native, "a library's types were not found"
    unexplained = {
        "GenAI or optimum-intel has": (taken | exported) - BUILT - REASONS.keys(),
        "GenAI now runs": taken & having(NOT_IN_GENAI),
        "transformers now has": native & having(NOT_IN_TRANSFORMERS),
    }
    news = [f"{who} {sorted(types)}." for who, types in unexplained.items() if types]
    assert not news, " ".join([*news, ADVICE])
