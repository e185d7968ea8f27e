"""`genai-compat check`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genai_compat.check import preflight
from genai_compat.check.answer import answer
from genai_compat.check.asking import ModelOptions
from genai_compat.check.combinations import first_combinations
from genai_compat.check.question import TESTS, Question
from genai_compat.check.trials import Inquiry
from genai_compat.check.verdict import status_of
from genai_compat.cli.options import CellOptions
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, ExitStatus
from genai_compat.redaction import redact
from genai_compat.running.suite import RunPlan


def command(
    model: ModelOptions,
    cell: CellOptions,
    tests: Annotated[list[str] | None, Argument(metavar="[-- TEST_ID...]")] = None,
    env: Annotated[
        Path | None,
        Option(metavar="PYTHON|FREEZE", exists=True, help="Try these versions of yours first."),
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", file_okay=False, help="Where the results go.")
    ] = Path("results"),
) -> int:
    """Find out which versions work for your own model."""
    question = replace(model.question(), ov_config=json.loads(cell.ov_config or "{}"))
    choice = cell.choice()
    _validate(question, tests or [], out)
    with lease():
        preflight.require_room(question)
        preflight.require_fitting_prompts(question)
        first = first_combinations(choice, question, env)
        newest = first[-1].runtime if cell.runtimes else choice.matrix.runtimes[-1]
        if refusal := preflight.pipeline_refusal(question.source, (newest or first[-1].cell).spec):
            print(refusal)
            return ExitStatus.INCOMPATIBLE
        plan = RunPlan(
            out=out,
            device=cell.device,
            pytest_arguments=(*(tests or [str(TESTS)]), "--tb=no"),
            brief=True,
            command=("check", *model.arguments(question)),
        )
        inquiry = Inquiry(_within_limits(question, cell), choice, plan, is_whole=not tests)
        trials = inquiry.trials(first)
    print(redact("\n".join(answer(inquiry, trials))))
    return status_of(trials)


def _validate(question: Question, tests: list[str], out: Path) -> None:
    for test in tests:
        if not test.startswith("tests/check/"):
            raise BadInput(f"{test} is not the id of a test of check. Give one MODEL at a time.")
    model = question.model
    folders = (model.folder, question.source.folder, (model.adapter or model).folder)
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise BadInput(
            f"The results would go into the model's folder. Choose --out elsewhere than {out}."
        )


def _within_limits(question: Question, cell: CellOptions) -> Question:
    for_the_npu = question.sizes.MAX_PROMPT_LEN
    limits = {
        question.why_longest: question.longest,
        "for lack of memory": preflight.longest_in_memory(question),
    }
    if (cell.device or "").upper().startswith("NPU"):
        limits["beyond the NPU's MAX_PROMPT_LEN"] = for_the_npu
    why = min(limits, key=limits.__getitem__)
    return replace(question, longest=limits[why], why_longest=why)
