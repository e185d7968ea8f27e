"""Setting up the run: the stages, and proof that the environment is the one that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pytest

from genai_compat.errors import BadInput, ExitStatus
from genai_compat.known.issues import Installation
from genai_compat.known.judging import Excuses
from genai_compat.paths import cache_folder
from genai_compat.plugin.host import this_host
from genai_compat.results.order import RunOrder
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.session import Stages
from genai_compat.stages.store import Store
from genai_compat.stages.workers import installed

_RUNTIME_SIDE = ("openvino", "openvino-genai")


@dataclass(frozen=True)
class RunContext:
    stages: Stages
    order: RunOrder | None
    installation: Installation
    excuses: Excuses

    @property
    def versions(self) -> dict[str, str]:
        """What markers see: the cell's packages, with the GenAI and OpenVINO that will run."""
        runtime = self.installation.runtime_packages
        return {
            **self.installation.packages,
            **{n: runtime[n] for n in _RUNTIME_SIDE if n in runtime},
        }


CONTEXT = pytest.StashKey[RunContext]()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    stages = _stages(config)
    config.add_cleanup(stages.close)
    try:
        config.stash[CONTEXT] = _context(config, stages)
    except BadInput as error:
        raise pytest.UsageError(str(error)) from None
    except (StageFailure, OSError) as error:
        pytest.exit(f"Cannot start the runtime: {error}", ExitStatus.COULD_NOT_TEST)


def _stages(config: pytest.Config) -> Stages:
    def announce(text: str) -> None:
        if reporter := config.pluginmanager.get_plugin("progress"):
            reporter.announce(text)

    option = config.option
    artifacts = Artifacts(Store(cache_folder()), announce, ignore_caps=option.ignore_caps)
    runtime = RuntimeStage(
        option.runtime_python, option.device, option.ov_config, option.genai_timeout
    )
    return Stages(artifacts, runtime)


def _context(config: pytest.Config, stages: Stages) -> RunContext:
    option = config.option
    installation = installation_of(stages)
    order = None
    if option.run_order:
        order = msgspec.json.decode(option.run_order.read_bytes(), type=RunOrder)
        _verify("cell", order.expected_packages, installation.packages)
        _verify("runtime", order.expected_runtime_packages, installation.runtime_packages)
        if order.shared_answers:
            stages.runtime.share(Path(order.shared_answers), Store(cache_folder()), order.cell)
    excuses = (
        Excuses() if option.no_known_issues else Excuses.read(option.known_issues, installation)
    )
    return RunContext(stages, order, installation, excuses)


def installation_of(stages: Stages) -> Installation:
    runtime = stages.runtime
    return Installation(installed.versions(), runtime.packages, this_host(), runtime.device)


def _verify(what: str, expected: Mapping[str, str], found: Mapping[str, str]) -> None:
    wrong = [
        f"{name} is {found.get(name, 'missing')}, not {version}"
        for name, version in expected.items()
        # A lock names torch 2.8.0, which its CPU build 2.8.0+cpu satisfies.
        if version not in (found.get(name), found.get(name, "").split("+")[0])
    ]
    if wrong:
        reason = f"The {what} does not hold what it declares: {'; '.join(wrong)}."
        pytest.exit(reason, ExitStatus.COULD_NOT_TEST)
