"""The source that one function needs: itself, and what it uses of its own and other modules.

A child runs this excerpt and nothing else of ours, so the excerpt is also the part of a stored
answer's key that stands for the code. Comments, docstrings and annotations are left out of it.

The libraries of a cell are not imported in the test process. Import them inside the function, or
under `if TYPE_CHECKING:`, which the excerpt turns into a plain import.
"""

import ast
import dis
import inspect
import os
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType

ENTRY = "__entry__"
"""The name under which an excerpt leaves its function."""

_INSTALLED = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]


def excerpt(function: Callable[..., object]) -> str:
    code = inspect.unwrap(function).__code__
    # Like functions of two files have equal code, though the names in them mean different things.
    return _excerpt(code.co_filename, code)


def captured(function: Callable[..., object]) -> dict[str, object]:
    """The variables that a nested function takes from the function around it."""
    own = inspect.unwrap(function)
    cells = zip(own.__code__.co_freevars, own.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells}


@cache
def _excerpt(file: str, code: CodeType) -> str:
    found = _Collector()
    node = _definition(code)
    if isinstance(node, ast.Lambda):
        found.add(file, ast.parse(f"{ENTRY} = {ast.unparse(node)}").body[0], code.co_freevars)
        return found.text
    found.add(file, node, code.co_freevars)
    return f"{found.text}\n{ENTRY} = {node.name}"


def _definition(code: CodeType) -> ast.FunctionDef | ast.Lambda:
    found = [
        node
        for node in ast.walk(_parsed(code.co_filename))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", []), node][0].lineno == code.co_firstlineno
    ]
    if len(found) != 1:
        place = f"{code.co_filename}, line {code.co_firstlineno}"
        raise TypeError(f"Cannot tell which function is meant at {place}. Define it with `def`.")
    return found[0]


class _Collector:
    """Gathers statements so that each follows those that it uses."""

    def __init__(self) -> None:
        self._statements: dict[str, None] = {}
        self._seen: set[ast.stmt] = set()
        self._owners: dict[str, str] = {}

    @property
    def text(self) -> str:
        return "\n".join(self._statements)

    def add(self, file: str, statement: ast.stmt, given: tuple[str, ...] = ()) -> None:
        if statement in self._seen:
            return
        self._seen.add(statement)
        text = ast.unparse(_Bare().visit(deepcopy(statement)))
        for name in _global_names(compile(text, file, "exec")):
            if name not in given:
                self._define(file, name)
        self._statements[text] = None

    def _define(self, file: str, name: str) -> None:
        for statement in _bindings(file).get(name, ()):
            if origin := _own_origin(statement, name):
                self._define(*origin)
                if origin[1] != name:
                    self._statements[f"{name} = {origin[1]}"] = None
                continue
            owner = "an import" if isinstance(statement, ast.Import | ast.ImportFrom) else file
            if self._owners.setdefault(name, owner) != owner:
                raise TypeError(f"{name} comes from {self._owners[name]} and {owner}. Rename one.")
            self.add(file, statement)


class _Bare(ast.NodeTransformer):
    """Removes what cannot change an answer."""

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self._without_docstrings(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        # The fields of a dataclass are its annotated names, whatever their types.
        fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
        node.body = [each for each in node.body if each not in fields]
        self._without_docstrings(node)
        for field in fields:
            field.annotation = ast.Name("object")
        node.body[:0] = fields
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return ast.Pass()
        return ast.copy_location(ast.Assign([node.target], self.visit(node.value)), node)

    def _without_docstrings(self, node: ast.FunctionDef | ast.ClassDef) -> ast.AST:
        node.body = [each for each in node.body if not _is_docstring(each)] or [ast.Pass()]
        return self.generic_visit(node)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)


@cache
def _parsed(file: str) -> ast.Module:
    return ast.parse(Path(file).read_bytes(), file)


@cache
def _bindings(file: str) -> dict[str, list[ast.stmt]]:
    """The top-level statements of a file that define or fill each name."""
    found = defaultdict(list)
    for statement in _single_statements(_parsed(file).body):
        for name in dict.fromkeys(names_bound(statement)):
            found[name].append(statement)
    return dict(found)


def _single_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        match statement:
            case ast.If(test=ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                yield from _single_statements(statement.body)
            case ast.Import(names):
                yield from (ast.Import([alias]) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from (ast.ImportFrom(module, [alias], level) for alias in names)
            case _:
                yield statement


def names_bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            yield name
        case ast.alias(name, alias):
            yield (alias or name).partition(".")[0]
        case ast.Subscript(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.comprehension() | ast.Lambda():
            return
        case _:
            for part in ast.iter_child_nodes(node):
                yield from names_bound(part)


def _own_origin(statement: ast.stmt, name: str) -> tuple[str, str] | None:
    """The file and the name that an import takes from this project or from the user's."""
    match statement:
        case ast.ImportFrom(str(module), [alias], 0) if _is_own(sys.modules.get(module)):
            if not isinstance(getattr(sys.modules[module], alias.name, None), ModuleType):
                return str(sys.modules[module].__file__), alias.name
        case ast.ImportFrom(level=0):
            return None
        case ast.Import([alias]) if not _is_own(sys.modules.get(alias.name)):
            return None
        case ast.Import() | ast.ImportFrom():
            pass
        case _:
            return None
    raise TypeError(
        f"The child process cannot run `{ast.unparse(statement)}` for {name}. "
        "Import the function or value itself, as in `from my_module import my_function`."
    )


def _is_own(module: ModuleType | None) -> bool:
    if module is None or not getattr(module, "__file__", None):
        return False
    path = Path(str(module.__file__)).resolve()
    # The child inherits PYTHONPATH, where a build of a library may lie.
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    root = path.parents[module.__name__.count(".") + (path.name == "__init__.py")]
    is_installed = any(map(path.is_relative_to, _INSTALLED)) or "site-packages" in path.parts
    is_importable = is_installed or root in (Path(entry).resolve() for entry in inherited)
    return module.__name__.startswith("genai_compat.") or not is_importable
