"""Counting the operations of an export, as stored and as the runtime transforms it."""

from collections import Counter
from typing import Any

import openvino


def devices() -> list[str]:
    return list(openvino.Core().available_devices)


def stored(path: str) -> dict[str, Any]:
    return _describe(openvino.Core().read_model(path))


def paged(path: str) -> dict[str, Any]:
    from openvino._offline_transformations import paged_attention_transformation

    model = openvino.Core().read_model(path)
    paged_attention_transformation(model)
    return _describe(model)


def compiled(path: str, properties: dict[str, Any]) -> dict[str, Any]:
    model = openvino.Core().compile_model(path, "CPU", properties).get_runtime_model()
    layers = Counter(node.get_rt_info()["layerType"].astype(str) for node in model.get_ops())
    return {"inputs": [], "operations": layers}


def _describe(model: Any) -> dict[str, Any]:
    return {
        "inputs": sorted(name for port in model.inputs for name in port.get_names()),
        "operations": Counter(node.get_type_name() for node in model.get_ops()),
    }
