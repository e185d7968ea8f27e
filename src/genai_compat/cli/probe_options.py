"""What `bisect` and `blame` share: the options that choose a probe, and how the answer is given."""

import json
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from genai_compat import shell
from genai_compat.bisecting.prober import Prober, prober_for
from genai_compat.bisecting.probes import CommandProbe, Probe, SuiteProbe
from genai_compat.cli.options import CellOptions, PytestArguments
from genai_compat.cli.output import deliver
from genai_compat.cli.run import SuiteOptions
from genai_compat.errors import BadInput
from genai_compat.paths import PROJECT
from genai_compat.redaction import redact
from genai_compat.report import markdown
from genai_compat.report.document import Document

RUNNING_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    pytest_arguments: PytestArguments = None
    shell_command: Annotated[
        str | None,
        Option("--command", metavar="CMD", help="The probe. 0 is good, 125 cannot be tested."),
    ] = None
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Probe with a Hub id or a folder.")
    ] = None
    suites: Annotated[
        list[str] | None, Option("--suite", metavar="NAME", help="Probe with it. Repeatable.")
    ] = None
    keyword: Annotated[
        str | None, Option("-k", metavar="EXPRESSION", help="Probe with the tests that match.")
    ] = None
    quick: Annotated[bool, Option("--quick", help="Tiny models only; no download.")] = False
    repeat: Annotated[
        int,
        Option("--repeat", metavar="N", min=1, max=1000, help="Run each probe N times."),
    ] = 1
    fresh: Annotated[bool, Option("--fresh", help="Do not resume an interrupted search.")] = False
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of Markdown.")] = False

    def prober(self, cell: CellOptions, *question: object) -> AbstractContextManager[Prober]:
        return prober_for(self._probe(cell), self.repeat, question, fresh=self.fresh)

    def answer(self, document: Document, data: Mapping[str, object]) -> None:
        text = markdown.render(document, markdown.ISSUE_BYTES)
        if self.as_json:
            text = json.dumps({**data, "markdown": text}, indent=1) + "\n"
        deliver(text, None)

    def _probe(self, cell: CellOptions) -> Probe:
        arguments = [*self._model_arguments(), *(self.pytest_arguments or ())]
        arguments += ["-k", self.keyword] if self.keyword else []
        command = (self.shell_command or "").strip()
        if bool(command) == bool(arguments or self.suites or self.quick):
            raise BadInput(
                "Give one probe: either --command, or tests by --model, --suite, -k or `-- TESTS`."
            )
        if command and (cell.device or cell.ov_config or cell.runtimes):
            raise BadInput("--device, --ov-config and --runtime steer tests, not a --command.")
        if command:
            return CommandProbe(command)
        suite = SuiteOptions(
            pytest_arguments=arguments, suites=self.suites, quick=self.quick, no_known_issues=True
        )
        return SuiteProbe(suite.settings(cell))

    def _model_arguments(self) -> list[str]:
        if not self.model:
            return []
        folder = Path(self.model).expanduser()
        model = folder.absolute() if folder.is_dir() else self.model
        return [str(PROJECT / "tests" / "check"), f"--model={model}"]


def command_lines(*options: str, prefix: str = "") -> list[str]:
    """The command as it was typed, with further options."""
    subcommand, *rest = (redact(word) for word in sys.argv[1:] if word != "--json")
    return (prefix + shell.join(["genai-compat", subcommand, *options, *rest])).splitlines()
