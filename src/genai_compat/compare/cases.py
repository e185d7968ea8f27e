"""Comparing the answers to many named cases in one test."""

import hashlib
from collections.abc import Mapping

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import END, Mismatch
from genai_compat.compare.rows import no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference, Fault

_SHOWN = 32


def assert_same_answers(
    expected: Mapping[str, str], actual: Mapping[str, str], fault: Fault
) -> None:
    """Each case has the same answer on both sides. `fault` is as in `assert_equal`.

    The wrong answer names every case that differs, with a few characters and a digest of the whole.
    So a known issue that excuses one case does not excuse another.
    """
    if not expected or expected.keys() != actual.keys():
        raise no_evidence(f"the two sides answered {list(expected)} and {list(actual)}.")
    evidence.current().compared |= fault is not Fault.REFERENCE
    wrong = {
        name: _difference(answer, actual[name])
        for name, answer in expected.items()
        if answer != actual[name]
    }
    if wrong:
        lines = [
            f"  {name}: {each.actual!r}, not {each.expected!r}" for name, each in wrong.items()
        ]
        raise Mismatch(
            "\n".join([f"{len(wrong)} of {len(expected)} cases differ", *lines]),
            fault,
            next(iter(wrong.values())),
            output="; ".join(
                f"{name}: {each.actual[:12]} #{_digest(actual[name])}"
                for name, each in wrong.items()
            ),
        )


def _difference(expected: str, actual: str) -> Difference:
    position = first_difference(expected, actual) or 0
    return Difference(
        position=position,
        prefix=expected[:position][-_SHOWN:],
        expected=expected[position:][:_SHOWN] or END,
        actual=actual[position:][:_SHOWN] or END,
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
