"""Visual token pruning, which transformers lacks, by its counts and by relations."""

import pytest

from genai_compat.compare import assert_same_cases, assert_same_text
from genai_compat.models.tiny_vlms import QWEN2_5_VL, QWEN2_VL
from genai_compat.samples.pictures import picture
from genai_compat.stages.backends import ATTENTION_BACKENDS, PAGED, STATEFUL
from genai_compat.subjects import Turn, VisionRequest

pytestmark = [
    pytest.mark.models(QWEN2_VL),
    pytest.mark.requires("openvino-genai>=2026.0", reason="pruning came with 2026.0"),
]
on_each_backend = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)

TURNS = [("What is this?", [picture(1)]), ("Why?", []), ("And this?", [picture(2)])]
WHOLE = VisionRequest(Turn(*TURNS[0]), max_new_tokens=8)
HALF = {"pruning_ratio": 50}


def converse(pipe, turns, options, entry):
    """The answer to each turn, and how many tokens the pipeline says that it was given."""
    import openvino
    import openvino_genai as genai

    history, answers = genai.ChatHistory(), []
    if entry == "chat":
        pipe.start_chat()
    for text, images in turns:
        history.append({"role": "user", "content": text})
        tensors = [openvino.Tensor(image[None]) for image in images]
        asked = history if entry == "history" else text
        result = pipe.generate(asked, images=tensors, max_new_tokens=8, **options)
        answers.append(
            {"text": result.texts[0], "input": result.perf_metrics.get_num_input_tokens()}
        )
        history.append({"role": "assistant", "content": result.texts[0]})
    pipe.finish_chat()
    return answers


def ask(vlm, backend, options, turns=TURNS[:1], entry="alone"):
    return vlm.on_shared_pipeline(converse, turns, options, entry, backend=backend)


def token_counts(vlm):
    """Of the whole prompt, and of its picture."""
    prompt = vlm.reference(WHOLE)[0].prompt_tokens
    return len(prompt), max(map(prompt.count, prompt))


@pytest.mark.models(QWEN2_VL, QWEN2_5_VL)
@on_each_backend
def test_the_ratio_is_the_share_that_goes(vlm, backend):
    prompt, visual = token_counts(vlm)
    ratios = (0, 25, 50, 75)
    assert_same_cases(
        {f"{ratio}%": prompt - visual * ratio // 100 for ratio in ratios},
        {f"{ratio}%": ask(vlm, backend, {"pruning_ratio": ratio})[0]["input"] for ratio in ratios},
    )


@on_each_backend
def test_pruning_ends_with_its_request(vlm, backend):
    (pruned,) = ask(vlm, backend, HALF)
    assert pruned["text"] != vlm.reference(WHOLE)[0].text, "nothing was pruned"
    assert_same_text(vlm.reference(WHOLE), vlm.genai(WHOLE, backend))


def test_both_backends_keep_the_same_tokens(vlm):
    def answers(backend):
        options = {str(weight): HALF | {"relevance_weight": weight} for weight in (0.0, 0.5, 1.0)}
        return {weight: ask(vlm, backend, each)[0]["text"] for weight, each in options.items()}

    stateful = answers(STATEFUL)
    assert len(set(stateful.values())) > 1, "relevance_weight changes nothing"
    assert_same_cases(stateful, answers(PAGED))


@on_each_backend
def test_pruning_in_a_chat(vlm, backend):
    """Both ways to chat agree, and begin with the answer that the first turn gets alone."""
    vlm.stages.runtime.mark_changed()
    chat, history = (ask(vlm, backend, HALF, TURNS, entry) for entry in ("chat", "history"))
    expected = [*ask(vlm, backend, HALF), *history[1:]]
    assert_same_cases(
        *(
            {f"turn {index}": answer["text"] for index, answer in enumerate(answers)}
            for answers in (expected, chat)
        )
    )


@pytest.mark.parametrize("entry", ["chat", "history"])
@on_each_backend
def test_each_entry_prunes(vlm, backend, entry):
    """A request without pruning comes first, so that no earlier ratio can stand in."""
    prompt, visual = token_counts(vlm)
    counts = {
        f"{ratio}%": ask(vlm, backend, {"pruning_ratio": ratio}, entry=way)[0]["input"]
        for ratio, way in ((0, "alone"), (50, entry))
    }
    assert_same_cases({"0%": prompt, "50%": prompt - visual // 2}, counts)


@pytest.mark.parametrize("entry", ["chat", "history"])
def test_a_pruned_turn_stays_pruned(vlm, entry):
    """The count of a later turn is that of the whole chat, which must fit the cache."""
    chat = VisionRequest(*(Turn(*each) for each in TURNS[:2]), max_new_tokens=8)
    whole, (_, visual) = len(vlm.reference(chat)[1].prompt_tokens), token_counts(vlm)
    given = ask(vlm, STATEFUL, HALF, TURNS[:2], entry)[1]["input"]
    assert_same_cases({"second turn": whole - visual // 2}, {"second turn": given})
