"""A tiny Llama, and an EAGLE-3 draft that guesses about half of its tokens."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.models.recipe import Edited, Limit, since
from genai_compat.models.reweighting import reweighted, save_beside_copies
from genai_compat.models.tiny_llms import GROUPED, tiny_llm

if TYPE_CHECKING:
    import numpy as np
    from safetensors.numpy import load_file


def _draft(output: str, base_folder: str) -> None:
    """It knows four in five of the target's tokens, so that its ids must be mapped."""
    target = load_file(f"{base_folder}/model.safetensors")
    ids = np.arange(len(target["lm_head.weight"]))
    is_known = ids % 5 != 2
    weights = _layer_that_copies_the_embedding(len(target["model.norm.weight"])) | {
        "norm.weight": target["model.norm.weight"],
        "lm_head.weight": target["lm_head.weight"][is_known],
        "d2t": ids[is_known] - np.arange(is_known.sum()),
        "t2d": is_known,
    }
    save_beside_copies(weights, base_folder, output)
    config = json.loads(Path(base_folder, "config.json").read_bytes()) | {
        "architectures": ["LlamaForCausalLMEagle3"],
        "num_hidden_layers": 1,
        "num_key_value_heads": 4,
        "draft_vocab_size": int(is_known.sum()),
    }
    Path(output, "config.json").write_text(json.dumps(config))


def _layer_that_copies_the_embedding(width: int) -> dict[str, Any]:
    """Each token attends to itself. The target's hidden states and the MLP add a little noise."""
    noise, embedding = np.random.RandomState(0), np.eye(width, 2 * width)
    norms = "hidden_norm", "input_layernorm", "post_attention_layernorm"
    weights = {
        "fc": noise.normal(0, 0.02, (width, 3 * width)),
        "midlayer.self_attn.q_proj": 2 * embedding,
        "midlayer.self_attn.k_proj": 2 * embedding,
        "midlayer.self_attn.v_proj": embedding,
        "midlayer.self_attn.o_proj": np.eye(width),
        "midlayer.mlp.gate_proj": noise.normal(0, 0.02, (96, width)),
        "midlayer.mlp.up_proj": noise.normal(0, 0.02, (96, width)),
        "midlayer.mlp.down_proj": noise.normal(0, 0.02, (width, 96)),
        **{f"midlayer.{norm}": np.ones(width) for norm in norms},
    }
    return {f"{name}.weight": weight.astype(np.float32) for name, weight in weights.items()}


_LIMITS = (
    Limit("optimum-intel>=2.0", "the exporter of earlier cells has no EAGLE-3"),
    Limit("transformers>=4.54", "the exporter's draft needs the masks of transformers 4.54"),
    since("2026.0", "openvino-genai"),
)
# GenAI reads three layers' states, and asks for ten layers. Quiet layers leave much of the answer
# to the last token, which is all that an untrained draft can go by.
_DEEP = tiny_llm("llama", GROUPED | {"num_hidden_layers": 10}, *_LIMITS)
EAGLE_TARGET = reweighted(
    _DEEP.variant("eagle3", is_quick=False), {"o_proj": (0.015, 0), "down_proj": (0.003, 0)}
)
EAGLE_DRAFT = EAGLE_TARGET.variant(
    "draft",
    pipeline="eagle3-draft",
    checkpoint=Edited(EAGLE_TARGET, _draft),
    trust_remote_code=True,
)
