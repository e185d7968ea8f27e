"""When two cells share an answer of the runtime, and what ends that."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from genai_compat.stages.backends import DEFAULT, PAGED
from genai_compat.stages.export_digest import STAMPS, export_digest
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.store import Store
from genai_compat.stages.workers.genai_files import absent_words

GRAPH = """\
<net name="Model3"><layers>
<layer id="0" name="input_ids" type="Parameter"><output><port id="0" names="input_ids"/></output>
</layer>
<layer id="1" name="rotary/aten::to/Convert_3" type="Const"><data offset="0"/>
<output><port id="0" names="41,q_length"/></output></layer>
<layer id="2" name="__module.q_proj/aten::linear/MatMul_1" type="MatMul"><data transpose_b="true"/>
<output><port id="2" names="logits"/></output></layer>
<layer id="3" name="Result_2649" type="Result"/>
<layer id="4" name="ReadValue_7" type="ReadValue"><data variable_id="Variable_70"/></layer>
<layer id="5" name="Assign_8" type="Assign"><data variable_id="Variable_70" /></layer>
</layers>
<edges><edge from-layer="2" from-port="2" to-layer="3" to-port="0"/></edges>
<rt_info><optimum><transformers_version value="5.5.0"/></optimum>
<runtime_options><KV_CACHE_PRECISION value="f16"/></runtime_options></rt_info></net>
"""
FILES = {
    "openvino_model.xml": GRAPH,
    "openvino_model.bin": "weights",
    "chat_template.jinja": "{{ messages }}",
    "config.json": '{"vocab_size": 9, "transformers_version": "5.5.0"}',
}


def stored(cache, key, old="", new=""):
    def make(folder):
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(old, new) if old else text)

    assert not old or old in "".join(FILES.values())
    return Store(cache).obtain("exports", key, make)


def is_same(cache, old, new, unread=STAMPS):
    one, other = stored(cache, "a"), stored(cache, "b", old, new)
    return export_digest(one, unread) == export_digest(other, unread)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("5.5.0", "5.6.2"),
        ("Model3", "Model153"),
        ("Result_2649", "Result_2645"),
        ("MatMul_1", "MatMul"),
        ("Variable_70", "Variable_65"),
        ("41,q_length", "cache_position"),
        ("aten::to/Convert_3", "aten::unsqueeze/Unsqueeze"),
    ],
)
def test_stamps_and_generated_names_are_set_aside(tmp_path, old, new):
    assert is_same(tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("weights", "weighty", id="weight"),
        pytest.param('transpose_b="true"', 'transpose_b="false"', id="attribute"),
        pytest.param("{{ messages }}", "{{ messages }} ", id="template"),
        pytest.param('"vocab_size": 9', '"vocab_size": 8', id="config-value"),
        pytest.param('"vocab_size"', '"use_cache": true, "vocab_size"', id="config-key"),
        pytest.param("q_proj", "k_proj", id="name-for-lora"),
        pytest.param("aten::linear", "aten::matmul", id="operation-in-a-name"),
        pytest.param('names="logits"', 'names="scores"', id="output"),
        pytest.param('names="input_ids"', 'names="inputs"', id="input"),
        pytest.param('"Variable_70" />', '"Variable_71" />', id="state"),
        pytest.param('from-port="2"', 'from-port="1"', id="edge"),
        pytest.param('value="f16"', 'value="u8"', id="runtime-option"),
    ],
)
def test_any_other_change_ends_the_sharing(tmp_path, old, new):
    assert not is_same(tmp_path, old, new)


def test_a_stamp_that_genai_might_read_ends_the_sharing(tmp_path, monkeypatch):
    package = tmp_path / "openvino_genai"
    package.mkdir()
    (package / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert absent_words(list(STAMPS)) == []
    (package / "libopenvino_genai.so").write_bytes(bytes(2**23) + b"transformers_ver")
    unread = tuple(absent_words(list(STAMPS)))
    assert set(STAMPS) - set(unread) == {"transformers_version"}
    assert not is_same(tmp_path, "5.5.0", "5.6.2", unread)


def load(folder, device, properties):
    return []


def remember(pipe, word):
    import os

    if word == "refused":
        raise ValueError(word)
    pipe.append(word)
    return [pipe, os.getpid()]


class Cell:
    def __init__(self, cache, name, python):
        self.export = stored(cache, name)
        self.runtime = RuntimeStage(python, "CPU", {}, 60)
        self.runtime.share(cache / "answers", Store(cache), name)

    def test(self, *words, name="test", backend=DEFAULT):
        """The last answer, and the cell that the test's record would name."""
        self.runtime.sharing.begin(name)
        answers = [
            self.runtime.run(load, str(self.export), backend, remember, word) for word in words
        ]
        return answers[-1], self.runtime.sharing.source


@pytest.fixture
def cell(tmp_path):
    def new(name, python=sys.executable):
        made = Cell(tmp_path, name, python)
        stack.enter_context(closing(made.runtime))
        return made

    with ExitStack() as stack:
        yield new


def test_the_second_cell_gets_the_answers_of_the_first(cell):
    first, source = cell("a").test("x", "x")
    assert (first[0], source) == (["x", "x"], None)
    assert cell("b").test("x", "x") == (first, "a")


def test_a_test_that_goes_another_way_runs_from_its_start(cell):
    cell("a").test("x", "y")
    (history, _), source = cell("b").test("x", "z", "y")
    assert (history, source) == (["x", "z", "y"], None)


def test_another_test_backend_or_runtime_shares_nothing(cell):
    cell("a").test("x")
    other = cell("b")
    assert other.test("x", name="other")[1] is None
    assert other.test("x", backend=PAGED)[1] is None
    python = Path(sys.executable)
    assert cell("c", f"{python.parent}/./{python.name}").test("x")[1] is None


def test_a_file_outside_the_store_is_never_taken_to_be_the_same(cell, tmp_path):
    cell("a").test(str(tmp_path / "adapter"), "x")
    assert cell("b").test(str(tmp_path / "adapter"), "x")[1] is None


def test_each_cell_meets_a_failure_itself(cell):
    for each in map(cell, "ab"):
        with pytest.raises(StageFailure, match="refused"):
            each.test("x", "refused")
        assert each.runtime.sharing.source is None
