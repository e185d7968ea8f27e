"""The spaces that `explore` can search, by suite."""

from typing import Any

from genai_compat.explore.shrinking import features, further_steps
from genai_compat.explore.strategies import SETUPS, draw_cases
from genai_compat.pipelines.searching import Space, brought_by_pipelines
from genai_compat.space.case import Case, is_defined
from genai_compat.space.choices import Setup, case_of, must_be_refused

# How many cases share a pipeline: loading one takes as long as about five cases.
_ROUND = {"llm": 40, "vlm": 20, "whisper": 20}


def _text_space(suite: str) -> Space[Case]:
    return Space(
        suite=suite,
        plain_cases=[case_of(setup, {}) for setup in SETUPS[suite]],
        draw=lambda plain, n: draw_cases(Setup(plain.model, plain.backend), _ROUND[suite], n),
        features=features,
        incidental=frozenset({"prompts", "speech", "max_new_tokens"}),
        further_steps=further_steps,
        is_defined=is_defined,
        must_be_refused=must_be_refused,
    )


SPACES: dict[str, Space[Any]] = {
    space.suite: space for space in (*map(_text_space, SETUPS), *brought_by_pipelines("space"))
}
SPACE_OF = {plain.model: space for space in SPACES.values() for plain in space.plain_cases}
