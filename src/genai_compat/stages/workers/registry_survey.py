"""What optimum-intel registers and what transformers' config classes say. No model is built."""

import dataclasses
import inspect
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optimum.exporters.tasks import TasksManager

_TASK = "text-generation-with-past"


def registered() -> dict[str, list[str | None]]:
    """Each type that is exported for text generation, with its lowest and highest transformers."""
    from optimum.exporters.openvino import convert, model_configs, utils  # noqa: F401 - registers

    # optimum-intel 1.25 inherits bounds from the ONNX exporter, and never looks at them.
    has_bounds = any("MIN_TRANSFORMERS_VERSION" in inspect.getsource(m) for m in (convert, utils))
    found = {}
    for name, exporters in TasksManager._SUPPORTED_MODEL_TYPE.items():
        if maker := exporters.get("openvino", {}).get(_TASK):
            config = getattr(maker, "func", maker)
            bounds = (
                getattr(config, f"{end}_TRANSFORMERS_VERSION", None) for end in ("MIN", "MAX")
            )
            found[name.replace("-", "_")] = [str(b) if b and has_bounds else None for b in bounds]
    return found


def config_classes(names: list[str]) -> dict[str, dict[str, Any]]:
    """Those of the types that transformers has. It leaves the process unable to import torch."""
    # The config classes need no torch, whose import would be most of the time.
    sys.modules.update(dict.fromkeys(["torch", "torchvision"]))  # type: ignore[arg-type]
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    spelled = {name.replace("-", "_"): name for name in transformers.CONFIG_MAPPING.keys()}  # noqa: SIM118 - it is lazy, and only `keys` imports nothing
    return {
        name: _described(transformers.CONFIG_MAPPING[spelled[name]])
        | {"is_causal": spelled[name] in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES}
        for name in names
        if name in spelled
    }


def _described(config_class: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(config_class):
        declared = {field.name: field.default for field in dataclasses.fields(config_class)}
    else:
        parameters = inspect.signature(config_class.__init__).parameters
        declared = {name: parameter.default for name, parameter in parameters.items()}
    values = declared
    # An instance has the defaults that are worked out. In 5.4 some classes refuse their own.
    with suppress(Exception):
        values = config_class().to_dict()
    defaults = {name: values[name] for name in declared if name in values}
    defaults["tie_word_embeddings"] = values.get("tie_word_embeddings", False)
    sources = Path(inspect.getfile(config_class)).parent.glob("modeling_*.py")
    return {
        "model_type": config_class.model_type,
        "defaults": json.loads(json.dumps(defaults, default=str), parse_constant=str),
        "scales_rope": any("ROPE_INIT_FUNCTIONS" in file.read_text("utf-8") for file in sources),
    }
