"""From the trials of a user's model to an answer that they can act on."""

import re
from collections.abc import Iterable, Iterator, Sequence

from genai_compat.check import exports, lines, table
from genai_compat.check.trials import Inquiry
from genai_compat.check.verdict import Trial
from genai_compat.errors import ExitStatus
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS

_AGAIN = "Re-export it: `genai-compat check MODEL`, on its checkpoint, prints the command."


def answer(inquiry: Inquiry, trials: Sequence[Trial]) -> Iterator[str]:
    """`trials` run from the most wanted combination to the least."""
    model = inquiry.question.model
    yield f"{model.name} ({model.model_type})"
    if model.adapter:
        yield f"With the adapter {model.adapter.name}."
    if model.is_exported:
        yield f"Exported by {exports.exporter_of(model.folder)}."
    for trial in trials:
        yield f"  {_word(trial, inquiry):<11}  {_label(trial)}"
        yield from _indented(_reasons(trial, inquiry), 6)
    best = _best(trials, is_exported=model.is_exported)
    shown = best or next((trial for trial in trials if trial.tests), None)
    if shown:
        yield from ("", f"With {_label(shown)}{_conditions(best, ', and ') if best else ''}:")
        yield from _indented(table.table(shown), 2)
        yield from _indented((f"Not tried: {each}." for each in table.untried(shown)), 2)
    yield ""
    yield from _conclusion(inquiry, trials, best)


def _best(trials: Sequence[Trial], *, is_exported: bool) -> Trial | None:
    """The most wanted that works; for an export, the newest. One that needs no remedy wins."""
    working = [trial for trial in trials if trial.status is ExitStatus.OK]
    if is_exported:
        return max(working, key=_genai_release, default=None)
    return min(working, key=lambda trial: len(trial.conditions), default=None)


def _conclusion(inquiry: Inquiry, trials: Sequence[Trial], best: Trial | None) -> Iterator[str]:
    question, device = inquiry.question, inquiry.device
    is_tested = any(trial.status is ExitStatus.INCOMPATIBLE for trial in trials)
    if not inquiry.is_whole:
        yield "Only the chosen tests ran, so this is no verdict on the model."
    elif best is None and question.model.is_exported:
        yield f"It runs rightly on none of these. {_AGAIN}" if is_tested else "It was not tested."
    elif best is None:
        yield f"No combination was seen to work on {device}."
    else:
        yield _verdict(best, device)
        if question.model.is_exported:
            yield from _runtime_advice(trials, best)
        yield from ("", *_indented(lines.shell_lines(best), 2))
        yield from ("", *_indented(lines.python_lines(best, device), 2))


def _verdict(trial: Trial, device: str) -> str:
    conditions = _conditions(trial, ", with ")
    if not trial.question.is_compared:
        return (
            f"It loads on {device}{conditions}. Its output was not compared with anything. "
            "For that, add --reference MODEL."
        )
    used = [test.details for test in trial.tests if test.details.get("as_used")]
    how = f"in {used[0]['precision']} with {used[0]['weights']} weights"
    drifts = any(details.get("drift") for details in used)
    as_used = (
        f"drifts {how}, within this model's own limit" if drifts else f"the same answers {how}"
    )
    exact = "" if not trial.question.uncompressed else "exact in f32"
    exact += " on the CPU" * bool(exact and not device.startswith("CPU"))
    found = ", ".join(filter(None, [exact, as_used]))
    return f"It works{conditions}. On {device}: {found}."


def _runtime_advice(trials: Sequence[Trial], best: Trial) -> Iterator[str]:
    newest, release = max(trials, key=_genai_release), ".".join(map(str, _genai_release(best)))
    if _genai_release(best) == _genai_release(newest):
        yield f"Upgrade to GenAI {release}:"
        return
    if newest.status is ExitStatus.INCOMPATIBLE:
        yield f"It fails on the newest GenAI tried. {_AGAIN}"
    yield f"Or stay on GenAI {release}, the last where it does:"


def _reasons(trial: Trial, inquiry: Inquiry) -> Iterator[str]:
    """Why it fails, or why it needs a remedy."""
    yield from table.causes(trial.plain or trial)
    if cell := inquiry.cell_in_range(trial):
        yield f"In the exporter's range: --transformers {cell.mix.transformers}"


def _word(trial: Trial, inquiry: Inquiry) -> str:
    if trial.status is not ExitStatus.OK:
        return "fails" if trial.status is ExitStatus.INCOMPATIBLE else "not tested"
    if not inquiry.is_whole:
        return "passes"
    return ("works" if trial.question.is_compared else "loads") + ", with" * bool(trial.conditions)


def _conditions(trial: Trial, joint: str) -> str:
    return joint + " and ".join(trial.conditions) if trial.conditions else ""


def _label(trial: Trial) -> str:
    """By what really ran, where anything did."""
    cell, runtime = trial.combination.cell, trial.combination.runtime
    declared = {TRANSFORMERS: cell.mix.transformers, OPTIMUM_INTEL: cell.mix.optimum_intel}
    packages = declared | {GENAI: cell.mix.genai} | (trial.result.packages if trial.result else {})
    genai = f"GenAI {runtime.name if runtime else packages[GENAI]}"
    if trial.question.model.is_exported:
        return genai
    if trial.question.model.gguf:
        return f"{genai}, against transformers {packages[TRANSFORMERS]}"
    builds = f" with {cell.overrides['with']}" if "with" in cell.overrides else ""
    return ", ".join([*(f"{name} {packages[name]}" for name in declared), genai]) + builds


def _genai_release(trial: Trial) -> tuple[int, ...]:
    version = trial.result.runtime_packages.get(GENAI, "") if trial.result else ""
    return tuple(map(int, re.findall(r"\d+", version)[:4]))


def _indented(texts: Iterable[str], width: int) -> Iterator[str]:
    return (" " * width + text for text in texts)
