"""The options that several commands share. A parameter of type `CellOptions` brings all of CELL."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

from packaging.version import Version
from typer import Argument, Option

from genai_compat.errors import BadInput
from genai_compat.matrix.adhoc import Wanted
from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.selection import Choice
from genai_compat.matrix.spec import Sources
from genai_compat.matrix.typed import parse_version, python_version

MatrixFile = Annotated[
    Path | None, Option("--matrix", metavar="FILE", help="Your own matrix file.")
]
PytestArguments = Annotated[list[str] | None, Argument(metavar="[-- PYTEST ARGS]")]
Every = Annotated[bool, Option("--all", help="Every declared cell.")]
Tags = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="NAME",
        help="The declared cells with this tag: core, edge, pr, or runtimes for the runtime grid.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class CellOptions:
    transformers: Annotated[
        list[str] | None,
        Option(
            "--transformers",
            metavar="V",
            help="5.5.0, or 5.5. Default: the newest core cell. Repeatable.",
        ),
    ] = None
    optimum_intel: Annotated[
        list[str] | None,
        Option("--optimum-intel", metavar="V", help="The exporter in the cell. Repeatable."),
    ] = None
    genai: Annotated[
        list[str] | None,
        Option(
            "--genai",
            metavar="V",
            help="The cell's GenAI, with its OpenVINO and tokenizers. Repeatable.",
        ),
    ] = None
    runtimes: Annotated[
        list[str] | None,
        Option(
            "--runtime",
            metavar="V|WHEELS",
            help="Run the cell's exports on this GenAI release, wheel or folder of wheels; "
            "`all` is every declared runtime and `own` the cell's own. Repeatable.",
        ),
    ] = None
    candidates: Annotated[
        list[str] | None,
        Option(
            "--with",
            metavar="REQUIREMENT",
            help="Put a wheel, checkout, git URL or requirement into the cell. Repeatable.",
        ),
    ] = None
    every: Every = False
    tags: Tags = None
    matrix: MatrixFile = None
    python: Annotated[
        str | None, Option("--python", metavar="V", help="Default: the one the cell declares.")
    ] = None
    device: Annotated[str | None, Option("--device", metavar="NAME", help="Default: CPU.")] = None
    ov_config: Annotated[
        str | None,
        Option("--ov-config", metavar="JSON", help="OpenVINO properties. Default: f32 throughout."),
    ] = None
    ignore_caps: Annotated[
        bool, Option("--ignore-caps", help="Test beyond the upper bounds that packages declare.")
    ] = False
    indexes: Annotated[
        list[str] | None,
        Option("--index", metavar="URL", help="A further index for candidate builds. Repeatable."),
    ] = None
    folders: Annotated[
        list[Path] | None,
        Option(
            "--find-links",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="A folder of wheels for candidate builds. Repeatable.",
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.ov_config is not None and not _is_json_object(self.ov_config):
            raise BadInput(
                f"--ov-config: {self.ov_config!r} is not a JSON object, such as "
                """'{"KV_CACHE_PRECISION": "u8"}'."""
            )
        if (self.indexes or self.folders) and not (self.candidates or self.runtimes):
            raise BadInput(
                "--index and --find-links only serve --with and --runtime: name the build to test. "
                "For a mirror, set UV_DEFAULT_INDEX."
            )

    def choice(self) -> Choice:
        mixes = product(
            _versions(self.transformers, "--transformers"),
            _versions(self.optimum_intel, "--optimum-intel"),
            _versions(self.genai, "--genai"),
        )
        first, *others = (Wanted(transformers=t, optimum_intel=o, genai=g) for t, o, g in mixes)
        return Choice(
            matrix=load_matrix(self.matrix),
            wanted=first,
            also_wanted=tuple(others),
            every=self.every,
            tags=tuple(self.tags or ()),
            runtimes=tuple(self.runtimes or ()),
            candidates=tuple(self.candidates or ()),
            python=None if self.python is None else python_version(self.python, "--python"),
            ignore_caps=self.ignore_caps,
            sources=Sources(
                indexes=tuple(self.indexes or ()),
                folders=tuple(folder.absolute() for folder in self.folders or ()),
            ),
        )

    def choice_of_one(self) -> Choice:
        """For a command that works in a single cell."""
        choice = self.choice()
        if choice.also_wanted:
            raise BadInput(
                "This command works in one cell. "
                "Give each of --transformers, --optimum-intel and --genai at most once."
            )
        return choice


def _versions(typed: list[str] | None, option: str) -> list[Version | None]:
    return [*dict.fromkeys(parse_version(each, option) for each in typed or ())] or [None]


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
