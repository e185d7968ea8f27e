"""Writing calls, and all that their arguments stand for: folders, loaded models and arrays."""

import ast
import base64
import inspect
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from genai_compat.models.recipe import Hub, Local
from genai_compat.repro.program import Program, names_in
from genai_compat.repro.steps import RecordedCall, Recording
from genai_compat.repro.twins import TWINS
from genai_compat.repro.unfolding import Unfolder
from genai_compat.stages import fingerprints
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.excerpts import captured, names_bound

_LARGEST_LISTED_ARRAY = 64


class NotPortable(Exception):
    """The test used something that no script could get on another machine."""


class Writer:
    def __init__(self, recording: Recording, *, twins: bool, maker: "Writer | None" = None) -> None:
        """With a `maker`, that one's program makes the folders, and this one only names them."""
        self.program, self._recording, self._maker = Program(), recording, maker
        self.unfolder, self._is_genai = Unfolder(self.program), False
        self._written: dict[object, Any] = {}
        self._folder_names: list[str] = []
        self._heading = ""
        if recording.ask:
            self.unfolder.ask = self._ask
        self._twins = TWINS if twins else {}

    def step(self, step: RecordedCall, timeout: float | None = None) -> Any:
        """Write the step's call, which ends the script if it takes too long. Returns its answer."""
        for folder in self._folders_in(step.call):
            self.folder(folder)
        self._begin("GenAI" if step.is_genai else "The reference")
        if timeout:
            self.program.need("import faulthandler")
            self.program.add(
                "faulthandler.dump_traceback_later(seconds, exit=True)", seconds=timeout
            )
        self._is_genai = step.is_genai
        answer = self.unfolder.stored("answer", self._call(step.call))
        self._is_genai = False
        return answer

    def folder(self, folder: Folder) -> Any:
        """The folder's path in the script."""
        if isinstance(folder.origin, Local):
            folder = self._recording.folders.get(folder.origin.folder, folder)
        key = repr(folder.identity)
        if key not in self._written:
            self._written[key] = self._fetched(folder)
        return self._written[key]

    def _begin(self, heading: str) -> None:
        if heading != self._heading:
            self.program.heading(heading)
        self._heading = heading

    def _fetched(self, folder: Folder) -> Any:
        match folder.origin:
            case Hub(repository, revision, files):
                self._begin("The checkpoint")
                self.program.need("from huggingface_hub import snapshot_download")
                named = {"revision": revision, "allow_patterns": list(files)}
                fetch = self.unfolder.plain_call(ast.Name("snapshot_download"), [repository], named)
                return self.program.assign("checkpoint", fetch)
            case Local(path):
                return self._local(Path(path))
            case Call() as making:
                return self._maker.folder(folder) if self._maker else self._made(making)

    def _made(self, making: Call[None]) -> str:
        for source in self._folders_in(making):
            self.folder(source)
        kind = "export" if "export" in making.function.__name__ else "checkpoint"
        self._folder_names.append(kind)
        number = self._folder_names.count(kind)
        name = f"{kind}-{number}" if number > 1 else kind
        self._begin(f"The {kind}")
        if kind == "checkpoint":
            self.program.add("os.mkdir(name)", name=name)
        self.perform(self._call(making.but(output=name)))
        return name

    def perform(self, value: Any) -> None:
        """Make sure that the script computes the value, though nothing uses it."""
        if isinstance(value, ast.Call):
            self.program.statements.append(ast.Expr(value))

    def _local(self, path: Path) -> Any:
        if any(map(path.is_relative_to, self._recording.harness_folders)):
            raise NotPortable(
                f"The test passes on {path.name}, a file that it made or found itself."
            )
        self._begin("Your own files")
        if not path.is_relative_to(Path.home()):
            return self.program.assign("folder", str(path))
        short = f"~/{path.relative_to(Path.home()).as_posix()}"
        return self.program.assign(
            "folder", self.program.expression("os.path.expanduser(x)", x=short)
        )

    def _folders_in(self, value: object) -> Iterator[Folder]:
        match value:
            case Folder():
                yield value
            case str() if found := self._folder_of(value):
                yield found[0]
            case Call():
                yield from self._folders_in([value.arguments, captured(value.function)])
            case dict() | list() | tuple():
                for each in value.values() if isinstance(value, dict) else value:
                    yield from self._folders_in(each)

    def _folder_of(self, text: str) -> tuple[Folder, str] | None:
        """The folder that a text is the path of, and the rest of the path."""
        for path, folder in self._recording.folders.items():
            if text.startswith(path) and text[len(path) :][:1] in ("", "/", "\\"):
                return folder, text[len(path) :].replace("\\", "/")
        if _is_file_or_folder(text):
            return Folder(Local(text), text, partial(Path, text)), ""
        return None

    def _call(self, call: Call[Any]) -> Any:
        program = self.program
        named = {name: self._argument(name, value) for name, value in call.arguments.items()}
        outer = {name: self._argument(name, each) for name, each in captured(call.function).items()}
        if not all(map(program.is_known, outer.values())):
            # These need the script's variables, so they cannot stand among its definitions.
            for name in list(outer):
                program.add(f"{name} = value", value=outer.pop(name))
        function, positional = program.define(call.function, outer), []
        for real, twin in self._twins.items():
            self.unfolder.twins[program.define(real, {}).id] = program.define(twin, {}).id
        for name, parameter in inspect.signature(call.function).parameters.items():
            if name not in named or parameter.kind is parameter.KEYWORD_ONLY:
                break
            positional.append(named.pop(name))
        # A test's own function reads best as its author wrote it.
        is_ours = call.function.__module__.startswith("genai_compat.")
        write = self.unfolder.call if is_ours else self.unfolder.plain_call
        return write(function, positional, named)

    def _argument(self, name: str, value: Any) -> Any:
        """A copy of the value, as the child would get it."""
        match value:
            case Folder():
                return self.folder(value)
            case str() if found := self._folder_of(value):
                path, rest = self.folder(found[0]), found[1]
                if isinstance(path, str):
                    return path + rest
                return self.program.expression("a + b", a=path, b=rest) if rest else path
            case Call():
                return self._kept(name, value)
            case dict():
                return {str(key): self._argument(str(key), each) for key, each in value.items()}
            case list() | tuple():
                return [self._argument(name.removesuffix("s"), each) for each in value]
            case set() | frozenset():
                return set(value)
            case np.ndarray() | np.generic():
                return self._array(name, value) if value.shape else value.item()
        return str(value) if isinstance(value, str) else value

    def _kept(self, name: str, call: Call[Any]) -> Any:
        key = fingerprints.digest([call, call.edition])
        if key not in self._written:
            self._written[key] = kept = self.unfolder.stored(name, self._call(call))
            if self._is_genai:
                self.program.pipelines.update(names_in([self.program.written(kept)]))
        return self._written[key]

    def _array(self, name: str, array: Any) -> Any:
        key = fingerprints.digest(array)
        if key not in self._written:
            self._written[key] = self.unfolder.stored(name, self._array_expression(array))
        return self._written[key]

    def _array_expression(self, array: Any) -> Any:
        for picture, drawing in self._recording.pictures:
            if picture.dtype == array.dtype and np.array_equal(picture, array):
                return self._call(drawing)
        self.program.need("import base64", "import numpy as np", "import zlib")
        write = partial(self.program.expression, kind=array.dtype.name, shape=array.shape)
        if not array.any():
            return write("np.zeros(shape, kind)")
        if array.size <= _LARGEST_LISTED_ARRAY:
            return write("np.array(items, kind)", items=array.tolist())
        packed = self.program.assign(
            "packed", base64.b64encode(zlib.compress(array.tobytes())).decode()
        )
        unpacked = "np.frombuffer(zlib.decompress(base64.b64decode(packed)), kind)"
        return write(f"{unpacked}.reshape(shape).copy()", packed=packed)

    def _ask(self, question: str) -> object:
        assert self._recording.ask
        used = set(names_in([ast.parse(question)]))
        imports = [
            text for text, each in self.program.imports.items() if used & {*names_bound(each)}
        ]
        return self._recording.ask(self._is_genai, "\n".join([*imports, question]))


def _is_file_or_folder(text: str) -> bool:
    """A prompt such as "/" or "/usr" is not taken for one."""
    path = Path(text)
    try:
        return path.is_absolute() and len(path.parts) > 2 and path.exists()
    except OSError:
        return False
