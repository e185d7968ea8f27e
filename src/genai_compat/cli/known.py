"""`genai-compat known`"""

import json
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from typer import Option

from genai_compat.cli.options import CellOptions
from genai_compat.cli.output import deliver
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput
from genai_compat.known.issues import BUNDLED, Installation, KnownIssue, applicable, load
from genai_compat.known.lookup import hits
from genai_compat.matrix.locks import read_lock, requirements_in
from genai_compat.matrix.spec import GENAI, Spec, openvino_pins
from genai_compat.matrix.typed import parse_requirement
from genai_compat.models.catalogue import configs_named
from genai_compat.results.format import Host
from genai_compat.running.targets import find_targets

IssuesFile = Annotated[
    Path | None,
    Option(
        "--known-issues", metavar="FILE", exists=True, dir_okay=False, help="Your own known issues."
    ),
]

_WIDTH = 100


def command(
    cell: CellOptions,
    model: Annotated[
        str | None,
        Option("--model", metavar="NAME", help="A recipe, a model type, a folder or a Hub id."),
    ] = None,
    known_issues: IssuesFile = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show the known issues of these versions, with cause and remedy. Nothing is installed."""
    issues = load(known_issues or BUNDLED)
    if model is not None:
        configs = configs_named(model.strip())
        issues = [issue for issue in issues if any(hits(issue, config) for config in configs)]
    # The versions may be meant for another machine, so its platform and CPU are only shown.
    anywhere = [replace(issue, platform=None, cpu_feature=None) for issue in issues]
    names = {
        run: {issue.name for issue in applicable(anywhere, installation)}
        for run, installation in installations(cell).items()
    }
    found = [(issue, [run for run in names if issue.name in names[run]]) for issue in issues]
    found = [(issue, runs) for issue, runs in found if runs]
    if as_json:
        print(json.dumps([_described(issue, runs) for issue, runs in found], indent=1))
        return
    subject = next(iter(names)) if len(names) == 1 else f"{len(names)} cells and runtimes"
    heading = f"{subject}{f', for {model}' if model else ''}: {len(found) or 'no'} known issue"
    blocks = [_block(issue, runs if len(runs) < len(names) else []) for issue, runs in found]
    deliver("\n\n".join([heading + "s" * (len(found) != 1), *blocks]) + "\n", None)


def installations(cell: CellOptions) -> dict[str, Installation]:
    choice, device = cell.choice(), (cell.device or "CPU").upper()
    builds = {n: v for typed in choice.candidates for n, v in _build_versions(typed).items()}
    with lease():
        # Looking up a candidate would build it.
        targets = find_targets(replace(choice, candidates=(), python=None, ignore_caps=False))
    found = {}
    for target in targets:
        packages = _versions(target.cell.spec) | builds
        for runtime in target.runtimes:
            beside = _versions(runtime.spec) if runtime else packages
            name = (
                f"transformers {packages['transformers']}, optimum-intel "
                f"{packages['optimum-intel']}, GenAI {packages[GENAI]}"
            )
            name += f", run on GenAI {beside[GENAI]}" if runtime else ""
            found[name] = Installation(packages, beside, Host(), device)
    return found


def _versions(spec: Spec) -> dict[str, str]:
    """All that the lock holds or, where there is none, what the spec pins."""
    if spec.lock_file:
        return _pinned(requirements_in(read_lock(spec, spec.lock_file)))
    return _pinned(list(map(Requirement, spec.requirements)))


def _pinned(requirements: Sequence[Requirement]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for requirement in requirements:
        versions |= _wheel_version(requirement.url or "")
        for pin in (each for each in requirement.specifier if each.operator == "=="):
            versions[canonicalize_name(requirement.name)] = pin.version.removesuffix(".*")
    return versions


def _wheel_version(address: str) -> dict[str, str]:
    try:
        name, version, *_ = parse_wheel_filename(Path(address.partition("#")[0]).name)
    except InvalidWheelFilename:
        return {}
    return {name: str(version)}


def _build_versions(typed: str) -> Mapping[str, str]:
    versions = _wheel_version(typed)
    if not versions and "==" in typed:
        versions = _pinned([parse_requirement(typed, "--with")])
    if not versions:
        raise BadInput(
            f"--with: the version of {typed!r} shows only once it is installed. "
            "Give `known` a wheel, or a pin such as torch==2.9.1."
        )
    pins = openvino_pins(versions[GENAI]) if GENAI in versions else ()
    return _pinned(list(map(Requirement, pins))) | versions


def conditions(issue: KnownIssue) -> list[str]:
    """What must hold, beyond the versions, for the fault to show."""
    models = [" or ".join(issue.models)]
    machine = [issue.platform, issue.device, issue.cpu_feature]
    return list(filter(None, [*models, *issue.traits, *issue.options, *machine]))


def _described(issue: KnownIssue, runs: list[str]) -> dict[str, object]:
    fields = ("name", "outcome", "stage", "reason", "remedy", "link", "exporter", "runtime")
    described = {name: getattr(issue, name) for name in fields}
    return described | {"conditions": conditions(issue), "applies_to": runs}


def _block(issue: KnownIssue, runs: list[str]) -> str:
    facts = [
        ("with", ", ".join(conditions(issue))),
        ("cause", issue.reason),
        ("remedy", issue.remedy or "None is known."),
        ("link", issue.link or ""),
        *(("only in" if run == runs[0] else "", run) for run in runs),
    ]
    lines = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"  {label:9}",
            subsequent_indent=" " * 11,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for label, text in facts
        if text
    ]
    stage = f" at {issue.stage}" if issue.stage else ""
    return "\n".join([f"{issue.name} ({issue.outcome}{stage})", *lines])
