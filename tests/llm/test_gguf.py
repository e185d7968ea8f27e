"""GGUF files, which GenAI reads with no export, against transformers on the same file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from genai_compat.compare import assert_differs, assert_equal, assert_same_text, assert_same_tokens
from genai_compat.compare.refusals import assert_is_refused, refusal_of
from genai_compat.models import tiny_gguf
from genai_compat.models.tiny_gguf import ARCHITECTURES, END_ID, FILE, LLAMA, QWEN2
from genai_compat.pipelines.llm.calls import answer, load
from genai_compat.results.format import Fault, Stage
from genai_compat.stages.backends import (
    ATTENTION_BACKENDS,
    CONTINUOUS_BATCHING,
    F32,
    PAGED,
    STATEFUL,
)
from genai_compat.stages.calls import call
from genai_compat.stages.workers.gguf_reading import load_unaided
from genai_compat.subjects import ChatRequest, TextRequest

PLAIN = TextRequest("The capital of France is")
both_backends = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)


@pytest.mark.models(*ARCHITECTURES)
@both_backends
class TestArchitecture:
    def test_greedy(self, llm, backend):
        assert_same_tokens(llm.reference(PLAIN), llm.genai(PLAIN, backend))

    def test_batch_of_unequal_lengths(self, llm, backend):
        request = TextRequest("Hi", "Once upon a time there was a king who", max_new_tokens=12)
        assert_same_tokens(llm.reference(request), llm.genai(request, backend))

    def test_long_prompt(self, llm, backend):
        request = TextRequest(" ".join(f"item {n}," for n in range(40)), max_new_tokens=8)
        assert_same_tokens(llm.reference(request), llm.genai(request, backend))

    def test_beams(self, llm, backend):
        request = PLAIN.but(num_beams=3, num_return_sequences=2, max_new_tokens=8)
        assert_same_tokens(llm.reference(request), llm.genai(request, backend))

    def test_chat(self, llm, backend):
        request = ChatRequest("Hello", "Tell me more", max_new_tokens=8)
        assert_same_text(llm.reference(request), llm.genai_chat(request, backend))


@pytest.mark.models(QWEN2)
def test_continuous_batching(llm):
    request = TextRequest("Hi", "Once upon a time there was a king who", max_new_tokens=12)
    assert_same_tokens(llm.reference(request), llm.genai(request, CONTINUOUS_BATCHING))


class Unaided(TextRequest):
    """transformers takes the model's settings from the file too."""

    def ask(self, witness):
        model = call(load_unaided, witness.checkpoint, witness.gguf).kept("model")
        return super().ask(witness).but(model=model)


@pytest.mark.models(*ARCHITECTURES)
@pytest.mark.requires("transformers>=4.49", reason="4.46 does not see that embeddings are tied")
def test_against_transformers_unaided(llm):
    request = Unaided(*PLAIN.prompts)
    assert_same_tokens(llm.reference(request), llm.genai(request, PAGED))


@pytest.mark.models(*tiny_gguf.QUANTIZED)
def test_quantization(llm):
    assert_same_tokens(llm.reference(PLAIN), llm.genai(PLAIN, PAGED))


@pytest.mark.models(*tiny_gguf.VARIANTS)
def test_setting(llm):
    assert_differs(llm.sibling(LLAMA).reference(PLAIN), llm.reference(PLAIN))
    assert_same_tokens(llm.reference(PLAIN), llm.genai(PLAIN, PAGED))


@pytest.mark.models(tiny_gguf.TERSE)
@both_backends
def test_stops_at_the_end_token_of_the_file(llm, backend):
    reference = llm.reference(PLAIN)
    assert reference[0].tokens[-1] == END_ID
    assert_same_tokens(reference, llm.genai(PLAIN, backend))


def answer_from(path, properties):
    pipe = load(str(path), "CPU", F32 | properties)
    options = {"max_new_tokens": 12, "apply_chat_template": True, "do_sample": False}
    return answer(pipe, "Hello", options)[0]["text"]


def expected_answer(llm):
    return llm.reference(TextRequest("Hello", max_new_tokens=12, apply_chat_template=True))[0].text


def answer_from_parts(_pipe, folder):
    (first,) = Path(folder).glob("*-00001-of-*.gguf")
    return answer_from(first, {})


@pytest.mark.models(LLAMA)
def test_file_in_parts(llm):
    """transformers reads the whole file, which lies beside them."""
    actual = llm.on_shared_pipeline(answer_from_parts, str(llm.export), backend=PAGED)
    assert_equal(expected_answer(llm), actual, Fault.RUNTIME)


def answer_from_saved(_pipe, file, properties):
    # GenAI saves beside the file.
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copy(file, folder))
        saving = answer_from(copy, properties | {"enable_save_ov_model": True})
        copy.unlink()
        return [saving, answer_from(folder, properties)]


@pytest.mark.models(QWEN2)
@pytest.mark.requires("openvino-genai>=2025.3", reason="enable_save_ov_model came then")
@both_backends
def test_saved_model(llm, backend):
    file = str(llm.export / FILE)
    actual = llm.on_shared_pipeline(answer_from_saved, file, backend.properties, backend=backend)
    assert_equal([expected_answer(llm)] * 2, actual, Fault.RUNTIME)


@pytest.mark.models(*tiny_gguf.UNREAD_TYPES)
def test_other_type_is_refused_or_right(llm):
    if not refusal_of(lambda: llm.genai(PLAIN, STATEFUL), Stage.LOAD):
        assert_same_tokens(llm.reference(PLAIN), llm.genai(PLAIN, STATEFUL))


@pytest.mark.models(*tiny_gguf.FOREIGN)
def test_foreign_file_is_refused(llm):
    assert_is_refused(lambda: llm.genai(PLAIN, STATEFUL), Stage.LOAD)


def load_damaged(_pipe, folder, damage):
    whole = Path(folder, FILE).read_bytes()
    first_part = next(Path(folder).glob("*-00001-of-*.gguf"))
    name, content = {
        "empty": (FILE, b""),
        "not-gguf": (FILE, b"<html>Not found</html>" * 50),
        # So little that a reader which runs on stays in the last page, and cannot crash by chance.
        "cut-short": (FILE, whole[:-200]),
        "missing-tensor": (FILE, whole.replace(b"blk.1.ffn_up", b"blk.1.ffn_xx")),
        "missing-part": (first_part.name, first_part.read_bytes()),
    }[damage]
    with TemporaryDirectory() as scratch:
        Path(scratch, name).write_bytes(content)
        answer_from(Path(scratch, name), {})


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize(
    "damage",
    ["empty", "not-gguf", "missing-tensor", "missing-part", "cut-short"],
)
def test_damaged_file_is_refused(llm, damage):
    def attempt():
        llm.on_shared_pipeline(load_damaged, str(llm.export), damage, backend=PAGED)

    assert_is_refused(attempt, Stage.GENERATE)
