"""Comparing text, where GenAI gives no token ids and so cannot be resumed after a tie."""

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import END, rows_mismatch
from genai_compat.compare.outputs import Output, Reference, Rival, Row
from genai_compat.compare.rows import begin_comparison, no_evidence
from genai_compat.compare.scores import compare_scores
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference

_SHOWN = 24


def assert_same_text(reference: Reference, output: Output) -> None:
    """Every row has the reference's text and, where both sides give one, its score."""
    begin_comparison(reference, output)
    total = sum(len(row.tokens) for row in reference)
    unseen, tied = 0, []
    for index, (expected, actual) in enumerate(zip(reference, output.texts, strict=True)):
        character = first_difference(expected.text, actual)
        if character is None:
            continue
        position, rival = _nearest_rival(expected, actual, character)
        fits = rival and _has_fitting_length(expected, actual, position, rival)
        if not (rival and fits and rival.gap <= output.margin):
            difference = Difference(
                row=index,
                position=position,
                prefix=expected.text[:character],
                expected=expected.text[character:][:_SHOWN] or END,
                actual=actual[character:][:_SHOWN] or END,
                margin=rival.gap if rival else None,
            )
            summary = f"Row {index} differs at token {position} of {len(expected.tokens)}"
            raise rows_mismatch(summary, reference, output, "text", difference)
        tied.append(index)
        evidence.current().ties.append(f"row {index}, token {position}: gap {rival.gap:.2g}")
        unseen += len(expected.tokens) - position
        if output.is_conversation:
            # Later turns follow another history.
            unseen += sum(len(row.tokens) for row in reference[index + 1 :])
            tied += range(index + 1, len(reference))
            break
    compare_scores(reference, output, tied)
    if unseen:
        evidence.note(tokens_compared=total - unseen, tokens=total)
    if 2 * unseen > total:
        raise no_evidence(f"a tie left {total - unseen} of {total} tokens compared.")


def _nearest_rival(expected: Row, actual: str, character: int) -> tuple[int, Rival | None]:
    """The token at which the texts part, and the rival there that spells GenAI's."""
    begun = [i for i, step in enumerate(expected.steps) if step.offset <= character]
    candidates = [
        (position, rival)
        for position in begun
        for step in [expected.steps[position]]
        for rival in step.rivals
        # The rival must account for the first differing character, or be a start of the token.
        if rival.text
        and actual.startswith(rival.text, step.offset)
        and (step.offset + len(rival.text) > character or position == begun[-1])
    ]
    if candidates:
        return min(candidates, key=lambda candidate: candidate[1].gap)
    return (begun[-1] if begun else 0), None


def _has_fitting_length(expected: Row, actual: str, position: int, rival: Rival) -> bool:
    """Text does not show how many tokens it has, so only a plain cut or overrun is caught."""
    goes_on = len(actual) > expected.steps[position].offset + len(rival.text)
    later = expected.steps[position + 1 :]
    if any(step.offset < len(expected.text) for step in later):
        is_cut = not goes_on or expected.text.startswith(actual)
        return not is_cut and 2 * len(actual) > len(expected.text)
    return not (goes_on and expected.reached_limit and not later)
