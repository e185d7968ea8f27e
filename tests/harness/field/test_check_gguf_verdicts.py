"""`check` tells the truth about GGUF files, and the lines that it prints run."""

import re
import subprocess
import textwrap

import pytest
from checking import default_cell, in_cell
from command_line import cli

from genai_compat.models.tiny_gguf import FILE, tiny_gguf
from genai_compat.pipelines.tokenizer import gguf_shapes
from genai_compat.stages.calls import call
from genai_compat.stages.workers import gguf_writing

pytestmark = pytest.mark.slow


def check(recipe, folder, status):
    (folder / "built").mkdir()
    in_cell(call(gguf_writing.build, str(folder / "built"), FILE, recipe.checkpoint.files[FILE]))
    (folder / "built" / FILE).rename(folder / "my model.gguf")
    done = cli("check", "my model.gguf", "--max-tokens=64", cwd=folder)
    print(done.stdout, done.stderr)
    assert done.returncode == status
    return done.stdout or done.stderr


def with_every_byte(architecture, kind, **changes):
    """`check` tries awkward text. Answers stay in ASCII, since random bytes hide differences."""
    metadata = gguf_shapes.QWEN2.checkpoint.files[FILE]["metadata"]
    metadata = {key: metadata[key] for key in metadata if key.startswith("tokenizer.ggml.")}
    tokens = metadata["tokenizer.ggml.tokens"]
    rare = [(index, 0.1) for index, token in enumerate(tokens) if not re.fullmatch("[a-z]+", token)]
    return tiny_gguf(architecture, kind, metadata=metadata, token_scales=rare, **changes)


def test_a_sound_file_works(tmp_path):
    answer = check(with_every_byte("llama", "Q8_0"), tmp_path, 0)
    assert "Q8_0, f32" in answer
    assert "optimum-cli" not in answer
    lines = textwrap.dedent(answer.rpartition("\n\n")[2])
    subprocess.run([default_cell().python, "-c", lines], check=True)


def test_what_transformers_ignores_too_is_found(tmp_path):
    answer = check(with_every_byte("llama", "F16", has_rope_divisors=True), tmp_path, 1)
    assert "gguf-ignores-rope-scaling" in answer


def test_an_architecture_that_genai_refuses(tmp_path):
    assert "Unsupported model architecture" in check(tiny_gguf("gemma"), tmp_path, 1)


def test_a_file_with_no_reference_is_not_judged(tmp_path):
    recipe = tiny_gguf("llama", metadata={"tokenizer.ggml.pre": "tekken"})
    assert "no reference" in check(recipe, tmp_path, 3)
