"""Setting GenAI's answer to one case against its oracle."""

import math
from collections import Counter
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from genai_compat.compare import (
    assert_differs,
    assert_equal,
    assert_same_text,
    assert_same_tokens,
    evidence,
)
from genai_compat.compare.margins import margin_for
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.compare.rows import no_evidence
from genai_compat.results.format import Fault, Outcome, Stage
from genai_compat.space.case import PENALTIES, Case
from genai_compat.space.choices import LENGTH, Setup, bare_case_of, must_be_refused
from genai_compat.space.subject import CaseSubject
from genai_compat.stages.failure import StageFailure
from genai_compat.versions import satisfied

# A pipeline runs at most a few hundred sequences at once.
_DRAWS, _SEEDS = 200, 5
# A right sampler strays further once in a hundred million tokens.
_DEVIATIONS = 6
# After any other error the request may have left its state in the pipeline, so that is not kept.
_CHECKS_UP_FRONT = r"generation_config\.cpp|^(Type|Attribute)Error|lang_to_id|Echo is not"
_CHANGE_SCORES = (*PENALTIES, "do_sample", "min_new_tokens", "structured_output_config")


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    refusal: str = ""


def may_not_fit(case: Case) -> bool:
    """Whether the scheduler is so small that a refusal is as right as an answer."""
    scheduler, beams = case.scheduler, case.options.get("num_beams", 1)
    sequences = max(beams, _DRAWS if case.entry == "draws" else case.sequences)
    is_whole = scheduler.get("dynamic_split_fuse") is False
    return bool(
        case.has_small_cache
        or (is_whole and (case.step < 256 or "max_num_seqs" in scheduler))
        or case.step < sequences
    )


def ask_genai(subject: CaseSubject, case: Case, *, catches: bool) -> Answer:
    """Where the child `catches` an error, it keeps its pipeline, which saves a load."""
    may_refuse = must_be_refused(case) or may_not_fit(case)
    try:
        answer = _ask(subject, case, _CHECKS_UP_FRONT if catches or may_refuse else None)
    except StageFailure as failure:
        is_genais = failure.stage in (Stage.LOAD, Stage.GENERATE)
        if not (may_refuse and is_genais and failure.outcome is Outcome.ERROR):
            raise
        answer = Answer([], str(failure))
    if not answer.refusal:
        return answer
    if not may_refuse:
        raise StageFailure(Stage.GENERATE, answer.refusal)
    # An error is a refusal only if a plain request gets none.
    subject.genai(bare_case_of(Setup(case.model, case.backend), {"max_new_tokens": 1}))
    return answer


def _ask(subject: CaseSubject, case: Case, caught: str | None) -> Answer:
    requests = [case]
    if case.entry == "draws" and not must_be_refused(case):
        seeds = (case.options.get("rng_seed", 0) + seed for seed in range(_SEEDS))
        requests = [case.but(num_return_sequences=_DRAWS, rng_seed=seed) for seed in seeds]
    for earlier in case.before:
        subject.genai(subject.settled(earlier), caught="")
    if case.scheduler.get("enable_prefix_caching"):
        # So that the request that counts finds its prompt in the cache.
        requests.insert(0, case)
    replies = []
    for request in requests:
        replies.append(subject.genai(request, caught=caught))
        if replies[-1]["refusal"]:
            return Answer([], replies[-1]["refusal"])
    counted = replies[1:] if case.scheduler.get("enable_prefix_caching") else replies
    return Answer(msgspec.convert([row for reply in counted for row in reply["rows"]], list[Row]))


def one_request_raises(subject: CaseSubject, case: Case) -> bool:
    """Whether a prompt of the batch, sent alone, passes GenAI's checks and then gets an error."""
    for prompt in case.prompts:
        try:
            subject.genai(replace(case, prompts=(prompt,)), caught=_CHECKS_UP_FRONT)
        except StageFailure as failure:
            return (failure.outcome, failure.stage) == (Outcome.ERROR, Stage.GENERATE)
    return False


def assert_matters(subject: CaseSubject, case: Case, option: str) -> None:
    settled = subject.settled(case)
    plain = replace(settled, options={"max_new_tokens": LENGTH} | settled.without(option).options)
    assert_differs(
        *(msgspec.convert(subject.reference(each), list[Row]) for each in (plain, settled))
    )


def assert_refused(answer: Answer) -> None:
    evidence.current().compared = True
    if not answer.refusal:
        texts = [row.text for row in answer.rows]
        summary = f"GenAI must refuse this request, and answered {texts!r:.200}"
        raise Mismatch(summary, Fault.RUNTIME, output="not refused", field="refusal")


def assert_right(subject: CaseSubject, case: Case, rows: list[Row], *, locate: bool) -> None:
    """With `locate`, a mismatch asks optimum whether the export or the runtime is at fault."""
    if case.entry == "draws":
        _assert_frequencies(subject, case, rows)
    elif case.has_beams and case.has("stop_strings") and not case.is_echo_alone:
        _assert_no_beam_runs_on(case, rows)
    else:
        _assert_same(subject, case, rows, locate=locate)
    if case.entry == "stream":
        streamed = "".join(rows[0].chunks)
        if streamed != rows[0].text:
            summary = f"The streamer got {streamed!r}, and the answer is {rows[0].text!r}"
            summary += ", which ends sooner" * streamed.startswith(rows[0].text)
            raise Mismatch(summary, Fault.RUNTIME, output=streamed, field="chunks")


def _assert_same(subject: CaseSubject, case: Case, rows: list[Row], *, locate: bool) -> None:
    has_scores = _has_scores(subject, case)

    def comparable(row: Row) -> Row:
        text = row.text.rstrip() if case.has("stop_strings") else row.text
        score = row.score if has_scores else None
        return replace(row, text=text, score=score, is_beam=row.is_beam and has_scores)

    def ask(*, optimum: bool) -> Reference:
        found = subject.reference(case, _drawn(subject, case, rows), optimum=optimum)
        # Some releases carry dead beams along, which have no token to choose either.
        if any(row["is_cornered"] for row in found) and not case.has_beams:
            raise no_evidence("its options leave no token to choose.")
        return [comparable(row) for row in msgspec.convert(found, list[Row])]

    reference = ask(optimum=False)
    # The tokenizer has tests of its own.
    prompts = [row.prompt_tokens for row in reference] + [[]] * len(rows)
    output = Output(
        [
            replace(comparable(row), prompt_tokens=ids)
            for row, ids in zip(rows, prompts, strict=False)
        ],
        margin_for(subject.stages.runtime.properties(subject.backend(case))),
        (lambda: ask(optimum=True)) if locate else None,
        is_tiny=True,
        length_penalty=case.options.get("length_penalty", 1.0),
    )
    has_tokens = case.entry == "tokens" and not case.has("stop_strings")
    (assert_same_tokens if has_tokens else assert_same_text)(reference, output)


def _drawn(subject: CaseSubject, case: Case, rows: list[Row]) -> list[list[int]]:
    if not (case.is_sampled and case.entry == "tokens"):
        return []
    trimmed = _trimmed_tokens(subject, case)
    if not (case.options | case.as_if).get("echo"):
        return [row.tokens + trimmed for row in rows]
    plain = subject.reference(case.without("do_sample", "num_return_sequences"))
    lengths = [len(row["prompt_tokens"]) for row in plain for _ in range(case.sequences)]
    return [row.tokens[length:] + trimmed for row, length in zip(rows, lengths, strict=False)]


def _trimmed_tokens(subject: CaseSubject, case: Case) -> list[int]:
    """The white space that ends a stop string is drawn too, though GenAI does not return it."""
    for stop in case.options.get("stop_strings", ()):
        if space := stop.removeprefix(stop.rstrip()):
            spelling = replace(case, prompts=(space,), options={"max_new_tokens": 1}, as_if={})
            return list(subject.reference(spelling)[0]["prompt_tokens"])
    return []


def _has_scores(subject: CaseSubject, case: Case) -> bool:
    if case.pipeline == "whisper" or case.has("echo", "stop_strings") or "nudge" in case.as_if:
        return False
    is_raw = satisfied("openvino-genai>=2026.2", subject.stages.runtime.packages)
    is_asked = case.has("logprobs") and (is_raw or not case.has(*_CHANGE_SCORES))
    return (case.has_beams or is_asked) and not case.as_if.get("has_wrong_scores")


def _assert_frequencies(subject: CaseSubject, case: Case, rows: list[Row]) -> None:
    (row,) = subject.reference(case)
    if row["is_cornered"]:
        raise no_evidence("its options leave no token to choose.")
    evidence.current().compared = True
    counts, draws = Counter(each.text for each in rows), _DRAWS * _SEEDS
    for text in sorted({*counts, *row["chances"]}):
        chance = min(1.0, row["chances"].get(text, 0.0))
        spread = _DEVIATIONS * (math.sqrt(draws * chance * (1 - chance)) + (chance > 0))
        if abs(counts[text] - draws * chance) > spread:
            summary = f"{text!r} came {counts[text]} times in {draws}, at a chance of {chance:.3g}"
            raise Mismatch(summary, Fault.RUNTIME, output=text, field="frequencies")


def _assert_no_beam_runs_on(case: Case, rows: list[Row]) -> None:
    """Releases of transformers differ in how a stop string ends a beam, so this is a property."""
    assert_equal([max(1, len(case.prompts)) * case.sequences], [len(rows)], Fault.RUNTIME)
    is_included = case.has("include_stop_str_in_output")
    for row in [] if case.has("echo") else rows:
        for stop in case.options["stop_strings"]:
            # The tokens of the tiny vocabulary have up to three letters.
            if stop in row.text[: -len("the") if is_included else -len("he")]:
                summary = f"A beam runs past the stop string {stop!r}: {row.text!r}"
                raise Mismatch(summary, Fault.RUNTIME, output=row.text, field="text")
