"""Generated cases: pairs of options, refusals, and pictures of extreme sizes."""

from dataclasses import replace

import pytest

from genai_compat.compare import assert_same_text
from genai_compat.models.recipe import Limit
from genai_compat.models.tiny_vlms import LLAVA, QWEN2_VL
from genai_compat.plugin.cases import for_each, for_each_known_fault
from genai_compat.samples.pictures import flat_picture
from genai_compat.space import covering
from genai_compat.space.choices import Setup
from genai_compat.subjects import Turn, VisionRequest

STATEFUL, PAGED, LOOKUP = (Setup("llava", name) for name in ("stateful", "paged", "prompt-lookup"))
PICTURE = {"picture": (128, 128)}


@for_each(*map(covering.pairs, [STATEFUL, PAGED, LOOKUP]))
def test_pairs(check_case, backend, example):
    check_case(example.case)


@for_each(
    covering.values_of(PAGED, "prompts", "max_new_tokens", keywords=True),
    covering.values_of(PAGED, "num_kv_blocks", **PICTURE),
    covering.usual_values_of(PAGED, "max_num_batched_tokens", "enable_prefix_caching", **PICTURE),
    covering.frequencies(PAGED)[-1:],
)
def test_value(check_case, backend, example):
    check_case(example.case)


@for_each(covering.refusals(PAGED, keywords=True))
def test_refusal(check_case, backend, example):
    check_case(example.case)


SMALL_SIDES = Limit("transformers>=4.53", "earlier releases refuse a side shorter than two patches")


@pytest.mark.models(LLAVA, replace(QWEN2_VL, limits=(*QWEN2_VL.limits, SMALL_SIDES)))
@pytest.mark.parametrize(
    "size", [(2, 2), (5, 31), (8, 640), (640, 8)], ids=lambda size: "{}x{}".format(*size)
)
def test_extreme_picture(vlm, size):
    request = VisionRequest(Turn("What is this?", [flat_picture(*size)]), max_new_tokens=8)
    assert_same_text(vlm.reference(request), vlm.genai(request))


@for_each_known_fault("vlm")
def test_known_fault(check_case, backend, fault):
    check_case(fault.example, shows=fault.name)
