"""Turns what follows `--with` or `--runtime` into exact requirements.

A wheel, a checkout and a git URL all end as a wheel stored under its content, so a rebuild under
the same version is another requirement, and with that another environment.
"""

import logging
import os
import re
import shutil
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.tags import platform_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from genai_compat.environments.leases import key_of, lease
from genai_compat.environments.processes import capture
from genai_compat.environments.resolution import newest_fitting
from genai_compat.environments.uv import source_options, uv
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.matrix.spec import GENAI, Spec, merge, name_of, openvino_pins
from genai_compat.matrix.typed import parse_requirement
from genai_compat.paths import cache_folder
from genai_compat.redaction import redact

log = logging.getLogger(__name__)

WHEELS = "wheels"
_GIT_URL = re.compile(r"(?:[\w.-]+\s*@\s*)?git\+(?P<url>(?:https?|ssh|file)://\S+)")


class Candidate(Struct, frozen=True, kw_only=True):
    versions: dict[str, str]
    """By canonical name."""
    requirements: tuple[str, ...]
    label: str
    """Says in a result which build this was."""
    argument: str
    """Asks for the same build again."""


def find_candidate(typed: str, spec: Spec) -> Candidate:
    """`spec` supplies the Python that the build must suit, and where packages come from."""
    if match := _GIT_URL.fullmatch(typed.strip()):
        return _from_git(match["url"], spec)
    path = Path(typed).expanduser()
    # As with pip, a bare name is a package even where a folder of that name is at hand.
    if typed.startswith((".", "~")) or typed.endswith(".whl") or _is_path(typed):
        is_checkout = any((path / name).exists() for name in ("pyproject.toml", "setup.py"))
        return _from_checkout(path.absolute(), spec) if is_checkout else from_wheels(path, spec)
    return _from_requirement(typed, spec)


def from_wheels(path: Path, spec: Spec) -> Candidate:
    """A wheel, or those in a folder that suit this platform and the spec's Python."""
    if not path.exists():
        raise BadInput(f"{path} does not exist.")
    found = sorted(path.glob("*.whl")) if path.is_dir() else [path]
    wheels = [wheel for wheel in found if suits(wheel, spec.python)]
    if not wheels:
        raise BadInput(f"{path} holds no wheel for Python {spec.python} on this platform.")
    return _stored(wheels, str(path.absolute()))


def requirements_of(candidates: Iterable[Candidate]) -> tuple[str, ...]:
    """A GenAI build brings its OpenVINO and its tokenizer converter, unless those are given."""
    implied: tuple[str, ...] = ()
    given: list[str] = []
    for candidate in candidates:
        given += candidate.requirements
        if genai := candidate.versions.get(GENAI):
            implied = openvino_pins(genai)
    names = [name_of(line) for line in given]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise BadInput(f"There is more than one build of {', '.join(repeated)}. Give one of each.")
    return merge(implied, given)


def _is_path(typed: str) -> bool:
    return "://" not in typed and ("/" in typed or os.sep in typed)


def suits(wheel: Path, python: str) -> bool:
    try:
        *_, tags = parse_wheel_filename(wheel.name)
    except InvalidWheelFilename as error:
        raise BadInput(f"{wheel} is not named like a wheel: {error}.") from None
    abis = {"none", "abi3", "cp" + "".join(python.split(".")[:2])}
    platforms = {"any", *platform_tags()}
    return any(tag.abi in abis and tag.platform in platforms for tag in tags)


def _stored(wheels: list[Path], argument: str) -> Candidate:
    versions, requirements, labels = {}, [], []
    for wheel in wheels:
        name, version, *_ = parse_wheel_filename(wheel.name)
        copy = _store(wheel)
        versions[str(name)] = str(version)
        requirements.append(f"{name} @ {copy.as_uri()}")
        labels.append(f"{name}=={version} ({copy.parent.name[:8]})")
    return Candidate(
        versions=versions,
        requirements=tuple(requirements),
        label=", ".join(labels),
        argument=argument,
    )


def wheel_key(wheel: Path) -> str:
    """The name of the folder that the wheel is stored in."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            # Not the file's bytes: those change with the time of each build.
            content = sorted((each.filename, each.CRC, each.file_size) for each in archive.filelist)
    except zipfile.BadZipFile:
        raise BadInput(f"{wheel} is damaged: it is not a zip archive.") from None
    return key_of(wheel.name, content)


def _store(wheel: Path) -> Path:
    copy = cache_folder() / WHEELS / wheel_key(wheel) / wheel.name
    with lease() as scratch:
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(wheel, scratch / wheel.name).replace(copy)
        os.utime(copy.parent)
    return copy


def _from_checkout(checkout: Path, spec: Spec) -> Candidate:
    log.info("Building a wheel from %s", checkout)
    with lease() as scratch:
        build = partial(
            uv,
            "build",
            f"--python={spec.python}",
            f"--out-dir={scratch}",
            *source_options(spec.sources),
            scratch=scratch,
            failure=f"Cannot build {checkout}",
        )
        # By way of an sdist: a direct build would pick up deleted files from a stale build/.
        build("--sdist", checkout)
        # uv refuses a wheel whose version is not in the sdist's name. optimum-intel's differ,
        # because it adds the commit only where it finds a clone.
        build("--wheel", next(scratch.glob("*.tar.gz")).replace(scratch / "source.tar.gz"))
        return _stored(list(scratch.glob("*.whl")), str(checkout))


def _from_git(address: str, spec: Spec) -> Candidate:
    parts = urlsplit(address)
    path, _, ref = parts.path.partition("@")
    url = f"{parts.scheme}://{parts.netloc}{path}"
    subfolder = parse_qs(parts.fragment).get("subdirectory", [""])[0]
    with lease() as clone:
        _git(clone, url, "init")
        _git(clone, url, "fetch", "--depth=1", "--end-of-options", url, ref or "HEAD")
        _git(clone, url, "checkout", "FETCH_HEAD")
        _git(clone, url, "submodule", "update", "--init", "--recursive", "--depth=1")
        commit = _git(clone, url, "rev-parse", "HEAD").strip()
        built = _from_checkout(clone / subfolder, spec)
    pinned = redact(f"git+{url}@{commit}" + (f"#subdirectory={subfolder}" if subfolder else ""))
    return Candidate(
        versions=built.versions, requirements=built.requirements, label=pinned, argument=pinned
    )


def _git(clone: Path, url: str, *arguments: str) -> str:
    # A hook or `git bisect run` may have set GIT_DIR to the user's own repository.
    command = ["git", "-C", str(clone), "--git-dir=.git", "--work-tree=.", *arguments]
    variables = {name: value for name, value in os.environ.items() if name != "GIT_INDEX_FILE"}
    done = capture(command, variables)
    if done.returncode:
        raise CouldNotTest(
            redact(
                f"Cannot fetch {url}: {done.stderr.strip()}\n"
                "What follows the @ must be a branch, a tag or a full commit id."
            )
        )
    return done.stdout


def _from_requirement(typed: str, spec: Spec) -> Candidate:
    requirement = parse_requirement(typed, "--with")
    if requirement.url:
        raise BadInput(
            f"--with: download {redact(requirement.url)} and give the file's path, "
            "or give a git URL as git+https://..."
        )
    version = newest_fitting(requirement, spec)
    exact = Requirement(f"{requirement.name}=={version}")
    exact.extras = requirement.extras
    pin = str(exact)
    return Candidate(versions={name_of(pin): version}, requirements=(pin,), label=pin, argument=pin)
