"""Drawing cases with hypothesis."""

from collections.abc import Callable
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from genai_compat.space.case import FAST_PATHS, PIPELINE_OF, Case, is_defined
from genai_compat.space.choices import Choices, Setup, case_of, must_be_refused
from genai_compat.space.fields import ALPHABET, Field, generated_fields, scheduler_fields

SETUPS = {
    "llm": [
        *(Setup("llama", backend) for backend in ("stateful", "paged", "batching", *FAST_PATHS)),
        *(
            Setup(model, backend)
            for model in ("llama-terse", "phi-negative", "llama-lora-head")
            for backend in ("stateful", "paged")
        ),
        *(Setup("gguf-qwen2-q8_0", each) for each in ("stateful", "paged", "prompt-lookup")),
        Setup("llama-terse", "good-draft"),
        Setup("llama-terse", "prompt-lookup"),
    ],
    "vlm": [
        *(Setup(model, each) for model in ("llava", "qwen2-vl") for each in ("stateful", "paged")),
        Setup("llava", "prompt-lookup"),
    ],
    "whisper": [Setup("whisper-random", "default")],
}

_PLACES = st.integers(0, 11)
_PIECES = st.builds(lambda at, more: f"@{at}:{at + more}", _PLACES, st.integers(1, 4))
_TOKENS = st.lists(_PLACES.map("@{}".format), min_size=1, max_size=3, unique=True)
_TEXTS = st.builds(
    lambda text, times: text * times, st.text(ALPHABET, min_size=1, max_size=24), st.integers(1, 4)
)
_OPEN_ENDED: dict[str, st.SearchStrategy[Any]] = {
    "stop_strings": st.lists(_PIECES, min_size=1, max_size=1),
    "stop_token_ids": _TOKENS,
    "suppress_tokens": _TOKENS,
    "max_length": st.integers(1, 20).map("@prompt+{}".format),
    "prompts": st.lists(_TEXTS, min_size=1, max_size=3).map(tuple),
    "entry": st.sampled_from(["strings", "stream", "draws"]),
    "speech": st.tuples(
        st.sampled_from(["weather", "train", "german"]), st.integers(1, 300).map(lambda n: n / 100)
    ),
}
_SEARCHES: list[Choices] = [{}, {}, {"do_sample": True}, {"num_beams": 3}]
_SEARCH_NAMES = {"do_sample", "num_beams"}


def draw_cases(setup: Setup, count: int, number: int) -> list[Case]:
    """Cases that share one pipeline. The same number gives the same cases.

    hypothesis draws the values. Its examples come in runs of near copies, so they are mixed anew.
    """
    random, valuations = Random(number), _valuations(setup, count // 2, number)

    def value(name: str) -> Any:
        return random.choice(valuations)[name]

    scheduler: Choices = {}
    if setup.backend not in ("stateful", "default") and number % 2:
        fields = scheduler_fields().items()
        scheduler = {
            n: value(n) for n, each in fields if random.random() < (0.5 if each.usual else 0.1)
        }
    if _takes_no_request(case_of(setup, scheduler)):
        # Each refusal of the scheduler costs a new pipeline.
        count = 2
    return [_case(setup, scheduler, value, random) for _ in range(count)]


def _takes_no_request(case: Case) -> bool:
    is_whole = case.scheduler.get("dynamic_split_fuse") is False
    is_crowded = is_whole and case.step < case.scheduler.get("max_num_seqs", 256)
    return is_crowded or case.step == 0


def _valuations(setup: Setup, count: int, number: int) -> list[Choices]:
    found = []

    @seed(number)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(
        st.fixed_dictionaries({name: _values(name, each) for name, each in setup.fields.items()})
    )
    def collect(valuation: Choices) -> None:
        found.append(valuation)

    collect()
    return found


def _case(setup: Setup, scheduler: Choices, value: Callable[[str], Any], random: Random) -> Case:
    """One kind of search, about a third of the options that go with it, and at times one more."""
    fields, search = generated_fields(PIPELINE_OF[setup.model]), random.choice(_SEARCHES)
    search = search if is_defined(case_of(setup, search)) else {}
    choices = scheduler | search
    for name in random.sample(list(fields), len(fields)):
        belongs = _SEARCH_NAMES & {name, *fields[name].needs} <= search.keys()
        belongs |= name == "num_return_sequences" and bool(search)
        if random.random() < (0.3 if belongs else 0.025):
            more = choices | {name: value(name)}
            choices = more if is_defined(case_of(setup, more)) else choices
    if choices.get("echo") and random.random() < 0.1:
        # That asks for the prompt alone, which has a path of its own.
        more = choices | {"max_new_tokens": 0}
        choices = more if is_defined(case_of(setup, more)) else choices
    if random.random() < 0.04:
        invalid = [(name, bad) for name, field in fields.items() for bad in field.invalid]
        name, bad = random.choice(invalid)
        # A known fault may take the value for a good one, and the answer must then have a meaning.
        cases = [case_of(setup, fields[name].needs | choices | more) for more in ({}, {name: bad})]
        if all(must_be_refused(each) or is_defined(each) for each in cases):
            choices |= {name: bad}
    return case_of(setup, choices)


def _values(name: str, field: Field) -> st.SearchStrategy[Any]:
    kinds = [
        st.sampled_from(values) for values in (field.usual, field.usual + field.edges) if values
    ]
    if name in _OPEN_ENDED:
        kinds.append(_OPEN_ENDED[name])
    if field.span:
        low, high = field.span
        scale = 1 if isinstance(low, int) else 100
        steps = st.integers(round(low * scale), round(high * scale))
        kinds.append(steps if scale == 1 else steps.map(lambda step: step / scale))
    return st.one_of(kinds)
