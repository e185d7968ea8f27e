"""`check` reads a GGUF file's own settings, and refuses a bad file before it installs anything."""

import json

import pytest
from command_line import cli

from genai_compat.check import gguf_file
from genai_compat.errors import BadInput
from genai_compat.models.tiny_gguf import FILE, LLAMA, tiny_gguf
from genai_compat.stages.excerpts import ENTRY, excerpt
from genai_compat.stages.workers import gguf_writing


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GENAI_COMPAT_CACHE", str(tmp_path / "cache"))


def written(recipe, folder):
    namespace = {}
    exec(excerpt(gguf_writing.build), namespace)
    namespace[ENTRY](str(folder), FILE, json.loads(json.dumps(recipe.checkpoint.files[FILE])))
    return folder / FILE


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("my.gguf", lambda _: b"", "neither a GGUF file"),
        ("my.gguf", lambda _: b"version https://git-lfs", "neither a GGUF file"),
        ("my.gguf", lambda whole: whole[:100], "cut short"),
        ("my.gguf", lambda whole: whole[:-200], "cut short"),
        ("my.gguf", lambda whole: whole[:4] + b"\xff" * 100, "damaged"),
        ("my.GGUF", bytes, "ends in .gguf"),
        ("my-00001-of-00002.gguf", bytes, "one part of a model"),
    ],
    ids=["empty", "pointer", "cut-early", "cut-late", "garbled", "suffix", "part"],
)
def test_a_bad_file_is_refused(tmp_path, name, damage, words):
    (tmp_path / name).write_bytes(damage(written(LLAMA, tmp_path).read_bytes()))
    with pytest.raises(BadInput, match=words):
        gguf_file.describe_file_or_model(str(tmp_path / name))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((FILE, "--weight-format=int4"), "--weight-format does not apply"),
        ((FILE, f"--reference={FILE}"), "exported folder"),
        (("owner/absent.gguf",), "is no file"),
    ],
)
def test_a_bad_command_is_refused(tmp_path, arguments, words):
    written(LLAMA, tmp_path)
    done = cli("check", *arguments, cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("changes", "parts"),
    [
        ({"settings": {"rope.dimension_count": 16}}, []),
        ({"settings": {"rope.dimension_count": 8}}, ["rope.dimension_count = 8"]),
        ({"settings": {"expert_count": 4}}, ["expert_count = 4"]),
        ({"metadata": {"llama.attention.head_count_kv": None}}, ["no attention.head_count_kv"]),
        (
            {"metadata": {"tokenizer.ggml.pre": "tekken"}},
            ["the tokenizer gpt2 with the pre-tokenizer tekken"],
        ),
    ],
)
def test_what_the_reference_would_not_follow_is_named(tmp_path, changes, parts):
    model = gguf_file.describe_file_or_model(str(written(tiny_gguf("llama", **changes), tmp_path)))
    assert list(gguf_file.unreferenced_parts(model)) == parts


def test_a_changed_file_is_read_again(tmp_path):
    for kind in ("F16", "Q8_0"):
        file = written(tiny_gguf("llama", kind), tmp_path)
        assert gguf_file.types(gguf_file.describe_file_or_model(str(file))) == kind


@pytest.mark.parametrize(
    ("model", "listed", "left_out"),
    [
        ("gguf", "gguf-ignores-rope-scaling", "speeches-share-one-buffer"),
        ("speecht5", "speeches-share-one-buffer", "gguf-ignores-rope-scaling"),
    ],
)
def test_known_lists_the_issues_of_gguf_apart(model, listed, left_out):
    said = cli("known", f"--model={model}").stdout
    assert (listed in said, left_out in said) == (True, False)
