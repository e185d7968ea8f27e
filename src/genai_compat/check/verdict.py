"""From the runs of a user's model to an answer that they can act on."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from genai_compat.check.question import Question
from genai_compat.errors import ExitStatus
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS, openvino_pins
from genai_compat.models.recipe import Recipe
from genai_compat.pipelines.folders import export_arguments
from genai_compat.results.format import AGREEING, FAILING
from genai_compat.results.messages import gist
from genai_compat.running.suite import Execution
from genai_compat.versions import OPENVINO_TRIO

# These decide the export. pip would otherwise bring today's, with which an old one does not import.
_EXPORTING = ("optimum", "nncf", "onnx", "torch", "torchvision", "pillow", "sentencepiece")
_STAMP = re.compile(r'<(\w+)_version value="([\w.+]+)')
_STAMPED = {"optimum_intel": OPTIMUM_INTEL, "transformers": TRANSFORMERS, "Runtime": "openvino"}
_LONGEST_CAUSE = 200


@dataclass(frozen=True)
class Trial:
    """One combination, tried or refused beforehand."""

    label: str
    run: Execution | None = None
    refusal: str = ""

    @property
    def status(self) -> ExitStatus:
        if self.run is None:
            return ExitStatus.INCOMPATIBLE
        ran = self.run.result and any(test.outcome in AGREEING for test in self.run.result.tests)
        return self.run.status or (ExitStatus.OK if ran else ExitStatus.COULD_NOT_TEST)

    @property
    def causes(self) -> list[str]:
        if self.run is None or self.run.result is None:
            return [self.refusal or (self.run.problem if self.run else "")]
        failures = [test for test in self.run.result.tests if test.outcome in FAILING]
        causes = (
            f"{test.outcome}{f' at {test.stage}' if test.stage else ''}: "
            f"{gist(test.message)[:_LONGEST_CAUSE]}"
            for test in failures
        )
        return [*dict.fromkeys(causes), *self.run.result.problems]


def status_of(trials: Sequence[Trial]) -> ExitStatus:
    """One combination that works is an answer. With none, an untested one might have been."""
    statuses = {trial.status for trial in trials}
    order = (ExitStatus.BAD_USAGE, ExitStatus.OK, ExitStatus.INCOMPATIBLE)
    return next((status for status in order if status in statuses), ExitStatus.COULD_NOT_TEST)


def answer(question: Question, trials: Sequence[Trial], device: str) -> Iterator[str]:
    """`trials` run from the most wanted combination to the least."""
    model = question.model
    is_compared = question.reference or not model.is_exported
    good = "works" if is_compared else "loads"
    yield f"{model.name} ({model.model_type})"
    if model.is_exported:
        yield f"Exported by {exporter_of(Path(model.name))}."
    words = {ExitStatus.OK: good, ExitStatus.INCOMPATIBLE: "fails"}
    for trial in trials:
        yield f"  {words.get(trial.status, 'not tested'):<10}  {trial.label}"
        yield from (f"{'':16}{cause}" for cause in trial.causes if trial.status)
    working = [trial for trial in trials if trial.status is ExitStatus.OK]
    yield ""
    conditions = f"on {device}, at f32 and at the default precision"
    if model.is_exported:
        yield from _runtime_advice(trials, working, f"{good} {conditions}")
        if not is_compared:
            yield "Its output was not compared with anything. For that, add --reference MODEL."
    elif working:
        yield f"It works {conditions}, exported like this with {working[0].label}:"
        yield f"  {_install_line(working[0])}"
        yield f"  {_export_command(question)}"
    else:
        yield f"No combination was seen to work on {device}."


def exporter_of(folder: Path) -> str:
    """From the stamps at the end of the largest graph."""
    graph = max(folder.glob("openvino*model.xml"), key=lambda path: path.stat().st_size)
    stamps = dict(_STAMP.findall(graph.read_text(encoding="utf-8", errors="replace")))
    found = [f"{name} {stamps[stamp]}" for stamp, name in _STAMPED.items() if stamp in stamps]
    return ", ".join(found) or "a tool that left no version in it"


def _runtime_advice(trials: Sequence[Trial], working: Sequence[Trial], how: str) -> Iterator[str]:
    newest = max(trials, key=_genai_release)
    again = "Re-export it: `genai-compat check MODEL`, on its checkpoint, prints the command."
    if not working:
        is_tested = any(trial.status is ExitStatus.INCOMPATIBLE for trial in trials)
        yield f"It runs on none of these. {again}" if is_tested else "It could not be tested."
        return
    best = max(working, key=_genai_release)
    release = ".".join(map(str, _genai_release(best)))
    if _genai_release(best) == _genai_release(newest):
        yield f"Upgrade to GenAI {release}, where it {how}:"
    else:
        if newest.status is ExitStatus.INCOMPATIBLE:
            yield f"It fails on the newest GenAI tried. {again}"
        yield f"Or stay on GenAI {release}, the last where it {how}:"
    yield f"  {shlex.join(['pip', 'install', *openvino_pins(release)])}"


def _genai_release(trial: Trial) -> tuple[int, ...]:
    result = trial.run.result if trial.run else None
    version = result.runtime_packages.get(GENAI, "") if result else ""
    return tuple(map(int, re.findall(r"\d+", version)[:4]))


def _install_line(trial: Trial) -> str:
    assert trial.run
    assert trial.run.result
    packages, runtime = trial.run.result.packages, trial.run.result.runtime_packages
    names = (TRANSFORMERS, OPTIMUM_INTEL, *_EXPORTING, *OPENVINO_TRIO)
    line = _pip(packages, names)
    if runtime != packages:
        line += f"\n  {_pip(runtime, OPENVINO_TRIO)}  # where it is to run"
    return line


def _pip(packages: dict[str, str], names: Sequence[str]) -> str:
    pins = (f"{name}=={packages[name].split('+')[0]}" for name in names if name in packages)
    return shlex.join(["pip", "install", *pins])


def _export_command(question: Question) -> str:
    model = question.model
    recipe = Recipe(
        model.name, model.pipeline, model.checkpoint, weight_format=question.weight_format
    )
    trust = ["--trust-remote-code"] * question.trust_remote_code
    options = ["--model", model.name, *export_arguments(recipe), *trust]
    return shlex.join(
        ["optimum-cli", "export", "openvino", *options, f"{Path(model.name).name}-ov"]
    )
