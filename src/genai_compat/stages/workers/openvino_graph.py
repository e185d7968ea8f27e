"""Counting the operations of an export, as stored and as the runtime transforms it."""

from collections import Counter
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    import openvino


class GraphData(TypedDict):
    inputs: list[str]
    operations: dict[str, int]


def devices() -> list[str]:
    return list(openvino.Core().available_devices)


def stored(path: str) -> GraphData:
    return _describe(openvino.Core().read_model(path))


def paged(path: str) -> GraphData:
    from openvino._offline_transformations import paged_attention_transformation

    model = openvino.Core().read_model(path)
    paged_attention_transformation(model)
    return _describe(model)


def compiled(path: str, properties: dict[str, Any]) -> GraphData:
    model = openvino.Core().compile_model(path, "CPU", properties).get_runtime_model()
    layers = Counter(node.get_rt_info()["layerType"].astype(str) for node in model.get_ops())
    return {"inputs": [], "operations": layers}


def _describe(model: Any) -> GraphData:
    return {
        "inputs": sorted(name for port in model.inputs for name in port.get_names()),
        "operations": Counter(node.get_type_name() for node in model.get_ops()),
    }


def default_precision(device: str) -> str:
    """What the device computes in when it is given no hint, such as "bf16"."""
    return str(openvino.Core().get_property(device, "INFERENCE_PRECISION_HINT").get_type_name())
