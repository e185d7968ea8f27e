"""What is known of each variable while a function is unfolded, and when that knowledge ends."""

import ast
from collections.abc import Callable, ItemsView, Iterator, ValuesView
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from genai_compat.repro.program import Program, names_in

CHANGING = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}
"""The methods that change a container."""


class CannotUnfold(Exception):
    """The function must stay whole."""


@dataclass
class Frame:
    values: dict[str, Any] = field(default_factory=dict)
    pinned: frozenset[str] = frozenset()
    """Variables that are assigned under a condition that only the script can decide."""
    is_conditional: bool = False


class Variables:
    def __init__(self, program: Program) -> None:
        self._program, self._frames = program, [Frame()]
        self._in_expression = False
        self._classes: dict[str, str] = {}
        """The library's class that made each object, such as `genai.LLMPipeline`."""

    def stored(self, hint: str, value: Any) -> Any:
        """The value with each computation in a variable, so that it happens once and in order."""
        match value := self._program.current(value):
            case dict():
                value.update({key: self.stored(str(key), each) for key, each in value.items()})
            case list():
                value[:] = [self.stored(hint.removesuffix("s"), each) for each in value]
            case tuple():
                return tuple(self.stored(hint, each) for each in value)
            case ast.Name() if not any(value is self._frame.values[n] for n in self._frame.pinned):
                pass
            case ast.expr() if not self._program.is_imported(value):
                name = self._program.fresh(hint)
                self._emit(ast.Assign([name], value, lineno=0))
                if isinstance(value, ast.Call) and self._program.is_imported(value.func):
                    self._classes[name.id] = ast.unparse(value.func)
                return name
        return value

    @property
    def _frame(self) -> Frame:
        return self._frames[-1]

    def _emit(self, statement: ast.stmt) -> None:
        if self._in_expression:
            raise CannotUnfold
        self._program.statements.append(statement)

    def _declare(self, names: set[str]) -> None:
        self._frame.values |= {name: self._program.fresh(name) for name in sorted(names)}

    def _hand_over(self, hint: str, value: Any) -> Any:
        """Put a container in a variable of the script, since the script is going to change it."""
        if isinstance(self._program.current(value), list | dict | set):
            name = self._program.fresh(hint)
            self._emit(ast.Assign([name], self._program.written(value), lineno=0))
            self._program.variables[id(value)] = value, name
        return self._program.current(value)

    @contextmanager
    def _undone_on_failure(self, arguments: list[Any]) -> Iterator[None]:
        statements, variables = self._program.statements, dict(self._program.variables)
        length, contents = len(statements), [(each, copy(each)) for each in _containers(arguments)]
        try:
            yield
        except CannotUnfold:
            del statements[length:]
            self._program.statements, self._program.variables = statements, variables
            for container, content in contents:
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(content)
            raise

    @contextmanager
    def _conditionally(self, node: ast.stmt) -> Iterator[None]:
        """What the statement may change, only the script can know from here on."""
        frame = self._frame
        for name in sorted(changed_in(node) & frame.values.keys()):
            self._hand_over(name, frame.values[name])
        assigned = {each.id for each in _assigned_in(node)} - frame.pinned
        for name in sorted(assigned):
            old = {name: frame.values[name]} if name in frame.values else {}
            self._declare({name})
            if old:
                value = self._program.written(old[name])
                self._emit(ast.Assign([frame.values[name]], value, lineno=0))
        before = frame.pinned, frame.is_conditional
        frame.pinned, frame.is_conditional = frame.pinned | assigned, True
        with self._nothing_known_changes():
            yield
        frame.pinned, frame.is_conditional = before

    @contextmanager
    def _as_one_expression(self) -> Iterator[None]:
        """This part may run never or often, so nothing of it can become a statement before it."""
        before, self._in_expression = self._in_expression, True
        try:
            with self._nothing_known_changes():
                yield
        finally:
            self._in_expression = before

    @contextmanager
    def _nothing_known_changes(self) -> Iterator[None]:
        values = [value for frame in self._frames for value in frame.values.values()]
        before = ast.dump(self._program.written(values))
        yield
        if ast.dump(self._program.written(values)) != before:
            raise CannotUnfold


def is_code(value: object) -> bool:
    return isinstance(value, ast.AST)


def computed(function: Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    try:
        result = function(*positional, **named)
        is_lazy = isinstance(result, Iterator | ItemsView | ValuesView | range)
        return list(result) if is_lazy else result
    # The function then stays as it is, and the script meets the same error.
    except Exception:
        raise CannotUnfold from None


def changed_in(node: ast.AST) -> set[str]:
    """The variables whose list or dictionary is changed in place."""
    changed = []
    for each in ast.walk(node):
        match each:
            case ast.Subscript(ctx=ast.Store() | ast.Del(), value=owner) | ast.AugAssign(owner):
                changed.append(owner)
            case ast.Attribute(owner, name) if name in CHANGING:
                changed.append(owner)
    return set(names_in(changed))


def _containers(value: Any) -> Iterator[Any]:
    if isinstance(value, list | dict | set):
        yield value
    if isinstance(value, list | dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _containers(each)


def _assigned_in(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node
    elif not isinstance(node, ast.comprehension):
        for part in ast.iter_child_nodes(node):
            yield from _assigned_in(part)
