"""Which changes move the key of a stored reference or export, and which do not."""

import ast
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from genai_compat.models.real import SMOLLM2
from genai_compat.models.registry import CATALOGUE
from genai_compat.models.tiny_llms import LLAMA, LLAMA_DRAFT
from genai_compat.paths import PACKAGE
from genai_compat.pipelines.folders import export_of
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.store import Store

# Prints the keys that a test would use, and makes nothing.
KEYS = """
import json
from genai_compat.models.real import WHISPER_TINY
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.pipelines import folders, pipeline_named
from genai_compat.pipelines.witness import Witness
from genai_compat.samples.audio import silence
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.fingerprints import key
from genai_compat.subjects import SpeechRequest, TextRequest

keys, artifacts = {}, Artifacts(None, print, ignore_caps=False)
for recipe, request in [(LLAMA, TextRequest("Hi")), (WHISPER_TINY, SpeechRequest(silence(0.1)))]:
    checkpoint = folders.checkpoint_of(recipe, artifacts).argument
    witness = Witness(pipeline_named(recipe.pipeline), checkpoint, False)
    keys[f"{recipe.pipeline} reference"] = key(witness.stage, request.ask(witness))
    keys[f"{recipe.pipeline} export"] = folders.export_of(recipe, artifacts).identity
print(json.dumps(keys))
"""
REFERENCES, EXPORTS = (
    {f"{name} {stage}" for name in ("llm", "whisper")} for stage in ("reference", "export")
)


class Installation:
    """A copy of this package, beside the metadata and one file of three libraries."""

    def __init__(self, folder):
        self.package, self.site, self.checkouts = (
            folder / name for name in ("src/genai_compat", "site", "checkouts")
        )
        shutil.copytree(PACKAGE, self.package, ignore=shutil.ignore_patterns("*.wav", "*.pyc"))
        write(self.package.parents[1] / "matrices" / CATALOGUE.name, CATALOGUE.read_text())
        for name in ("transformers", "optimum_intel", "openvino_genai"):
            self.install(name)

    def install(self, name, more=""):
        write(self.site / name / "a.py", "")
        os.utime(self.site / name / "a.py", (1, 1))
        info = f"{name}-1.dist-info"
        write(self.site / info / "METADATA", f"Name: {name}\nVersion: 1\n")
        write(self.site / info / "RECORD", f"{name}/a.py,sha256=a,1\n{info}/RECORD,,\n{more}")
        os.utime(self.site / info / "RECORD", (2, 2))

    def keys(self):
        path = os.pathsep.join(map(str, [self.package.parent, self.checkouts, self.site]))
        command = [sys.executable, "-B", "-c", KEYS]
        return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))

    def moved_by(self, change):
        before = self.keys()
        change()
        return {name for name, key in self.keys().items() if key != before[name]}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def test_docstrings_comments_and_annotations_move_nothing(installation):
    def reword():
        for path in installation.package.rglob("*.py"):
            tree = ast.parse(path.read_bytes())
            for node in ast.walk(tree):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    node.body[: bool(ast.get_docstring(node))] = ast.parse("'Reworded.'").body
                if isinstance(node, ast.FunctionDef):
                    node.returns = ast.Name("object")
                    for argument in node.args.args:
                        argument.annotation = ast.Name("object")
            write(path, f"# A comment.\n{ast.unparse(tree)}")

    assert installation.moved_by(reword) == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "moved"),
    [
        (
            "pipelines/whisper/__init__.py",
            '"AutoModelForSpeechSeq2Seq"',
            '"A"',
            {"whisper reference"},
        ),
        ("pipelines/whisper/__init__.py", "-with-past", "", {"whisper export"}),
        ("pipelines/llm/calls.py", "genai.LLMPipeline", "genai.Other", set()),
        ("stages/workers/hf_adapter.py", '{"use_fast": False}', "{}", set()),
        ("stages/workers/hf_adapter.py", "torch.float32", "torch.float16", REFERENCES),
        ("stages/workers/hf_trace.py", "_LEADERS = 5", "_LEADERS = 6", REFERENCES),
        ("stages/workers/hf_text.py", "last + 1", "last", {"llm reference"}),
        (
            "stages/workers/hf_checkpoint.py",
            "SCALE = 0.3",
            "SCALE = 0.4",
            {"llm reference", "llm export"},
        ),
        ("stages/workers/optimum_export.py", "scores / 50", "scores / 40", EXPORTS),
    ],
)
def test_code_moves_the_keys_of_what_it_makes(installation, file, old, new, moved):
    path = installation.package / file
    text = path.read_text(encoding="utf-8")
    assert old in text
    assert installation.moved_by(lambda: write(path, text.replace(old, new))) == moved


@pytest.mark.parametrize(
    ("name", "more", "moved"),
    [
        ("transformers", "b.py,sha256=b,1", REFERENCES | EXPORTS),
        ("optimum_intel", "b.py,sha256=b,1", EXPORTS),
        ("openvino_genai", "b.so,sha256=b,1", set()),
        ("transformers", "../../bin/tool,sha256=b,1\nb.pyc,,", set()),
    ],
)
def test_keys_follow_the_content_of_a_wheel(installation, name, more, moved):
    assert installation.moved_by(lambda: installation.install(name, more)) == moved


@pytest.mark.parametrize(
    ("file", "moved"),
    [
        ("transformers/__init__.py", REFERENCES | EXPORTS),
        ("optimum/intel/a.py", EXPORTS),
        ("notes.py", set()),
    ],
)
def test_keys_follow_a_checkout_on_the_path(installation, file, moved):
    for text in ("", "edited = True"):
        assert (
            installation.moved_by(lambda text=text: write(installation.checkouts / file, text))
            == moved
        )


def test_keys_follow_an_installed_file_that_was_edited(installation):
    file = installation.site / "optimum_intel" / "a.py"
    assert installation.moved_by(lambda: write(file, "edited = True")) == EXPORTS


def test_keys_follow_the_recipe_but_not_its_name(tmp_path):
    def key(recipe, **changes):
        artifacts = Artifacts(Store(tmp_path), print, ignore_caps=False)
        return export_of(replace(recipe, **changes), artifacts).identity

    pinned = SMOLLM2.checkpoint
    keys = [
        key(LLAMA),
        key(LLAMA_DRAFT),
        key(LLAMA, weight_format="int8"),
        key(LLAMA, trust_remote_code=True),
        key(SMOLLM2),
        key(SMOLLM2, checkpoint=replace(pinned, revision="0" * 40)),
        key(SMOLLM2, checkpoint=replace(pinned, files=pinned.files[1:])),
    ]
    assert len(set(keys)) == len(keys)
    assert key(LLAMA, name="other") == key(LLAMA)
