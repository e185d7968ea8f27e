"""`genai-compat bisect`"""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version
from typer import Argument, Option

from genai_compat.bisecting import answers, builds
from genai_compat.bisecting.bisection import ProbeVerdict
from genai_compat.bisecting.placement import Placement, Placer
from genai_compat.bisecting.release_search import Bisection, ReleaseSearch
from genai_compat.cli.options import CellOptions
from genai_compat.cli.probe_options import RUNNING_PYTHON, ProbeOptions, command_lines
from genai_compat.cli.run import GIT_BAD, GIT_GOOD, GIT_SKIP
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CompatError, CouldNotTest, ExitStatus
from genai_compat.matrix.adhoc import Wanted, find_cell
from genai_compat.matrix.selection import Choice
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS, Spec
from genai_compat.matrix.typed import is_exact, parse_version
from genai_compat.versions import OPENVINO_TRIO

log = logging.getLogger(__name__)

# git takes every status from 1 to 127 but 125 for a verdict.
GIT_ABORT = 255


def _leave_clone(folder: Path | None) -> Path | None:
    """Returns the clone. It runs first, so that each relative path means what it meant before."""
    if folder is None:
        return None
    clone = Path.cwd()
    try:
        os.chdir(folder)
    except OSError as error:
        log.error("error: --git-bisect: cannot enter %s: %s.", folder, error.strerror)
        raise SystemExit(GIT_ABORT) from None
    return clone


@dataclass(frozen=True, kw_only=True)
class RangeOptions:
    package: Annotated[str, Argument(metavar="PACKAGE")]
    good: Annotated[str, Option("--good", metavar="V", help="A release that passes.")]
    bad: Annotated[
        str, Option("--bad", metavar="V", help="One that fails. An older one finds the fix.")
    ]
    pre: Annotated[bool, Option("--pre", help="Include pre-releases.")] = False
    yanked: Annotated[bool, Option("--yanked", help="Include yanked releases.")] = False
    wheels: Annotated[
        Path | None,
        Option(
            "--wheels",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Search the wheels in this folder in place of the index.",
        ),
    ] = None
    clone: Annotated[
        Path | None,
        Option(
            "--git-bisect",
            metavar="DIR",
            is_eager=True,
            callback=_leave_clone,
            help="For `git bisect run`: judge the current checkout, and run the probe in DIR.",
        ),
    ] = None

    @property
    def name(self) -> str:
        try:
            return canonicalize_name(self.package, validate=True)
        except InvalidName:
            raise BadInput(f"{self.package!r} is not the name of a package.") from None


@dataclass(frozen=True, kw_only=True)
class SearchCell(CellOptions):
    """A search runs in one cell, which leaves `--all` free for another meaning."""

    every: Annotated[bool, Option("--all", help="Probe every release; show every change.")] = False

    @property
    def is_named(self) -> bool:
        return any((self.transformers, self.optimum_intel, self.genai, self.tags, self.matrix))


def command(span: RangeOptions, probe: ProbeOptions, cell: SearchCell) -> int:
    """Find the release of a package that broke a probe, or that fixed it."""
    try:
        return _bisect(span, probe, cell)
    except (CompatError, OSError) as error:
        if not span.clone:
            raise
        log.error("error: %s", error)
        return GIT_ABORT


def _bisect(span: RangeOptions, probe: ProbeOptions, cell: SearchCell) -> int:
    package, choice = span.name, replace(cell, every=False).choice_of_one()
    alone = bool(probe.shell_command) and not cell.is_named
    python = choice.python or (RUNNING_PYTHON if alone else choice.matrix.default.spec.python)
    with probe.prober(cell, package, span.good, span.bad) as prober, lease() as scratch:
        known = (
            builds.in_folder(package, span.wheels, python)
            if span.wheels
            else builds.published(package)
        )
        good, bad = (
            builds.find_build(package, _meant(package, typed, option, choice), known)
            for typed, option in ((span.good, "--good"), (span.bad, "--bad"))
        )
        row = builds.between(known, good, bad, pre=span.pre, yanked=span.yanked)
        placer = Placer(package=package, choice=choice, python=python, good=good, scratch=scratch)
        place = placer.alone if alone else _in_cell(placer, probe, span)
        search = ReleaseSearch(package, good, bad, place, prober)
        if span.clone:
            old = ProbeVerdict.GOOD if row[0] == good else ProbeVerdict.BAD
            return _git_status(search, placer, span.clone, old)
        found = search.run(row, scan=cell.every)
    commands = [*command_lines(), *_git_lines(found)]
    probe.answer(answers.bisection_document(found, commands), answers.bisection_data(found))
    return ExitStatus.OK


def _meant(package: str, typed: str, option: str, choice: Choice) -> Version:
    version = parse_version(typed, option)
    if package != TRANSFORMERS or is_exact(version):
        return version
    return Version(find_cell(choice.matrix, Wanted(transformers=version)).mix.transformers)


def _in_cell(placer: Placer, probe: ProbeOptions, span: RangeOptions) -> Placement:
    package, choice = placer.package, placer.choice
    if package == GENAI and not probe.shell_command:
        if choice.runtimes:
            raise BadInput(f"Leave out --runtime: each release of {GENAI} is the runtime in turn.")
        return placer.as_runtime
    fixed = {TRANSFORMERS: choice.wanted.transformers, OPTIMUM_INTEL: choice.wanted.optimum_intel}
    if fixed.get(package) and not span.wheels:
        raise BadInput(f"Leave out --{package}: --good and --bad give its versions.")
    return placer.in_cell


def _git_status(search: ReleaseSearch, placer: Placer, clone: Path, old: ProbeVerdict) -> int:
    """git looks for the first commit that is not like the old end, be that a fault or a fix."""
    spec = Spec(name="commit", python=placer.python, requirements=(), sources=placer.choice.sources)
    try:
        build = builds.of_checkout(placer.package, clone, spec)
    except CouldNotTest as error:
        log.warning("%s", error)
        return GIT_SKIP
    return {old: GIT_GOOD, ProbeVerdict.SKIP: GIT_SKIP}.get(search.judge(build).verdict, GIT_BAD)


def _git_lines(found: Bisection) -> list[str]:
    change = found.boundaries[0]
    before, after = (found.builds[position] for position in change)
    tag = "COMMIT_OF_" if after.wheels else "" if found.package in OPENVINO_TRIO else "v"
    terms = "--term-old=broken --term-new=fixed " * found.is_fix(change)
    return [
        f"# To find the commit, in a clone of {found.package} (its tags may be spelt otherwise):",
        f"git bisect start {terms}{tag}{after.version} {tag}{before.version}",
        *command_lines(f"--git-bisect={Path.cwd()}", prefix="git bisect run "),
    ]
