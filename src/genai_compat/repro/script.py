"""Writing a failed test's recording as scripts, the shortest first."""

import ast
import math
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from genai_compat.redaction import redact
from genai_compat.repro import layout
from genai_compat.repro.arguments import NotPortable, Writer
from genai_compat.repro.comparisons import Comparison, Side, comparison_of
from genai_compat.repro.drafts import UNJUDGED, Draft
from genai_compat.repro.program import Program
from genai_compat.repro.steps import RecordedCall, Recording
from genai_compat.repro.tidying import tidied
from genai_compat.results.format import Outcome
from genai_compat.stages.calls import Call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.rows import RowData
from genai_compat.stages.workers import genai_adapter
from genai_compat.telemetry import TELEMETRY_OFF

_EXPLAINING = {"end_tokens", "is_beam", "score_rounding", "steps"}
_MESSAGE_LINES = 8
_RUNTIME_PACKAGES = ("numpy", "openvino", "openvino-genai", "openvino-tokenizers")
_SEGMENTS = '[(round(s["start"], 2), round(s["end"], 2), s["text"]) for s in value]'
_CANNOT_JUDGE = "The test derived its verdict from these answers. It failed with:"


@dataclass(frozen=True, kw_only=True)
class Failure:
    test: str
    error: BaseException
    had_ties: bool = False
    timeout: float = 0
    packages: Mapping[str, str]
    runtime_packages: Mapping[str, str]

    @property
    def outcome(self) -> Outcome | None:
        return self.error.outcome if isinstance(self.error, StageFailure) else None


def drafts(failure: Failure, recording: Recording) -> list[Draft]:
    found: dict[str, Draft] = {}
    for script in _scripts(failure, recording):
        draft = script.draft()
        found.setdefault(draft.text, draft)
    return list(found.values())


def _scripts(failure: Failure, recording: Recording) -> Iterator["_Script"]:
    """An answer may depend on earlier calls, and a twin may not fit, so there are second tries."""
    error = failure.error
    steps = [step for step in recording.steps if step.is_telling]
    # After a tie the outputs part for a harmless reason, which a script would take for the fault.
    comparison = None if failure.had_ties else comparison_of(error, steps)
    failed = [step for step in recording.steps if step.failure is error]
    unmade = recording.unmade.get(error) if isinstance(error, StageFailure) else None
    needed = [comparison.expected.step, comparison.actual.step] if comparison else failed
    last = max(map(recording.steps.index, needed), default=0)
    earlier = [step for step in recording.steps[:last] if step.is_genai and step in steps]
    for twins, extra in ((True, []), (True, earlier), (False, earlier)) if needed or unmade else ():
        script = _Script(failure, recording, twins=twins)
        if unmade:
            script.main.folder(unmade)
        else:
            script.write([step for step in recording.steps if step in needed or step in extra])
        yield script.comparing(comparison) if comparison else script.failing()
    if not (failed or unmade):
        if not steps:
            raise NotPortable("The test failed before it called a library.")
        for twins in (True, False):
            script = _Script(failure, recording, twins=twins)
            script.write(steps)
            yield script.printing()


class _Script:
    def __init__(self, failure: Failure, recording: Recording, *, twins: bool) -> None:
        self._failure, self._recording = failure, recording
        self.main = self._genai = Writer(recording, twins=twins)
        if failure.runtime_packages != failure.packages:
            self._genai = Writer(recording, twins=twins, maker=self.main)
        self._answers: dict[RecordedCall, Any] = {}
        self._idle_fields = set(RowData.__annotations__)
        self._status: int | None = None
        self._words: list[str] = []

    def write(self, steps: Sequence[RecordedCall]) -> None:
        # The reference comes first, since an export in this process patches transformers.
        for step in sorted(steps, key=lambda step: step.is_genai):
            is_hanging = step.failure and step.failure.outcome is Outcome.TIMEOUT
            timeout = self._failure.timeout if is_hanging else None
            self._answers[step] = self._writer(step).step(step, timeout)

    def comparing(self, comparison: Comparison) -> "_Script":
        sides = comparison.expected, comparison.actual
        self._idle_fields -= {comparison.field} if comparison.field else self._idle_fields
        if comparison.field == "segments":
            self._idle_fields.discard("text")
        expected, actual = self._in_main([(s.step, self._part(s, comparison)) for s in sides])
        program, tolerance = self.main.program, comparison.tolerance
        is_array = tolerance is not None and comparison.field != "score"
        program.heading("The comparison")
        program.need("import numpy as np")
        for name, value in (("expected", expected), ("actual", actual)):
            program.add(f"{name} = {'np.array(value)' if is_array else 'value'}", value=value)
        program.add('print(f"expected: {expected!r}\\nactual:   {actual!r}")')
        agree = "abs(expected - actual) <= tolerance"
        agree = f"expected.shape == actual.shape and ({agree}).all()" if is_array else agree
        verdict = "expected != actual" if tolerance is None else f"not ({agree})"
        program.add(f"sys.exit({verdict})", tolerance=tolerance)
        self._status = 1
        labels = zip(("expected: ", "actual:   "), sides, strict=True)
        self._words = [label + _printed(side.value, comparison) for label, side in labels]
        return self

    def failing(self) -> "_Script":
        """It ends by itself, with the library's error."""
        self._idle_fields = _EXPLAINING
        for step, answer in self._answers.items():
            if answer is not None:
                self._writer(step).program.add("print(answer)", answer=answer)
        self._in_main([])
        message = str(self._failure.error)
        if self._failure.outcome is Outcome.TIMEOUT:
            self._words = ["Timeout ("]
        elif self._failure.outcome is Outcome.CRASH:
            self._words = ["Fatal Python error"] * ("died of" in message)
        else:
            # Paths differ, and a traceback may put a module before the error's name.
            self._words = [max(re.split(r"\S*[/\\]\S*|\n|^\w+: ", message), key=len).strip()]
        return self

    def printing(self) -> "_Script":
        self._idle_fields = _EXPLAINING
        shown = [(step, answer) for step, answer in self._answers.items() if answer is not None]
        answers, program = self._in_main(shown), self.main.program
        program.heading("The answers")
        for (step, _), answer in zip(shown, answers, strict=True):
            label = "GenAI:    " if step.is_genai else "reference:"
            program.add("print(label, answer)", label=label, answer=answer)
        program.add("print(first, message)", first=_CANNOT_JUDGE, message=self._message()[0])
        program.add("sys.exit(status)", status=UNJUDGED)
        rows = (step.answer for step, _ in shown if not step.is_genai)
        references = (row for each in rows if isinstance(each, list) for row in each)
        texts = [repr(row["text"]) for row in references if isinstance(row, dict) and "text" in row]
        self._status, self._words = UNJUDGED, [_CANNOT_JUDGE, *texts]
        return self

    def draft(self) -> Draft:
        imports, body = self._code(self.main.program)
        head = [*self._comment(), "", *self._start(imports)]
        if self._genai is not self.main and self._genai.program.statements:
            own_imports, own_body = self._code(self._genai.program)
            own_libraries = [each for each in own_imports if not layout.is_standard(each)]
            head = [*self._comment(), "", *self._start(imports + own_imports)]
            head += [
                "",
                "# GenAI runs in an environment of its own.",
                'if sys.argv[1:] == ["genai"]:',
            ]
            head += [f"    {line}" for line in layout.import_lines(own_libraries)]
            head += [layout.laid_out(own_body, "    "), ""]
        libraries = layout.import_lines([each for each in imports if not layout.is_standard(each)])
        folder = 'os.chdir(tempfile.mkdtemp(prefix="repro-", dir="."))'
        text = "\n".join([*head, *libraries, folder, "", layout.laid_out(body), ""])
        return Draft(redact(text), self._status, self._words)

    def _writer(self, step: RecordedCall) -> Writer:
        return self._genai if step.is_genai else self.main

    def _part(self, side: Side, comparison: Comparison) -> Any:
        writer, value = self._writer(side.step), self._answers[side.step]
        for key in side.keys:
            value = writer.unfolder.item(value, key)
        if comparison.field == "segments":
            return writer.program.expression(_SEGMENTS, value=value)
        return value

    def _in_main(self, values: Sequence[tuple[RecordedCall, Any]]) -> list[Any]:
        """These values in the main program. GenAI's own process passes its share on in a file."""
        main, genai = self.main.program, self._genai.program
        if genai is main or not genai.statements:
            return [value for _, value in values]
        main.heading("GenAI")
        main.add("subprocess.run(command, check=True)", command=self._runtime_command())
        main.need("import subprocess")
        passed = [value for step, value in values if step.is_genai]
        if passed:
            for program in (main, genai):
                program.need("import pickle", "from pathlib import Path")
            genai.add('Path("answers").write_bytes(pickle.dumps(answers))', answers=passed)
        genai.add("sys.exit()")
        answers = main.assign(
            "answers", main.expression('pickle.loads(Path("answers").read_bytes())')
        )
        taken = (self.main.unfolder.item(answers, index) for index in range(len(passed)))
        return [next(taken) if step.is_genai else value for step, value in values]

    def _runtime_command(self) -> list[Any]:
        packages, python = self._failure.runtime_packages, "{}.{}".format(*sys.version_info)
        pins = [
            f"--with={name}=={packages[name]}" for name in _RUNTIME_PACKAGES if name in packages
        ]
        # `uv run` says where uv is, which need not be on PATH.
        uv = self.main.program.expression('os.environ.get("UV", "uv")')
        isolated = [uv, "run", "--isolated", "--no-project", f"--python={python}"]
        return [*isolated, *pins, "python", ast.Name("__file__"), "genai"]

    def _code(self, program: Program) -> tuple[list[ast.stmt], list[ast.stmt]]:
        statements = tidied(program, self._idle_fields)
        imports: list[ast.stmt] = [
            s for s in statements if isinstance(s, ast.Import | ast.ImportFrom)
        ]
        return imports, [each for each in statements if each not in imports]

    def _start(self, imports: list[ast.stmt]) -> list[str]:
        """What must happen before any library is imported."""
        start = Program()
        start.need("import os", "import sys", "import tempfile")
        variables = TELEMETRY_OFF | self._variables()
        settings = ", ".join(f"{name}={value!r}" for name, value in variables.items())
        lines = [f"os.environ.update({settings})"]
        if self._failure.outcome is Outcome.CRASH:
            lines.append("faulthandler.enable()")
            start.need("import faulthandler")
        standard = [*start.imports.values(), *filter(layout.is_standard, imports)]
        return [
            *layout.import_lines(standard),
            "",
            layout.laid_out(ast.parse("\n".join(lines)).body),
        ]

    def _variables(self) -> dict[str, str]:
        """Those that the harness gives GenAI's process."""
        kept = (each for step in self._answers for each in step.call.arguments.values())
        properties: list[Any] = [
            each.arguments.get("properties") for each in kept if isinstance(each, Call)
        ]
        found = (
            genai_adapter.variables(self._failure.runtime_packages, p) for p in properties if p
        )
        return {name: value for variables in found for name, value in variables.items()}

    def _message(self) -> list[str]:
        message = str(self._failure.error) or type(self._failure.error).__name__
        for path in (*self._recording.folders, *self._recording.harness_folders):
            message = message.replace(str(path), "...")
        return [line for line in message.splitlines() if line.strip()][:_MESSAGE_LINES] or [""]

    def _comment(self) -> list[str]:
        """Indented, a line cannot pass for the metadata or for the file's encoding."""
        message = self._message()[: 1 if self._status else None]
        lines = (
            line if line.isprintable() else ascii(line) for line in [self._failure.test, *message]
        )
        wrapped = (textwrap.wrap(line, layout.WIDTH - 4, max_lines=3) for line in lines)
        return [
            "# Run this with `uv run`. It shows the failure of",
            *(f"#   {each}" for parts in wrapped for each in parts),
        ]


def _printed(value: Any, comparison: Comparison) -> str:
    """How the script's print of the value must begin. The last digits of a number may vary."""
    if comparison.field == "segments":
        return repr(eval(_SEGMENTS, {"value": value}))
    if comparison.tolerance is None:
        return repr(value)
    whole, point, decimals = repr(value).partition(".")
    digits = math.ceil(-math.log10(comparison.tolerance or 1))
    return whole + point + decimals[: max(0, digits)] if comparison.field == "score" else ""
