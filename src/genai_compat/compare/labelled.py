"""Comparing labelled rows and values. `cases` compares long texts, and shows where they part."""

from collections.abc import Mapping

from genai_compat.compare import evidence
from genai_compat.compare.margins import F32_MARGIN, scores_agree
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Row
from genai_compat.compare.rows import no_evidence
from genai_compat.results.format import Fault

_LISTED = 5


def assert_same_cases(expected: Mapping[str, object], actual: Mapping[str, object]) -> None:
    """Each label has equal values on both sides. A mismatch names every label that has not.

    Two `Row`s are equal if their texts are and, where both give them, their tokens and scores.
    No tie is allowed for, so this suits short answers in f32.
    """
    if not expected:
        raise no_evidence("there is no case.")
    evidence.current().compared = True
    labels = list({**expected, **actual})
    wrong = [
        label
        for label in labels
        if not (label in expected and label in actual and _agree(expected[label], actual[label]))
    ]
    if wrong:
        lines = [f"{len(wrong)} of {len(labels)} cases differ"] + [
            f"  {label}: {_shown(actual.get(label))}, not {_shown(expected.get(label))}"
            for label in wrong[:_LISTED]
        ]
        answers = {label: actual.get(label) for label in wrong}
        rows = [answer for answer in answers.values() if isinstance(answer, Row)]
        raise Mismatch(
            "\n".join(lines),
            Fault.RUNTIME,
            output={label: getattr(answer, "text", answer) for label, answer in answers.items()},
            scores=[row.score for row in rows if row.score is not None],
        )


def _agree(expected: object, actual: object) -> bool:
    if not (isinstance(expected, Row) and isinstance(actual, Row)):
        return expected == actual
    same_tokens = expected.tokens == actual.tokens or not (expected.tokens and actual.tokens)
    same_score = actual.score is None or scores_agree(expected, actual, F32_MARGIN)
    return expected.text == actual.text and same_tokens and same_score


def _shown(value: object) -> str:
    if not isinstance(value, Row):
        return repr(value)
    return repr(value.text) + ("" if value.score is None else f" (score {value.score:.4f})")
