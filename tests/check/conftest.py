"""Runs the tests of this folder on the model that `--model` names.

A test runs in f32 on an uncompressed export, where every token must be equal. One that is marked
`as_used` also runs on the export and at the precision that the user will have.
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from msgspec import structs

from genai_compat.check import gguf_file
from genai_compat.check.inputs import Inputs
from genai_compat.check.question import LONGEST, UNCOMPRESSED, Question
from genai_compat.compare import assert_same_text, assert_same_tokens, note
from genai_compat.compare.drift import assert_within_rounding
from genai_compat.errors import CompatError
from genai_compat.models.described import ADAPTER_WEIGHTS
from genai_compat.models.settings import own_settings
from genai_compat.pipelines.subject import subject_class
from genai_compat.stages import backends
from genai_compat.stages.calls import call
from genai_compat.stages.workers import openvino_graph
from genai_compat.subjects import Tokenizer

QUESTION = pytest.StashKey[Question]()
EXACT, AS_USED = "exact", "as-used"
# What is left of its decoder's 448 positions.
_WHISPER_TOKENS = 440
_MARKERS = {
    "tries(topic, *pipelines)": "its row in the table, and the kinds of model that it is for",
    "as_used": "also runs on the export and at the precision that the user will have",
    "unreferenced": "for an export whose checkpoint is not given",
    "when(condition)": "runs only where `condition(question)` holds",
    "each(name, cases)": "runs for each of `cases(question)`, which maps ids to values",
}


def pytest_addoption(parser):
    parser.addoption("--model", required=True, help="a Hub id, checkpoint, adapter or export")
    parser.addoption("--reference", help="the checkpoint of an export")
    parser.addoption("--base", help="the checkpoint under an adapter")
    parser.addoption("--weight-format", default=UNCOMPRESSED)
    parser.addoption("--export-flags", default="", help="further options of optimum-cli")
    parser.addoption("--inputs", type=Path, help="the user's data, as `check` stores it")
    parser.addoption("--longest", type=int, default=LONGEST, help="of the derived prompts")
    parser.addoption("--witness", help="a Python whose transformers reads the checkpoint rightly")
    parser.addoption("--trust-remote-code", action="store_true")


def pytest_configure(config):
    for signature, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{signature}: {meaning}")
    try:
        config.stash[QUESTION] = _question(config.option)
    except CompatError as error:
        pytest.exit(str(error), error.status)


def _question(option):
    trust = {"trust_remote_code": option.trust_remote_code}
    describe = gguf_file.describe_file_or_model
    question = Question(
        model=describe(option.model, base=option.base, **trust),
        reference=describe(option.reference, **trust) if option.reference else None,
        weight_format=option.weight_format,
        export_flags=tuple(option.export_flags.split()),
        inputs=Inputs.load(option.inputs) if option.inputs else Inputs(),
        longest=option.longest,
        ov_config=option.ov_config,
        **trust,
    )
    question.shipped  # noqa: B018 - refuses a kind of model that no test is for
    return question


def pytest_generate_tests(metafunc):
    question, marker = metafunc.config.stash[QUESTION], metafunc.definition.get_closest_marker
    if not _applies(metafunc.definition, question):
        return
    ways = _ways(question, metafunc.config.option)
    ways = ways if marker("as_used") else ways[:1]
    metafunc.parametrize(("recipe", "backend"), ways, ids=[str(backend) for _, backend in ways])
    if each := marker("each"):
        cases = each.args[1](question)
        metafunc.parametrize(each.args[0], cases.values(), ids=cases)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if _applies(item, config.stash[QUESTION])]


def _applies(test, question):
    marker = test.get_closest_marker
    return (
        question.source.pipeline in marker("tries").args[1:]
        and bool(marker("unreferenced")) != question.is_compared
        and all(when.args[0](question) for when in test.iter_markers("when"))
        and all(each.args[1](question) for each in test.iter_markers("each"))
    )


def _ways(question, option):
    """Each export with its backend, the strictest first."""
    attention = {
        key: value for key, value in option.ov_config.items() if key == "ATTENTION_BACKEND"
    }
    traits = frozenset({"stateful"} if attention == backends.STATEFUL.properties else ())
    # Only the CPU has f32 throughout, and the properties of another device may not suit it.
    device = None if option.device.startswith("CPU") else "CPU"
    exact = backends.Backend(EXACT, attention | backends.F32, device=device, traits=traits)
    as_used = backends.Backend(AS_USED, precision={}, traits=traits)
    ways = [(question.uncompressed, exact), (question.shipped, as_used)]
    return [(recipe, _adapted(backend, question)) for recipe, backend in ways if recipe]


def _adapted(backend, question):
    if not (adapter := question.model.adapter):
        return backend
    adapted = backends.with_adapter(backend, adapter.folder / ADAPTER_WEIGHTS, adapter.scale)
    return replace(adapted, name=backend.name)


@pytest.fixture
def question(pytestconfig):
    return pytestconfig.stash[QUESTION]


@pytest.fixture
def settings(question):
    """The keys of the model's generation config that bear on its answers."""
    return own_settings(question.source.generation_config)


@pytest.fixture(autouse=True)
def subject(request, recipe, backend, stages, question):
    """The model's fixture, whichever its pipeline. What is noted here makes the table's row."""
    note(topic=request.node.get_closest_marker("tries").args[0])
    found = subject_class(recipe.pipeline)(recipe, stages)
    # A failed export is the cause, even where the reference would fail first.
    note(export=str(found.export))
    if "tokenizer" not in request.fixturenames:
        weights = gguf_file.types(question.model) if recipe.gguf else recipe.weight_format
        note(weights=weights, **({"as_used": True} if str(backend) == AS_USED else {}))
        note(precision=_precision(stages.runtime, backend))
    return found


def _precision(runtime, backend):
    hint = runtime.properties(backend).get("INFERENCE_PRECISION_HINT")
    if hint or not runtime.device.startswith(("CPU", "GPU")):
        return str(hint or "the default precision")
    return runtime.inspect(call(openvino_graph.default_precision, runtime.device))


@pytest.fixture
def is_exact(backend):
    return str(backend) == EXACT


@pytest.fixture
def compare(subject, is_exact):
    """Takes pairs of a request and GenAI's output, and the most tokens that an answer may have."""

    def compare(pairs, most=_WHISPER_TOKENS, *, allow_drift=not is_exact):
        answers = [
            (subject.reference(request), output, partial(subject.drift, request, most=most))
            for request, output in pairs
        ]
        if allow_drift:
            assert_within_rounding(answers)
            return
        for reference, output, _ in answers:
            if output.resume:
                assert_same_tokens(reference, output)
            else:
                assert_same_text(_as_far_as_scored(reference, output), output)

    return compare


def _as_far_as_scored(reference, output):
    """A chat or a transcript comes without the score of its beam."""
    if any(row.score is not None for row in output.rows):
        return reference
    return [structs.replace(row, score=None, is_beam=False) for row in reference]


@pytest.fixture
def render(recipe, stages, question):
    """The prompt for a conversation by transformers, or None if the template refuses it."""
    day = time.strftime("%F") if "strftime_now" in question.source.chat_template else ""
    return lambda each: Tokenizer(recipe, stages).reference_prompt(each.messages, each.tools, day)
