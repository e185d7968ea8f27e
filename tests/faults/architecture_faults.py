"""Faults that the tests of further architectures, of traits and of hybrids are to catch."""

from dataclasses import replace

from catalogue import Fault, configured, weights

from genai_compat.models.recipe import Edited

ONE_PROMPT = "tests/llm/test_architectures.py::test_one_prompt"
TRAITS = "tests/llm/test_trait_variants.py::test_"


def exported_with(**values):
    """The export gets these fields of config.json, under however many edits of the weights."""

    def recipe(original):
        if not isinstance(original.checkpoint, Edited):
            return configured(**values)(original)
        base = recipe(original.checkpoint.base)
        return replace(original, checkpoint=replace(original.checkpoint, base=base))

    return recipe


def without_recurrent_output(folder):
    weights(folder, "openvino_model", "mamba.out_proj")[:] = 0


FAULTS = [
    Fault(
        "one-expert-too-few",
        f"{ONE_PROMPT}[granitemoe-paged]",
        "export",
        recipe=exported_with(num_experts_per_tok=1),
    ),
    Fault(
        "soft-cap-is-lost",
        f"{TRAITS}traits[gemma2-traits-stateful]",
        "export",
        recipe=exported_with(final_logit_softcapping=None),
    ),
    Fault(
        "window-is-one-too-wide",
        f"{TRAITS}threshold[starcoder2-traits-chunked-across-sliding-window]",
        "export",
        recipe=exported_with(sliding_window=17),
    ),
    Fault(
        "recurrent-layer-is-silent",
        "tests/llm/test_hybrids.py::test_prompts_that_share_a_start[granitemoehybrid-paged]",
        "export",
        export=without_recurrent_output,
    ),
]
