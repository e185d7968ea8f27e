"""`genai-compat check`"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from msgspec import structs
from packaging.version import Version
from typer import Argument, Option

from genai_compat.check import preflight
from genai_compat.check.own_versions import own_versions
from genai_compat.check.prompts import read_prompts
from genai_compat.check.question import TESTS, Question
from genai_compat.check.verdict import Trial, answer, status_of
from genai_compat.cli.options import CellOptions
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CouldNotTest, ExitStatus
from genai_compat.matrix.adhoc import Wanted
from genai_compat.matrix.cells import Cell, Runtime
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.models.described import UnsupportedModel, describe
from genai_compat.running.suite import RunPlan, run_suite
from genai_compat.running.targets import find_targets

Combination = tuple[Cell, Runtime | None]
# Besides the three that make a cell, these can change an export or its output.
_ALSO_COPIED = ("torch", "optimum", "nncf", "tokenizers", "openvino", "openvino-tokenizers")


class WeightFormat(StrEnum):
    FP32 = "fp32"
    INT8 = "int8"
    INT4 = "int4"


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A Hub id, a checkpoint or an export.")],
    cell: CellOptions,
    reference: Annotated[
        str | None, Option(metavar="MODEL", help="The checkpoint to compare an export with.")
    ] = None,
    env: Annotated[
        Path | None,
        Option(metavar="PYTHON|FREEZE", exists=True, help="Try these versions of yours first."),
    ] = None,
    weight_format: Annotated[
        WeightFormat, Option(case_sensitive=False, help="Compressed weights are judged by WWB.")
    ] = WeightFormat.FP32,
    prompts: Annotated[
        Path | None, Option(metavar="FILE", help="Your prompts: text, .jsonl or .csv.")
    ] = None,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the code that comes with the model.")
    ] = False,
    out: Annotated[
        Path, Option(metavar="DIR", file_okay=False, help="Where the results go.")
    ] = Path("results"),
) -> int:
    """Find out which versions work for your own model."""
    trust = {"trust_remote_code": trust_remote_code}
    question = Question(
        prompts=tuple(read_prompts(prompts)) if prompts else (),
        model=describe(model, **trust),
        reference=describe(reference, **trust) if reference else None,
        weight_format=weight_format,
        **trust,
    )
    _validate(question, out)
    with lease():
        combinations = [*(_own(cell, env, question) if env else ()), *_chosen(cell, question)]
        try:
            newest = combinations[-1][1] if cell.runtimes else cell.choice().matrix.runtimes[-1]
            preflight.require_pipeline(question.model, (newest or combinations[-1][0]).spec)
        except UnsupportedModel as error:
            print(error)
            return ExitStatus.INCOMPATIBLE
        preflight.require_room(question.model)
        words = [question.model.name, f"--weight-format={weight_format}"]
        words += [f"--reference={question.reference.name}"] if question.reference else []
        words += [f"--prompts={prompts.absolute()}"] if prompts else []
        settings = RunPlan(
            out=out,
            device=cell.device,
            ov_config=cell.ov_config,
            pytest_arguments=(str(TESTS), "-q", "--tb=no", "-rN"),
            command=("check", *words, *["--trust-remote-code"] * trust_remote_code),
            test_options=question.pytest_arguments(out),
            overrides=question.overrides,
        )
        trials = list(_trials(_distinct(combinations), question, settings))
    print(*answer(question, trials, (cell.device or "CPU").upper()), sep="\n")
    return status_of(trials)


def _validate(question: Question, out: Path) -> None:
    model, reference = question.model, question.reference
    if reference and (reference.is_exported or not model.is_exported):
        raise BadInput("--reference names the checkpoint of a MODEL that is an exported folder.")
    for given in filter(None, (model, reference)):
        if Path(given.name).is_absolute() and out.resolve().is_relative_to(
            Path(given.name).resolve()
        ):
            raise BadInput(
                f"The results would go into the model's folder. Choose --out elsewhere than {out}."
            )


def _combinations(options: CellOptions) -> list[Combination]:
    targets = find_targets(options.choice())
    found = [(target.cell, runtime) for target in targets for runtime in target.runtimes]
    return found[::-1]


def _chosen(options: CellOptions, question: Question) -> list[Combination]:
    """Newest first. Unless told otherwise: each runtime for an export, and else a few cells."""
    choice = options.choice()
    if question.model.is_exported:
        is_set = options.runtimes or options.genai
        return _combinations(options if is_set else replace(options, runtimes=["all"]))
    if choice.every or choice.tags or choice.wanted != Wanted():
        return _combinations(options)
    releases = [each.mix.transformers for each in choice.matrix.cells]
    last_v4 = [release for release in releases if Version(release).major == 4][-1:]
    few = dict.fromkeys([releases[-1], choice.matrix.default.mix.transformers, *last_v4])
    return [
        each for release in few for each in _combinations(replace(options, transformers=[release]))
    ]


def _own(options: CellOptions, env: Path, question: Question) -> list[Combination]:
    versions = own_versions(env, options.choice().matrix)
    if GENAI not in versions:
        raise BadInput(f"--env: {env} has no {GENAI}.")
    mine = replace(options, every=False, tags=None, runtimes=None, candidates=None)
    if question.model.is_exported or not versions.keys() >= {TRANSFORMERS, OPTIMUM_INTEL}:
        return _combinations(replace(mine, runtimes=[versions[GENAI]]))
    pins = [f"{name}=={versions[name]}" for name in _ALSO_COPIED if name in versions]
    return _combinations(
        replace(
            mine,
            transformers=[versions[TRANSFORMERS]],
            optimum_intel=[versions[OPTIMUM_INTEL]],
            genai=[versions[GENAI]],
            candidates=pins,
        )
    )


def _distinct(combinations: Sequence[Combination]) -> list[Combination]:
    return [each for index, each in enumerate(combinations) if each not in combinations[:index]]


def _trials(
    combinations: Sequence[Combination], question: Question, settings: RunPlan
) -> Iterator[Trial]:
    for cell, runtime in combinations:
        label = f"GenAI {runtime.name if runtime else cell.mix.genai}"
        refusal = ""
        if not question.model.is_exported:
            mix = cell.mix
            label = f"transformers {mix.transformers}, optimum-intel {mix.optimum_intel}, {label}"
            label += "".join(
                f" with {value}" for key, value in cell.overrides.items() if key == "with"
            )
            # The run itself reports a cell that cannot be installed.
            with suppress(CouldNotTest):
                refusal = preflight.export_refusal(
                    question.model, cell, trust_remote_code=question.trust_remote_code
                )
        # With no runtime named, `check` would try an export on all of them.
        own = ("--runtime=own",) * (question.model.is_exported and not runtime)
        plan = structs.replace(settings, command=settings.command + own)
        run = None if refusal else run_suite(cell, runtime, plan, sys.stderr)
        yield Trial(label, run, refusal)
