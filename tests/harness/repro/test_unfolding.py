"""An unfolded function gives the function's own answer, in fewer words."""

import io
import json
import math
from importlib import import_module

import pytest

from genai_compat.repro.layout import WIDTH, laid_out
from genai_compat.repro.program import Program
from genai_compat.repro.tidying import tidied
from genai_compat.repro.unfolding import Unfolder


def unfolded(function, *arguments, keys=(), idle=()):
    program = Program()
    unfolder = Unfolder(program)
    answer = unfolder.call(program.define(function, {}), json.loads(json.dumps(arguments)), {})
    answer = unfolder.stored("answer", answer)
    for key in keys:
        answer = unfolder.item(answer, key)
    program.add("answers.append(answer)", answer=answer)
    return laid_out(tidied(program, idle))


def answer_of(script):
    answers = []
    exec(script, {"answers": answers})
    return answers[0]


def configured(options):
    stream = io.StringIO()
    for name, value in options.items():
        setattr(stream, name, value)
    if "loud" in options:
        return json.dumps(vars(stream)).upper()
    return json.dumps(vars(stream))


def add_root(items, number):
    items.append(math.sqrt(number))


def changed_by_a_helper(numbers):
    items = []
    for number in json.loads(numbers):
        add_root(items, number)
    return items


def aliased(number):
    items = [1]
    same = items
    if math.isfinite(number):
        same.append(number)
    return items


def swapped(number):
    old = new = math.floor(number)
    for step in json.loads("[1, 2]"):
        old, new = new, old + step
    return [old, new]


def halved_early(number):
    if math.isinf(number):
        return 0
    return number / 2


def called_conditionally(number):
    return math.isfinite(number) and halved_early(number)


def in_order(text):
    stream = io.StringIO(text)
    parts = {"first": stream.read(1), "second": stream.read(1)}
    return [parts["second"], parts["first"], parts["first"]]


def echoed(value):
    return json.dumps(value)


def rows(text):
    words = json.loads(text)
    return [{"text": word, "steps": math.factorial(len(word))} for word in words]


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (configured, {"a": 1, "b": [2]}),
        (configured, {"loud": True}),
        (changed_by_a_helper, "[4, 9]"),
        (aliased, 2),
        (aliased, math.inf),
        (swapped, 3.5),
        (called_conditionally, 3),
        (in_order, "ab"),
        (rows, '["a", "bc"]'),
    ],
)
def test_the_answer_is_the_same(function, argument):
    assert answer_of(unfolded(function, argument)) == function(argument)


def test_only_the_calls_that_ran_are_left():
    assert unfolded(configured, {"size": 2}).splitlines() == [
        "import io",
        "import json",
        "stream = io.StringIO()",
        "stream.size = 2",
        "answers.append(json.dumps(vars(stream)))",
    ]


def test_a_function_that_cannot_be_unfolded_is_kept():
    assert "def halved_early(number):" in unfolded(called_conditionally, 3)


def test_a_field_that_nobody_reads_is_not_computed():
    script = unfolded(rows, '["a"]', keys=(0, "text"), idle={"steps"})
    assert (answer_of(script), "factorial" in script) == ("a", False)


@pytest.mark.parametrize(
    "value",
    ['it\'s "quoted", (or) [not] \\ \n\x1b\u202e 日本語 ' * 20, {str(n): [n] for n in range(99)}],
    ids=["text", "table"],
)
def test_long_data_is_wrapped_and_stays_data(value):
    script = unfolded(echoed, value)
    assert answer_of(script) == echoed(value)
    assert max(map(len, script.splitlines())) <= WIDTH


def test_two_modules_import_one_name_from_different_places(tmp_path, monkeypatch):
    program = Program()
    for library in ("math", "cmath"):
        source = f"from {library} import sqrt\ndef root(value):\n    return sqrt(value)\n"
        (tmp_path / f"with_{library}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        root = program.define(import_module(f"with_{library}").root, {})
        program.assign(library, program.expression("repr(root(4))", root=root))
    first, second = (statement.targets[0] for statement in program.statements)
    program.add("answers.append([first, second])", first=first, second=second)
    assert answer_of(laid_out(tidied(program, ()))) == ["2.0", "(2+0j)"]
