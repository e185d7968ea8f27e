"""Whether an exported language model keeps the shape that makes it fast."""

from msgspec import Struct

_INPUTS = {"input_ids", "attention_mask", "beam_idx"}


class Graph(Struct, frozen=True):
    """A model's input names, and how many operations of each type it has."""

    inputs: list[str]
    operations: dict[str, int]


def stateful_problems(graph: Graph, layers: int) -> list[str]:
    """A key and a value cache in each layer, reordered by `beam_idx` and read by one attention."""
    wanted = {"ReadValue": 2 * layers, "Assign": 2 * layers, "ScaledDotProductAttention": layers}
    missing = [f"no input {name}" for name in sorted(_INPUTS - set(graph.inputs))]
    exposed = [f"the cache is an input: {name}" for name in graph.inputs if "past_key" in name]
    return missing + exposed + _miscounted(graph, wanted)


def paged_problems(graph: Graph, layers: int) -> list[str]:
    """One paged attention node a layer, and nothing left of the stateful form."""
    wanted = {"PagedAttentionExtension": layers, "ScaledDotProductAttention": 0, "ReadValue": 0}
    return _miscounted(graph, wanted)


def fusion_problems(graph: Graph, layers: int, routers: int = 0) -> list[str]:
    """One fused attention node a layer. A mixture of experts has softmaxes of its own."""
    problems = _miscounted(graph, {"ScaledDotProductAttention": layers})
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
