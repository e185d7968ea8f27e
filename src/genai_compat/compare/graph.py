"""Whether an exported language model keeps the shape that makes it fast."""

from msgspec import Struct

from genai_compat.models.layers import Layers

_INPUTS = {"input_ids", "attention_mask", "beam_idx"}


class Graph(Struct, frozen=True):
    """A model's input names, and how many operations of each type it has."""

    inputs: list[str]
    operations: dict[str, int]


def stateful_problems(graph: Graph, layers: Layers) -> list[str]:
    """Each layer's keys and values, or other states, are inside and reordered by `beam_idx`."""
    states = 2 * layers.caching + layers.states
    wanted = {"ReadValue": states, "Assign": states, "ScaledDotProductAttention": layers.attending}
    missing = [f"no input {name}" for name in sorted(_INPUTS - set(graph.inputs))]
    exposed = [f"the cache is an input: {name}" for name in graph.inputs if "past" in name]
    return missing + exposed + _miscounted(graph, wanted)


def paged_problems(graph: Graph, layers: Layers) -> list[str]:
    """One paged attention node for each layer that attends, and nothing of the stateful form."""
    wanted = {"ScaledDotProductAttention": 0, "ReadValue": 0}
    return _miscounted(graph, {"PagedAttentionExtension": layers.attending} | wanted)


def fusion_problems(graph: Graph, layers: Layers, routers: int = 0) -> list[str]:
    """One fused attention node for each layer that attends. Experts have softmaxes of their own."""
    problems = _miscounted(graph, {"ScaledDotProductAttention": layers.attending})
    if graph.operations.get("Softmax", 0) > routers:
        problems.append(f"{graph.operations['Softmax']} Softmax nodes: attention is decomposed")
    return problems


def _miscounted(graph: Graph, wanted: dict[str, int]) -> list[str]:
    found = {name: graph.operations.get(name, 0) for name in wanted}
    return [
        f"{found[name]} {name} nodes, not {count}"
        for name, count in wanted.items()
        if found[name] != count
    ]
