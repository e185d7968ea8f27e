"""Every ordered pair of steps on one pipeline. docs/sequences.md explains the method."""

import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_vlms import LLAVA, QWEN2_VL
from genai_compat.pipelines.sequences import (
    ENDLESS,
    FINISH,
    START,
    Move,
    assert_each_answer_is_right,
    chats,
    walk,
)
from genai_compat.samples.pictures import picture
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import Turn, VisionRequest

pytestmark = [
    pytest.mark.models(LLAVA),
    pytest.mark.requires("openvino-genai>=2025.2", reason="attention has a name from 2025.2"),
]
on_each_backend = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
HAS_HISTORY = pytest.mark.requires("openvino-genai>=2026.0", reason="VLMs take it from 2026.0")

OPTIONS = {"max_new_tokens": 3, "logprobs": 1}
PICTURES = {"a": picture(1), "b": picture(2)}
CANCELLED = Move(options=ENDLESS, streamer="CANCEL", media=("b",))
REFUSED = Move(options={"num_return_sequences": 2}, raises=True, media=("b",))

ALONE = {
    "picture": [Move(media=("a",))],
    "two-pictures": [Move(media=("b", "a"), options_as="keywords")],
    "image-argument": [Move("image", media=("b",), streamer="RUNNING")],
    "cancelled": [CANCELLED],
    "refused": [REFUSED],
    "chat": [START, Move(media=("b",)), FINISH],
    "no-picture": [Move()],
    "history": [Move("history", media=("b",)), FINISH],
}
IN_A_CHAT = {
    "picture": [Move(media=("a",))],
    "no-picture": [Move()],
    "new-chat": [FINISH, START],
    "cancelled": [CANCELLED],
}
MISHAPS = {
    "unfinished-history": [Move("history", media=("b",))],
    "missing-picture": [Move(prompts=("<ov_genai_image_1>",), media=("b",), raises=True)],
}
MISHAPS_IN_A_CHAT = {"restart": [START], "refused": [REFUSED]}


def steps(alphabet):
    return [pytest.param(name, marks=[HAS_HISTORY] * ("history" in name)) for name in alphabet]


def check(vlm, backend, moves):
    def oracle(move, chat):
        kept = [*(turn for turn, _ in (chat.turns if chat else ())), move]
        turns = [Turn(each.prompts[0], [PICTURES[name] for name in each.media]) for each in kept]
        return vlm.reference(VisionRequest(*turns, **move.options))[-1:]

    assert_each_answer_is_right(vlm, backend, moves, oracle, OPTIONS, PICTURES)


# Qwen2-VL keeps a position offset from each picture, which LLaVA does not.
@pytest.mark.models(LLAVA, QWEN2_VL)
@pytest.mark.parametrize("step", steps(ALONE))
@on_each_backend
def test_pairs(vlm, backend, step):
    check(vlm, backend, walk(ALONE, step))


@pytest.mark.parametrize("step", IN_A_CHAT)
@on_each_backend
def test_pairs_in_a_chat(vlm, backend, step):
    check(vlm, backend, chats(IN_A_CHAT, step))


@pytest.mark.parametrize("step", steps(MISHAPS))
@on_each_backend
def test_mishap(vlm, backend, step):
    alphabet = {name: ALONE[name] for name in ("picture", "chat")} | {step: MISHAPS[step]}
    check(vlm, backend, walk(alphabet, step))


@pytest.mark.parametrize("step", MISHAPS_IN_A_CHAT)
@on_each_backend
def test_mishap_in_a_chat(vlm, backend, step):
    check(
        vlm, backend, chats({"picture": IN_A_CHAT["picture"], step: MISHAPS_IN_A_CHAT[step]}, step)
    )


def converse_by_history(pipe, turns, options):
    import openvino
    import openvino_genai as genai

    history, answers = genai.ChatHistory(), {}
    for text, images in turns:
        history.append({"role": "user", "content": text})
        tensors = [openvino.Tensor(image[None]) for image in images]
        answers[text] = pipe.generate(history, images=tensors, **options).texts[0]
        history.append({"role": "assistant", "content": answers[text]})
    pipe.finish_chat()
    return answers


@HAS_HISTORY
@on_each_backend
def test_a_growing_history(vlm, backend):
    turns = [("What?", [PICTURES["a"]]), ("Why?", []), ("And this?", [PICTURES["b"]])]
    rows = vlm.reference(VisionRequest(*(Turn(*turn) for turn in turns), max_new_tokens=8))
    answers = vlm.on_shared_pipeline(
        converse_by_history, turns, {"max_new_tokens": 8}, backend=backend
    )
    assert_same_cases({text: row.text for (text, _), row in zip(turns, rows, strict=True)}, answers)
