"""A release cannot add an option unnoticed."""

import pytest

from genai_compat.models.tiny_llms import LLAMA
from genai_compat.space.fields import GENERATION, SCHEDULER

DESCRIBED = {
    "GenerationConfig": GENERATION["llm"],
    "WhisperGenerationConfig": GENERATION["whisper"],
    "SchedulerConfig": SCHEDULER,
}


def fields_of(_pipe, class_names):
    import openvino_genai

    configs = {name: getattr(openvino_genai, name) for name in class_names}
    return [
        [name, field]
        for name, config in configs.items()
        for field in dir(config)
        if isinstance(getattr(config, field), property)
    ]


@pytest.mark.models(LLAMA)
def test_each_field_has_a_test_or_a_reason(llm):
    fields = llm.in_runtime(fields_of, list(DESCRIBED))
    assert {config for config, _ in fields} == DESCRIBED.keys()
    new = [f"{config}.{field}" for config, field in fields if field not in DESCRIBED[config]]
    assert not new, f"Describe {', '.join(new)} in src/genai_compat/space/fields.py."
