"""Faults that the generated cases are to catch."""

from catalogue import Fault

SPACE = "tests/llm/test_space.py::test_"


def dropped(name, *, beside=""):
    def change(request):
        if not beside or request["options"].get(beside):
            request["options"].pop(name, None)

    return change


def zero_means_one(request):
    request["options"]["max_new_tokens"] = max(1, request["options"]["max_new_tokens"])


FAULTS = [
    Fault(
        "keyword-is-lost",
        f"{SPACE}value[llama-paged-keywords=True,frequency_penalty=-2.0]",
        request=dropped("frequency_penalty"),
    ),
    Fault(
        "no-token-is-one-token",
        f"{SPACE}refusal[llama-stateful-max_new_tokens=0]",
        says="must refuse",
        request=zero_means_one,
    ),
    Fault(
        "penalty-is-lost-beside-the-template",
        f"{SPACE}pairs[llama-paged-apply_chat_template=True,repetition_penalty=1.8]",
        request=dropped("repetition_penalty", beside="apply_chat_template"),
    ),
    Fault(
        "temperature-is-lost-beside-top-k",
        f"{SPACE}frequencies[llama-paged-entry=draws,do_sample=True,temperature=0.3,top_k=3]",
        says="times in 1000",
        request=dropped("temperature", beside="top_k"),
    ),
]
