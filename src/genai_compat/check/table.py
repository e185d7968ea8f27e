"""What one trial tried, how that came out, and what it left untried."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap

from genai_compat.check import diffusion, gguf_file
from genai_compat.check.combinations import is_older
from genai_compat.check.question import GENERATORS
from genai_compat.check.verdict import Trial, is_about_ids, shows_nothing
from genai_compat.known.issues import KnownIssue
from genai_compat.known.lookup import suspects
from genai_compat.matrix.spec import TRANSFORMERS
from genai_compat.models.lengths import ANSWER_TOKENS, boundaries, context_length
from genai_compat.models.settings import own_settings
from genai_compat.results.format import AGREEING, Fault, Outcome, Record
from genai_compat.results.messages import gist

_LONGEST_CAUSE = 400
_ISSUES_NAMED = 2
_WIDTH = 44


def table(trial: Trial) -> Iterator[str]:
    """A row for each topic, precision and outcome."""
    tests = sorted((test for test in trial.tests if "is_hidden" not in test.details), key=_place)
    rows = [("Tried", "Weights, precision", "Outcome")]
    for (topic, how, word), group in groupby(tests, _key):
        alike = list(group)
        rows.append((topic + _cases(alike), how, _drift(alike) if word == "exact" else word))
    wrapped = [(wrap(row[0], _WIDTH, subsequent_indent="  "), row[1], row[2]) for row in rows]
    first = max(len(line) for row in wrapped for line in row[0])
    second = max(len(how) for _, how, _ in rows)
    for (what, *more), how, outcome in wrapped:
        yield from (f"{what:<{first}}  {how:<{second}}  {outcome}", *more)


def causes(trial: Trial) -> Iterator[str]:
    """Each failure with its test and precision, and the known issues that could explain it."""
    if trial.refusal or trial.run is None:
        yield trial.refusal
        return
    # An export that does not load fails every test with the same words.
    alike: dict[str, list[Record]] = {}
    for test in trial.failures:
        alike.setdefault(_cause(test), []).append(test)
    for cause, (test, *others) in alike.items():
        how = f" ({test.details['precision']})" if "precision" in test.details else ""
        more = f" and {len(others)} more" if others else ""
        yield f"{test.id}{how}{more}"
        yield f"  {cause}"
        yield from (f"  {line}" for line in _advice(trial, test))
    yield from filter(None, [trial.run.problem, *(trial.result.problems if trial.result else ())])


def untried(trial: Trial) -> Iterator[str]:
    question, source = trial.question, trial.question.source
    if not (question.is_compared and trial.result):
        return
    if source.is_diffusion:
        yield from diffusion.untried(question)
        return
    if source.pipeline in GENERATORS:
        yield from _untried_lengths(trial)
    if not question.uncompressed:
        yield "a comparison token for token: it needs fp32 weights, so check the checkpoint too"
    if not question.uncompressed and source.pipeline == "whisper":
        yield "speech of over 30 s in one piece, for the same reason"
    if question.export_flags:
        yield (
            f"optimum-intel's own {question.weight_format} recipe for this model, which calibrates "
            "on a data set. Export with that, and check the folder with --reference"
        )
    if not source.tokenizer_file:
        yield "the tokenizer against tokenizer.json, which the model lacks"
    if source.generation_config.get("do_sample"):
        yield "sampled answers: the sampling settings were compared, and the answers were greedy"
    vouching = trial.witness.mix.transformers if trial.witness else None
    if is_older(vouching or trial.result.packages.get(TRANSFORMERS, "0"), source):
        release = ".".join(map(str, source.saved_by))
        yield f"transformers {release}, which saved the checkpoint and may read it differently"


def _untried_lengths(trial: Trial) -> Iterator[str]:
    question, config = trial.question, trial.question.source.config
    tried = max(length.tokens for length in question.lengths) + ANSWER_TOKENS
    context = context_length(config)
    why = question.why_longest
    for name, tokens in boundaries(config, question.prefill_chunk).items():
        if tokens >= tried:
            yield f"the {name} at {tokens:,} tokens, {why}"
    if context is None or tried < context:
        limit = f" (it takes {context:,})" if context else ""
        yield f"more than {tried:,} tokens{limit}, to save time. Give such prompts with --prompts"


def _place(test: Record) -> tuple[object, ...]:
    details = test.details
    return "as_used" in details, test.id.partition("::")[0], _key(test)


def _key(test: Record) -> tuple[str, str, str]:
    details = test.details
    how = ", ".join(str(details[name]) for name in ("weights", "precision") if name in details)
    return str(details.get("topic") or test.id.rpartition("::")[2]), how, _word(test)


def _word(test: Record) -> str:
    if test.outcome in AGREEING:
        return str(test.details.get("word", "exact"))
    if test.outcome is Outcome.UNSUPPORTED or shows_nothing(test):
        return "not tested"
    return "DIFFERS" if test.outcome is Outcome.MISMATCH else str(test.outcome).upper()


def _cases(tests: list[Record]) -> str:
    named = (
        test.details.get("case")
        or (test.outcome not in AGREEING and test.details.get("failing_case"))
        for test in tests
    )
    cases = sorted({str(case) for case in named if case}, key=lambda case: case.zfill(9))
    return f": {', '.join(cases)}" if cases else ""


def _drift(tests: list[Record]) -> str:
    """With the figures of the test that came nearest to its limit."""
    measured = [test.details for test in tests if test.details.get("drift")]
    if not measured:
        return "exact"
    worst = max(measured, key=lambda each: float(each["drift"]) / float(each["limit"]))
    moved, answers = (
        sum(float(test.details.get(name, 0)) for test in tests) for name in ("moved", "answers")
    )
    where = f" in {moved:g} of {answers:g}" if answers else ""
    return f"drifts{where}, by {float(worst['drift']):.2g} (limit {float(worst['limit']):.2g})"


def _cause(test: Record) -> str:
    stage = f" at {test.stage}" if test.stage else ""
    key = test.details.get("setting")
    named = f"GenAI does not honour {key}. " if key and test.outcome is Outcome.MISMATCH else ""
    return f"{named}{test.outcome}{stage}: {gist(test.message)[:_LONGEST_CAUSE]}"


def _advice(trial: Trial, test: Record) -> Iterator[str]:
    assert trial.result
    source = trial.question.source
    if remedy := test.details.get("remedy"):
        yield f"Remedy: {remedy}"
    if test.fault is Fault.REFERENCE and trial.witness:
        yield f"Remedy: Export with transformers {trial.witness.mix.transformers}."
        return
    named = {"num_beams", test.details.get("setting")}
    own = own_settings(source.generation_config)
    options = {key: own[key] for key in own if key in named or "::test_defaults[" in test.id}
    options |= source.read("scheduler/scheduler_config.json")
    options["system_message"] = "::test_chat[" in test.id
    found = suspects(trial.result, test, source.config, options)
    if source.gguf:
        # The faults of exports cannot touch it.
        found = [each for each in found if each.name in gguf_file.suspected_issues(source)]
    for issue in [each for each in found if _is_akin(each, test)][:_ISSUES_NAMED]:
        yield f"Perhaps known issue {issue.name}: {issue.reason}"
        if issue.remedy:
            yield f"Remedy: {issue.remedy}"


def _is_akin(issue: KnownIssue, test: Record) -> bool:
    """A tokenizer's fault explains only wrong ids, and only if it shows on GenAI's side."""
    patterns = [pattern for pattern in issue.tests if "test_tokenizers.py" in pattern]
    shows = any("test_transformers_" not in pattern for pattern in patterns)
    return not patterns or (shows and is_about_ids(test))
