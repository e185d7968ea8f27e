"""Comparing token ids, going on past ties."""

from collections.abc import Sequence

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import END, Mismatch, rows_mismatch
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.compare.rows import begin_comparison
from genai_compat.compare.scores import compare_scores
from genai_compat.results.format import Difference, Fault


def first_difference(expected: Sequence[object], actual: Sequence[object]) -> int | None:
    pairs = enumerate(zip(expected, actual, strict=False))
    shorter = None if len(expected) == len(actual) else min(len(expected), len(actual))
    return next((index for index, (left, right) in pairs if left != right), shorter)


def assert_same_tokens(reference: Reference, output: Output) -> None:
    """Every row has the reference's prompt ids, generated ids and, where both give one, score."""
    begin_comparison(reference, output)
    for index, expected in enumerate(reference):
        _compare_prompts(index, reference, output)
        (_compare_beam if expected.is_beam else _compare_row)(index, reference, output)
    pairs = enumerate(zip(reference, output.rows, strict=True))
    tied = [
        index for index, (row, actual) in pairs if row.tokens != actual.tokens and not row.is_beam
    ]
    compare_scores(reference, output, tied)


def _compare_prompts(index: int, reference: Reference, output: Output) -> None:
    expected, actual = reference[index], output.rows[index]
    position = first_difference(expected.prompt_tokens, actual.prompt_tokens)
    if position is not None:
        difference = Difference(
            row=index,
            position=position,
            prefix="".join(map(output.spell, expected.prompt_tokens[:position])),
            expected=_spelled(expected.prompt_tokens, position, output),
            actual=_spelled(actual.prompt_tokens, position, output),
        )
        summary = f"The prompt of row {index} differs at token {position}"
        raise rows_mismatch(
            summary, reference, output, "prompt_tokens", difference, fault=Fault.TOKENIZER
        )


def _compare_row(index: int, reference: Reference, output: Output) -> None:
    expected, tokens = reference[index], output.rows[index].tokens
    while (position := first_difference(expected.tokens, tokens)) is not None:
        gap = _gap(expected, tokens, position)
        is_close = gap is not None and gap <= output.margin
        if not (is_close and _has_fitting_length(expected, tokens, position) and output.resume):
            raise _mismatch(index, tokens, position, reference, output)
        evidence.current().ties.append(f"row {index}, token {position}: gap {gap:.2g}")
        tokens = expected.tokens[: position + 1]
        if len(tokens) < len(expected.tokens):
            tokens += output.resume(expected.prompt_tokens, list(tokens))


def _compare_beam(index: int, reference: Reference, output: Output) -> None:
    """Beams cannot be resumed, so the only tie is two beams of like score in swapped places."""
    expected, actual = reference[index], output.rows[index]
    assert expected.score is not None
    position = first_difference(expected.tokens, actual.tokens)
    if position is not None:
        swapped = any(
            (other.prompt_tokens, other.tokens) == (expected.prompt_tokens, actual.tokens)
            and output.rows[place].tokens == expected.tokens
            and abs((other.score or 0) - expected.score) <= output.margin
            for place, other in enumerate(reference)
        )
        if not swapped:
            raise _mismatch(index, actual.tokens, position, reference, output)
        evidence.current().ties.append(f"row {index}: swapped with a beam of the same score")


def _gap(expected: Row, tokens: list[int], position: int) -> float | None:
    if position >= min(len(expected.steps), len(tokens)):
        return None
    rivals = expected.steps[position].rivals
    return next((rival.gap for rival in rivals if rival.token == tokens[position]), None)


def _has_fitting_length(expected: Row, tokens: list[int], position: int) -> bool:
    """Resuming discards what followed the tie, so a wrong length must be caught before it."""
    if len(tokens) < len(expected.tokens):
        return position < len(tokens) - 1 and tokens[-1] in expected.end_tokens
    return len(tokens) == len(expected.tokens) or not expected.reached_limit


def _mismatch(
    index: int, tokens: list[int], position: int, reference: Reference, output: Output
) -> Mismatch:
    expected = reference[index]
    difference = Difference(
        row=index,
        position=position,
        prefix="".join(step.text for step in expected.steps[:position]),
        expected=_spelled(expected.tokens, position, output),
        actual=_spelled(tokens, position, output),
        margin=_gap(expected, tokens, position),
    )
    summary = f"Row {index} differs at token {position} of {len(expected.tokens)}"
    return rows_mismatch(summary, reference, output, "tokens", difference)


def _spelled(tokens: list[int], position: int, output: Output) -> str:
    if position >= len(tokens):
        return END
    return f"{output.spell(tokens[position])} ({tokens[position]})"
