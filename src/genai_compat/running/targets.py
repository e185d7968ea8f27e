"""From the CELL options to the cells and runtimes that they mean."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from genai_compat.environments import candidates
from genai_compat.environments.leases import key_of
from genai_compat.errors import BadInput, suggestion
from genai_compat.matrix.adhoc import Wanted, find_cell, find_runtime
from genai_compat.matrix.cells import Cell, Runtime, Target
from genai_compat.matrix.selection import ALL, OWN, Choice, declared_targets
from genai_compat.matrix.spec import GENAI, Sources, Spec, openvino_pins
from genai_compat.matrix.typed import genai_version, is_exact, means, newest
from genai_compat.redaction import redact


def find_targets(choice: Choice) -> list[Target]:
    """Hold a `lease()` from before this call: candidate builds are stored in the cache."""
    if not (choice.every or choice.tags):
        cells = [find_cell(choice.matrix, each) for each in (choice.wanted, *choice.also_wanted)]
        # 5.5 and 5.5.0 may mean one cell.
        targets = [Target(cell=cell) for at, cell in enumerate(cells) if cell not in cells[:at]]
    elif choice.wanted != Wanted():
        raise BadInput(
            "--all and --tag choose declared cells, so they do not go with --transformers, "
            "--optimum-intel or --genai. Use --runtime or --with to change those cells."
        )
    else:
        targets = declared_targets(choice.matrix, choice.tags, every=choice.every)
    chosen = [runtime for typed in choice.runtimes for runtime in _runtimes(typed, choice)]
    runtimes = tuple(dict.fromkeys(chosen))
    # Each build is made once, however many cells it goes into.
    builds = {
        python: [_candidate(typed, python, choice.sources) for typed in choice.candidates]
        for python in {choice.python or target.cell.spec.python for target in targets}
    }
    found = []
    for target in targets:
        own_builds = builds[choice.python or target.cell.spec.python]
        cell = _customised(target.cell, choice, own_builds)
        found.append(Target(cell=cell, runtimes=runtimes or target.runtimes))
        _refuse_idle_options(found[-1], own_builds, choice.sources)
    return found


def _refuse_idle_options(
    target: Target, builds: list[candidates.Candidate], sources: Sources
) -> None:
    """A build that was given and never ran would seem to have passed."""
    if None not in target.runtimes and any(GENAI in build.versions for build in builds):
        raise BadInput(
            f"--with puts {GENAI} into the cell, but only other runtimes would run. "
            "Add `--runtime own`, or give the build to --runtime."
        )
    is_served = builds or any(each and each.spec.sources == sources for each in target.runtimes)
    if sources != Sources() and not is_served:
        raise BadInput(
            "No --runtime would come from --find-links or --index. Name the version of a "
            f"{GENAI} wheel that is there, or give its folder to --runtime."
        )


def _customised(cell: Cell, choice: Choice, builds: list[candidates.Candidate]) -> Cell:
    spec, python = cell.spec, choice.python or cell.spec.python
    overrides, arguments = dict(cell.overrides), list(cell.arguments)
    if python != spec.python:
        overrides["python"] = python
        arguments += ["--python", python]
    if builds:
        overrides["with"] = ", ".join(build.label for build in builds)
        arguments += [word for build in builds for word in ("--with", build.argument)]
    if overrides != cell.overrides or choice.ignore_caps:
        # An undeclared cell may not resolve as it stands, so it is nothing to stay near to.
        near = spec if spec.lock_file else None
        spec = spec.changed(
            candidates.requirements_of(builds),
            python=python,
            near=near,
            # A new build may need dependencies that are newer than the cell.
            date=None if builds and near else spec.date,
            ignore_caps=choice.ignore_caps,
            sources=choice.sources,
        )
    arguments += ["--ignore-caps"] * choice.ignore_caps + _source_arguments(choice.sources)
    return replace(cell, spec=spec, overrides=overrides, arguments=tuple(arguments))


def _candidate(typed: str, python: str, sources: Sources) -> candidates.Candidate:
    spec = Spec(name=typed, python=python, requirements=(), sources=sources)
    return candidates.find_candidate(typed, spec)


def _source_arguments(sources: Sources) -> list[str]:
    indexes = [word for index in sources.indexes for word in ("--index", redact(index))]
    return indexes + [word for folder in sources.folders for word in ("--find-links", str(folder))]


def _runtimes(typed: str, choice: Choice) -> Sequence[Runtime | None]:
    keywords = {OWN: (None,), ALL: choice.matrix.runtimes}
    if typed.lower() in keywords:
        return keywords[typed.lower()]
    try:
        version = Version(typed)
    except InvalidVersion:
        if not Path(typed).expanduser().exists():
            raise BadInput(
                f"--runtime: {typed!r} is not a GenAI version, a wheel or a folder of wheels."
                + suggestion(typed, keywords)
            ) from None
        return [_built_runtime(Path(typed).expanduser(), choice)]
    return [_from_sources(version, choice) or find_runtime(choice.matrix, version)]


def _runtime_spec(choice: Choice) -> Spec:
    python = choice.python or choice.matrix.runtimes[-1].spec.python
    return Spec(name="genai-build", python=python, requirements=(), sources=choice.sources)


def _built_runtime(path: Path, choice: Choice) -> Runtime:
    spec = _runtime_spec(choice)
    build = candidates.from_wheels(path, spec)
    if GENAI not in build.versions:
        raise BadInput(f"--runtime: {path} holds no wheel of {GENAI} for Python {spec.python}.")
    return _runtime_of([build], build.argument, spec)


def _from_sources(typed: Version, choice: Choice) -> Runtime | None:
    """The build of this version that --find-links or --index offers. It goes before a release."""
    spec = _runtime_spec(choice)
    wheels = [
        (*parse_wheel_filename(wheel.name)[:2], wheel)
        for folder in choice.sources.folders
        for wheel in sorted(folder.glob("*.whl"))
        if candidates.suits(wheel, spec.python)
    ]
    meant = typed if len(typed.release) != 3 else Version(genai_version(str(typed), "--runtime"))
    offered = (version for name, version, _ in wheels if name == GENAI)
    if version := newest(str(each) for each in offered if means(meant, each.public)):
        # Named one by one, since a resolver may prefer the index's wheel of the same version.
        pins = {pin.name: pin.specifier for pin in map(Requirement, openvino_pins(version))}
        builds = [
            candidates.from_wheels(wheel, spec)
            for name, its_version, wheel in wheels
            if name in pins and pins[name].contains(its_version, prereleases=True)
        ]
        return _runtime_of(builds, version, spec)
    if not choice.sources.indexes:
        return None
    wanted = f"{GENAI}=={meant}{'' if is_exact(meant) else '.*'}"
    build = candidates.find_candidate(wanted, spec)
    build = replace(build, label=redact(" ".join([build.label, *choice.sources.indexes])))
    return _runtime_of([build], build.versions[GENAI], spec)


def _runtime_of(builds: list[candidates.Candidate], argument: str, spec: Spec) -> Runtime:
    version = next(build.versions[GENAI] for build in builds if GENAI in build.versions)
    # The suffix keeps a build from standing for the release of the same version.
    name = f"{version}-{key_of(', '.join(build.label for build in builds))[:8]}"
    spec = replace(spec, name=f"genai-{name}", requirements=candidates.requirements_of(builds))
    return Runtime(name=name, spec=spec, argument=argument)
