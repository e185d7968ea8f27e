"""A script while it is being written: its definitions, its statements and its names."""

import ast
import math
from collections.abc import Callable, Iterable, KeysView, Mapping
from itertools import count
from types import EllipsisType
from typing import Any, TypeVar, cast

from genai_compat.stages.excerpts import ENTRY, excerpt, names_bound

T = TypeVar("T")

SERIAL = "__"
"""Joins a variable's name to the number that keeps it unique until the script is tidied."""


class Program:
    """A value here is plain data, an `ast.expr` that only the script can compute, or a mix."""

    def __init__(self) -> None:
        self.statements: list[ast.stmt] = []
        self.imports: dict[str, ast.stmt] = {}
        self.definitions: list[ast.stmt] = []
        self.variables: dict[int, tuple[object, ast.Name]] = {}
        """The lists and dictionaries that the script holds in variables, by their `id`."""
        self.pipelines: set[str] = set()
        """The variables that hold GenAI's objects, which remember the calls made on them."""
        self._texts: dict[str, str] = {}
        self._serials = count()

    def add(self, source: str, **values: Any) -> None:
        """Add statements, in which these names stand for values."""
        self.statements += [self._filled(each, values) for each in ast.parse(source).body]

    def expression(self, source: str, **values: Any) -> Any:
        return self._filled(ast.parse(source, mode="eval").body, values)

    def heading(self, text: str) -> None:
        self.statements.append(ast.Expr(ast.Constant(text)))

    def need(self, *imports: str) -> None:
        for text in imports:
            self.imports[text] = ast.parse(text).body[0]

    def fresh(self, hint: str) -> ast.Name:
        return ast.Name(f"{hint if hint.isidentifier() else 'value'}{SERIAL}{next(self._serials)}")

    def assign(self, hint: str, value: Any) -> ast.Name:
        name = self.fresh(hint)
        self.statements.append(ast.Assign([name], self.written(value), lineno=0))
        return name

    def define(self, function: Callable[..., object], captured: Mapping[str, Any]) -> ast.Name:
        """Add the function and what it uses. Returns the name that it has in the script."""
        given = [f"{name} = {ast.unparse(self.written(each))}" for name, each in captured.items()]
        body = ast.parse("\n".join([*given, excerpt(function)])).body
        renamed: dict[str, str] = {}
        for statement in body:
            match statement:
                case ast.Import():
                    self.need(ast.unparse(statement))
                case ast.ImportFrom(str(module), aliases):
                    for alias in aliases:
                        self._import(module, alias, renamed)
                case ast.Assign([ast.Name(target)], ast.Name(name)) if target == ENTRY:
                    return ast.Name(renamed[name])
                case _:
                    self._define(statement, renamed)
        return ast.Name(renamed[ENTRY])

    def definition(self, name: str) -> ast.stmt | None:
        """The one statement that defines the name."""
        found = [each for each in self.definitions if name in names_bound(each)]
        return found[0] if len(found) == 1 else None

    def is_imported(self, node: ast.AST) -> bool:
        """Whether this is a module or a part of one, such as `torch.float32`."""
        while isinstance(node, ast.Attribute):
            node = node.value
        names = (name for each in self.imports.values() for name in names_bound(each))
        return isinstance(node, ast.Name) and node.id in names

    def current(self, value: Any) -> Any:
        """The value, or its variable once the script has taken it over."""
        return self.variables[id(value)][1] if id(value) in self.variables else value

    def is_known(self, value: Any) -> bool:
        value = self.current(value)
        if isinstance(value, dict | list | tuple):
            return all(map(self.is_known, value.values() if isinstance(value, dict) else value))
        return not isinstance(value, ast.AST)

    def written(self, value: Any) -> ast.expr:
        """The expression that gives the value."""
        match value := self.current(value):
            case ast.expr():
                return value
            case dict():
                return ast.Dict([*map(self.written, value)], [*map(self.written, value.values())])
            case list() | KeysView():
                return ast.List([*map(self.written, value)])
            case tuple():
                return ast.Tuple([*map(self.written, value)])
            case set() | frozenset():
                return ast.Set([*map(self.written, sorted(value))])
            case slice():
                bounds = (value.start, value.stop, value.step)
                return ast.Slice(*(None if each is None else self.written(each) for each in bounds))
            case EllipsisType():
                return ast.Constant(...)
            case float() if not math.isfinite(value):
                return ast.Call(ast.Name("float"), [ast.Constant(str(value))], [])
        return ast.parse(repr(value), mode="eval").body

    def _define(self, statement: ast.stmt, renamed: dict[str, str]) -> None:
        """Two modules may use one name, such as `load`. The later one then gets a number."""
        _rename(statement, renamed)
        text, is_new = ast.unparse(statement), False
        names = set(names_bound(statement)) - set(renamed.values())
        for name in names:
            renamed[name] = self._name_for(text, "function" if name == ENTRY else name)
            is_new |= renamed[name] not in self._texts
            self._texts[renamed[name]] = text
        _rename(statement, {name: renamed[name] for name in names})
        if is_new or not names:
            self.definitions.append(statement)

    def _import(self, module: str, alias: ast.alias, renamed: dict[str, str]) -> None:
        """Likewise: `safetensors.numpy` and `safetensors.torch` both have a `load_file`."""
        text, wanted = f"from {module} import {alias.name}", alias.asname or alias.name
        name = self._name_for(text, wanted)
        self._texts[name] = text
        self.need(text if name == alias.name else f"{text} as {name}")
        if name != wanted:
            renamed[wanted] = name

    def _name_for(self, text: str, base: str) -> str:
        choices = (f"{base}_{number}" if number > 1 else base for number in count(1))
        return next(each for each in choices if self._texts.get(each, text) == text)

    def _filled(self, node: ast.AST, values: Mapping[str, Any]) -> Any:
        return replaced(node, {name: self.written(value) for name, value in values.items()})


def replaced(tree: T, values: Mapping[str, ast.expr]) -> T:
    """A copy of the tree or trees, with these expressions in place of these names."""
    return cast(T, _replaced(tree, values))


def _replaced(node: object, values: Mapping[str, ast.expr]) -> object:
    if isinstance(node, list):
        return [replaced(each, values) for each in node]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Name) and node.id in values:
        return replaced(values[node.id], {})
    return type(node)(**{name: replaced(part, values) for name, part in vars(node).items()})


def names_in(nodes: Iterable[ast.AST]) -> list[str]:
    return [each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)]


def is_heading(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _rename(statement: ast.stmt, names: Mapping[str, str]) -> None:
    parameters = {each.arg for each in ast.walk(statement) if isinstance(each, ast.arg)}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        statement.name = names.get(statement.name, statement.name)
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id not in parameters:
            node.id = names.get(node.id, node.id)
