"""Cells and runtimes that no file declares, with companions and dependencies of their day."""

import datetime
import logging

from msgspec import Struct
from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from genai_compat import shell
from genai_compat.matrix.cells import CORE, Cell, Matrix, Mix, Runtime, cell_name, release_runtime
from genai_compat.matrix.releases import find_release, releases
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.matrix.typed import is_exact, means, newest

log = logging.getLogger(__name__)


class Wanted(Struct, frozen=True, kw_only=True):
    """The versions that were asked for."""

    transformers: Version | None = None
    optimum_intel: Version | None = None
    genai: Version | None = None

    def agreement(self, mix: Mix) -> list[bool]:
        """For each version asked for, whether the mix has it."""
        pairs = (
            (self.transformers, mix.transformers),
            (self.optimum_intel, mix.optimum_intel),
            (self.genai, mix.genai),
        )
        return [means(typed, version) for typed, version in pairs if typed]


def find_cell(matrix: Matrix, wanted: Wanted) -> Cell:
    """The declared cell that has the wanted versions, or else one made for them."""
    cell = _declared(matrix, wanted) or _undeclared(matrix, wanted)
    _announce(TRANSFORMERS, wanted.transformers, cell.mix.transformers)
    _announce(OPTIMUM_INTEL, wanted.optimum_intel, cell.mix.optimum_intel)
    _announce(GENAI, wanted.genai, cell.mix.genai)
    return cell


def find_runtime(matrix: Matrix, typed: Version) -> Runtime:
    """A published release."""
    declared = {runtime.name: runtime for runtime in matrix.runtimes}
    if version := newest(name for name in declared if means(typed, name)):
        runtime = declared[version]
    else:
        release = find_release(GENAI, typed)
        runtime = release_runtime(release.version, matrix.runtimes[-1].spec.python, release.date)
    _announce(GENAI, typed, runtime.name)
    return runtime


def nearest_working(matrix: Matrix, wanted: Wanted, mix: Mix) -> str:
    """Advice for a mix that does not resolve. Only declared cells are known to work."""
    cells = sorted(
        (*matrix.exporters, *matrix.cells),
        key=lambda cell: (_closeness(cell, mix.transformers), _preference(matrix, cell)),
        reverse=True,
    )
    # One keeps transformers as near as can be, and one keeps the rest of what was asked for.
    rest = replace(wanted, transformers=None)
    nearest = (cells[0], max(cells, key=lambda cell: sum(rest.agreement(cell.mix))))
    lines = dict.fromkeys(shell.join(matrix.arguments + cell.mix.arguments) for cell in nearest)
    return "\n  ".join(["The nearest that is known to work:", *lines]) + (
        "\n--ignore-caps tests beyond an upper bound, and --runtime runs exports on any GenAI."
    )


def _announce(package: str, typed: Version | None, version: str) -> None:
    if typed and not is_exact(typed):
        log.info("%s %s means %s", package, typed, version)


def _declared(matrix: Matrix, wanted: Wanted) -> Cell | None:
    fitting = [
        cell for cell in (*matrix.cells, *matrix.exporters) if all(wanted.agreement(cell.mix))
    ]
    return max(fitting, key=lambda cell: _preference(matrix, cell), default=None)


def _preference(matrix: Matrix, cell: Cell) -> tuple[bool, bool, Version]:
    return CORE in cell.tags, cell in matrix.cells, Version(cell.mix.transformers)


def _closeness(cell: Cell, transformers: str) -> tuple[bool, list[int]]:
    """Highest for the same minor, then for the closest older release, then the closest newer."""
    ours, theirs = Version(cell.mix.transformers), Version(transformers)
    older = ours.release[:2] <= theirs.release[:2]
    return older, [part if older else -part for part in ours.release[:2]]


def _undeclared(matrix: Matrix, wanted: Wanted) -> Cell:
    transformers = _transformers(matrix, wanted)
    base = max(
        matrix.cells,
        key=lambda cell: (_closeness(cell, transformers), cell.mix.transformers == transformers),
    )
    usual = mix = replace(base.mix, transformers=transformers)
    if wanted.optimum_intel and not means(wanted.optimum_intel, mix.optimum_intel):
        mix = _of_its_day(matrix, mix, wanted.optimum_intel)
    if wanted.genai and not means(wanted.genai, mix.genai):
        mix = replace(mix, genai=_genai(matrix, wanted.genai))
    if transformers != base.mix.transformers or mix.date != usual.date:
        # Its own dependencies may be no older than it is.
        released = find_release(TRANSFORMERS, Version(transformers)).date
        mix = replace(mix, date=max(mix.date, released or mix.date))
    changes = (
        (OPTIMUM_INTEL, mix.optimum_intel, usual.optimum_intel),
        ("genai", mix.genai, usual.genai),
    )
    overrides = {option: ours for option, ours, theirs in changes if ours != theirs}
    arguments = matrix.arguments + (mix.arguments if overrides else mix.arguments[:2])
    spec = mix.spec(cell_name(transformers))
    return replace(
        base, mix=mix, spec=spec, arguments=arguments, overrides=overrides, tags=frozenset()
    )


def _transformers(matrix: Matrix, wanted: Wanted) -> str:
    if wanted.transformers:
        cell = _declared(matrix, Wanted(transformers=wanted.transformers))
        return (
            cell.mix.transformers
            if cell
            else find_release(TRANSFORMERS, wanted.transformers).version
        )
    if not wanted.optimum_intel:
        return matrix.default.mix.transformers
    if cell := _declared(matrix, Wanted(optimum_intel=wanted.optimum_intel)):
        return cell.mix.transformers
    # Caps only ever rise, so it admits what an older optimum-intel is declared with.
    version = Version(find_release(OPTIMUM_INTEL, wanted.optimum_intel).version)
    cells = (*matrix.cells, *matrix.exporters)
    older = [cell for cell in cells if Version(cell.mix.optimum_intel) < version]
    return newest(cell.mix.transformers for cell in older) or matrix.cells[0].mix.transformers


def _genai(matrix: Matrix, typed: Version) -> str:
    declared = newest(runtime.name for runtime in matrix.runtimes if means(typed, runtime.name))
    return declared or find_release(GENAI, typed).version


def _of_its_day(matrix: Matrix, mix: Mix, optimum_intel: Version) -> Mix:
    """An old optimum-intel does not import with today's OpenVINO, nncf and onnx."""
    if cell := _declared(matrix, Wanted(optimum_intel=optimum_intel)):
        requirements = tuple(_also_within(line, mix) for line in cell.mix.requirements)
        return replace(cell.mix, transformers=mix.transformers, requirements=requirements)
    version = find_release(OPTIMUM_INTEL, optimum_intel).version
    date = last_day_as_newest(OPTIMUM_INTEL, version)
    genai = newest(
        release.version
        for release in releases(GENAI)
        if release.is_regular and release.date and release.date <= date
    )
    return replace(
        mix,
        optimum_intel=version,
        genai=genai or mix.genai,
        date=date,
        requirements=tuple(_as_of(date, line) for line in mix.requirements),
    )


def _also_within(line: str, mix: Mix) -> str:
    """A diffusers that is too new for the mix's transformers stops optimum-intel from importing."""
    wanted = Requirement(line)
    for own in map(Requirement, mix.requirements):
        if own.name == wanted.name == "diffusers":
            wanted.specifier &= own.specifier
    return str(wanted)


def _as_of(date: datetime.date, line: str) -> str:
    """The requirement, without its range if nothing in that range existed yet."""
    wanted = Requirement(line)
    dates = [each.date for each in releases(wanted.name) if each.version in wanted.specifier]
    return line if any((released or date) <= date for released in dates) else wanted.name


def last_day_as_newest(package: str, version: str) -> datetime.date:
    """The last day on which installing the package gave this release; today for the newest."""
    own = find_release(package, Version(version)).date
    successors = [
        max(release.date - datetime.timedelta(days=1), own)
        for release in releases(package)
        if own and release.date and release.is_regular
        if Version(release.version) > Version(version)
    ]
    return min(successors, default=datetime.datetime.now(datetime.UTC).date())
