"""Every ordered pair of steps on one pipeline. docs/sequences.md explains the method."""

import pytest

from genai_compat.compare import assert_differs, assert_same_cases
from genai_compat.models.recipe import Adapted
from genai_compat.models.tiny_llms import LLAMA, LLAMA_WITH_LORA
from genai_compat.pipelines.sequences import (
    ENDLESS,
    FINISH,
    START,
    Move,
    assert_each_answer_is_right,
    chats,
    walk,
)
from genai_compat.stages.backends import ATTENTION_BACKENDS, with_adapter
from genai_compat.subjects import ChatRequest, TextRequest

pytestmark = [
    pytest.mark.models(LLAMA),
    pytest.mark.requires("openvino-genai>=2025.1", reason="a streamer can cancel from 2025.1"),
]
on_each_backend = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
HAS_HISTORY = pytest.mark.requires("openvino-genai>=2025.4", reason="ChatHistory came with 2025.4")

OPTIONS = {"max_new_tokens": 4, "apply_chat_template": False}
SCORED = {"logprobs": 1}
TEMPLATED = {"apply_chat_template": True}
SYSTEM = Move("start_chat", prompts=("Be brief.",))
CANCELLED = Move(options=ENDLESS, streamer="CANCEL")
REFUSED = Move(options={"num_return_sequences": 2}, raises=True)

ALONE = {
    "list-of-one": [Move("list", SCORED)],
    "text": [Move()],
    "list": [Move("list", SCORED, rows=2)],
    "tensor": [Move("tensor", SCORED)],
    "tokenized": [Move("tokenized", SCORED, rows=2)],
    "keywords": [Move(options={"repetition_penalty": 2.0}, options_as="keywords")],
    "default-config": [Move(options={"max_new_tokens": 2}, options_as="default")],
    "beams": [Move("list", {"num_beams": 2, "num_return_sequences": 2})],
    "templated": [Move(options=TEMPLATED)],
    "stream": [Move(streamer="RUNNING")],
    "stopped": [Move(options=ENDLESS, streamer="STOP")],
    "cancelled": [CANCELLED],
    "refused": [REFUSED],
    "chat": [SYSTEM, Move(), FINISH],
    "finish": [FINISH],
    "history": [FINISH, Move("history", TEMPLATED | SCORED), FINISH],
}
IN_A_CHAT = {
    "text": [Move()],
    "keywords": [Move(options_as="keywords", streamer="RUNNING")],
    "beams": [Move(options={"num_beams": 2})],
    "cancelled": [CANCELLED],
    "finish": [FINISH],
    "new-chat": [FINISH, START],
    "list-of-one": [Move("list")],
}
# Each of these has a fault in some release, so they are paired with sound steps only.
MISHAPS = {
    "unfinished-history": [FINISH, Move("history", TEMPLATED)],
    "history-after-its-prompt": [
        *(Move(entry, TEMPLATED, prompts=("Hi",)) for entry in ("text", "history")),
        FINISH,
    ],
    "unused-system-prompt": [SYSTEM, FINISH],
    "streamer-raises": [Move(options=ENDLESS, streamer="raise", raises=True)],
}
MISHAPS_IN_A_CHAT = {"restart": [START], "refused": [REFUSED]}


def steps(*alphabets):
    names = [name for alphabet in alphabets for name in alphabet]
    return [pytest.param(name, marks=[HAS_HISTORY] * ("history" in name)) for name in names]


def oracle(llm):
    def answer(move, chat):
        if chat is None:
            return llm.reference(TextRequest(*move.prompts, **move.options))
        earlier = [
            message
            for turn, said in chat.turns
            for message in (turn.prompts[0], {"role": "assistant", "content": said})
        ]
        return llm.reference(
            ChatRequest(*earlier, *move.prompts, system=chat.system, **move.options)
        )

    return answer


@pytest.mark.parametrize("step", steps(ALONE))
@on_each_backend
def test_pairs(llm, backend, step):
    assert_each_answer_is_right(llm, backend, walk(ALONE, step), oracle(llm), OPTIONS)


@pytest.mark.parametrize("step", steps(IN_A_CHAT))
@on_each_backend
def test_pairs_in_a_chat(llm, backend, step):
    assert_each_answer_is_right(llm, backend, chats(IN_A_CHAT, step), oracle(llm), OPTIONS)


@pytest.mark.parametrize("step", steps(MISHAPS))
@on_each_backend
def test_mishap(llm, backend, step):
    sound = {name: ALONE[name] for name in ("list-of-one", "tensor", "cancelled", "refused")}
    alphabet = sound | {"chat": [START, Move(), FINISH], step: MISHAPS[step]}
    assert_each_answer_is_right(llm, backend, walk(alphabet, step), oracle(llm), OPTIONS)


@pytest.mark.parametrize("step", MISHAPS_IN_A_CHAT)
@on_each_backend
def test_mishap_in_a_chat(llm, backend, step):
    sound = {name: IN_A_CHAT[name] for name in ("text", "cancelled", "finish")}
    moves = chats(sound | {step: MISHAPS_IN_A_CHAT[step]}, step)
    assert_each_answer_is_right(llm, backend, moves, oracle(llm), OPTIONS)


def stop_and_go_on(pipe):
    """The second answer of a chat, and that of the same conversation as one plain prompt."""
    import openvino_genai as genai

    pipe.start_chat()
    first = str(pipe.generate("Hi", streamer=lambda _: genai.StreamingStatus.STOP, **ENDLESS))
    in_chat = str(pipe.generate("Why?", max_new_tokens=8))
    pipe.finish_chat()
    turns = [("user", "Hi"), ("assistant", first), ("user", "Why?")]
    messages = [{"role": role, "content": content} for role, content in turns]
    prompt = pipe.get_tokenizer().apply_chat_template(messages, add_generation_prompt=True)
    plain = str(pipe.generate(prompt, max_new_tokens=8, apply_chat_template=False))
    return {"was stopped": 0 < len(first) < ENDLESS["max_new_tokens"], "goes on": in_chat == plain}


@on_each_backend
def test_a_chat_keeps_a_stopped_turn(llm, backend):
    """Where a streamer stops the answer depends on timing, so no stored reference can follow."""
    seen = llm.on_shared_pipeline(stop_and_go_on, backend=backend)
    assert_same_cases({"was stopped": True, "goes on": True}, seen)


def converse_in_tokens(pipe, turns):
    tokenizer, answers = pipe.get_tokenizer(), []
    pipe.start_chat()
    for turn in turns:
        result = pipe.generate(tokenizer.encode(turn), max_new_tokens=4)
        answers.append(tokenizer.decode(result.tokens[0]))
    pipe.finish_chat()
    return answers


def test_a_stateful_chat_in_tokens(llm):
    """Token ids get no template: each turn is appended to the ids so far."""
    first = llm.reference(TextRequest("One, two. ", max_new_tokens=4))[0].text
    second = llm.reference(TextRequest(f"One, two. {first} Go on.", max_new_tokens=4))[0].text
    turns, stateful = ["One, two. ", " Go on."], ATTENTION_BACKENDS[0]
    answers = llm.on_shared_pipeline(converse_in_tokens, turns, backend=stateful)
    assert_same_cases(
        {"first": first, "second": second}, {"first": answers[0], "second": answers[1]}
    )


def edit_and_ask(pipe, conversations):
    import openvino_genai as genai

    history, answers = genai.ChatHistory(), {}
    pipe.finish_chat()
    for name, messages in conversations:
        history.set_messages(messages)
        answers[name] = pipe.generate(history, max_new_tokens=6).texts[0]
    pipe.finish_chat()
    return answers


@HAS_HISTORY
@on_each_backend
def test_pairs_of_histories(llm, backend):
    """One `ChatHistory` grows, shrinks, is edited and is asked twice."""
    said = {"role": "assistant", "content": "Hello"}
    requests = {
        "short": ChatRequest("Hi"),
        "longer": ChatRequest("Hi", said, "Why?"),
        "longest": ChatRequest("Hi", said, "Why?", said, "And?"),
        "edited": ChatRequest("Ho", said, "Why?"),
        "system": ChatRequest("Hi", said, "Why?", system="Be brief."),
    }
    names = [name for first in requests for second in requests for name in (first, second)]
    asked = {f"{index} ({name})": requests[name] for index, name in enumerate(names)}
    expected = {
        label: llm.reference(request.but(max_new_tokens=6))[0].text
        for label, request in asked.items()
    }
    conversations = [(label, request.rounds[0]) for label, request in asked.items()]
    assert_same_cases(
        expected, llm.on_shared_pipeline(edit_and_ask, conversations, backend=backend)
    )


LLAMA_WITH_OTHER_LORA = LLAMA.variant("other-lora", checkpoint=Adapted(LLAMA, rank=2))


@pytest.mark.parametrize("prompts", ["different", "same"])
@on_each_backend
def test_pairs_of_adapters(llm, backend, prompts):
    """The same prompt finds in the prefix cache what another adapter computed."""
    merged, other = llm.sibling(LLAMA_WITH_LORA), llm.sibling(LLAMA_WITH_OTHER_LORA)
    choices = {
        "as-loaded": (None, merged),
        "named": ({"": 1.0}, merged),
        "none": ({}, llm),
        "alpha-0": ({"": 0.0}, llm),
        "other": ({str(other.checkpoint / "adapter.safetensors"): 1.0}, other),
    }

    def merged_weights(move, _chat):
        alphas = move.options.get("adapters")
        (model,) = (model for each, model in choices.values() if each == alphas)
        return model.reference(TextRequest(*move.prompts, **OPTIONS | SCORED))

    def request(name, prompt):
        alphas = choices[name][0]
        options = SCORED | ({} if alphas is None else {"adapters": alphas})
        return Move("list", options, prompts=(prompt,), label=name)

    names = [name for first in choices for second in choices for name in (first, second)]
    moves = [request(name, "Once upon a time there was a king who had") for name in names]
    assert_differs(merged_weights(moves[0], None), merged_weights(moves[-1], None))
    if prompts == "different":
        # Their first letters differ unless their weights are the same.
        letters = {merged.recipe.name: "A", llm.recipe.name: "B", other.recipe.name: "C"}
        moves = [request(name, f"{letters[choices[name][1].recipe.name]} king") for name in names]
    adapted = with_adapter(backend, merged.checkpoint / "adapter.safetensors")
    assert_each_answer_is_right(llm, adapted, moves, merged_weights, OPTIONS)
