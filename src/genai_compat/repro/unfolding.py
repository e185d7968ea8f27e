"""Partial evaluation: from a function and its arguments to the library calls that they come to.

Whatever depends only on the arguments is computed here, so branches that are not taken vanish and
a loop over options becomes one assignment for each. Whatever touches a library is written into
the script. A function that cannot be unfolded stays a function, and the script calls it.
"""

import ast
import operator
from contextlib import suppress
from typing import Any

from genai_compat.repro.expressions import Expressions
from genai_compat.repro.program import Program, names_in
from genai_compat.repro.variables import (
    CannotUnfold,
    Frame,
    computed,
    is_code,
)
from genai_compat.stages.excerpts import names_bound

_IN_PLACE = {ast.Add: operator.iadd, ast.BitOr: operator.ior}
# With more rounds, a loop is shorter than its repeated body.
_MOST_ROUNDS = 2


class _Returned(Exception):
    """Carries the value of a `return`."""


class Unfolder(Expressions):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._active: list[str] = []
        self.twins: dict[str, str] = {}
        """A function to try in place of another. It may decline by returning NotImplemented."""

    def call(self, function: ast.Name, positional: list[Any], named: dict[str, Any]) -> Any:
        for name in filter(None, (self.twins.get(function.id), function.id)):
            definition = self._program.definition(name)
            if isinstance(definition, ast.FunctionDef) and name not in self._active:
                with suppress(CannotUnfold), self._undone_on_failure([positional, named]):
                    return self._unfolded(definition, positional, named)
        return self.plain_call(function, positional, named)

    def _unfolded(self, function: ast.FunctionDef, positional: list[Any], named: Any) -> Any:
        arguments = function.args
        if function.decorator_list or arguments.vararg or arguments.kwarg or arguments.posonlyargs:
            raise CannotUnfold
        if any(isinstance(each, ast.Starred) for each in positional):
            raise CannotUnfold
        names = [each.arg for each in (*arguments.args, *arguments.kwonlyargs)]
        defaults = dict(
            zip(names[::-1], [*arguments.defaults, *arguments.kw_defaults][::-1], strict=False)
        )
        given = dict(zip(names, positional, strict=False)) | named
        if given.keys() - set(names):
            raise CannotUnfold
        self._frames.append(Frame())
        self._active.append(function.name)
        try:
            values = {n: given[n] if n in given else self._value(defaults.get(n)) for n in names}
            self._frame.values = {name: self.stored(name, value) for name, value in values.items()}
            self._run(function.body)
        except _Returned as returned:
            if is_code(returned.args[0]) and ast.unparse(returned.args[0]) == "NotImplemented":
                raise CannotUnfold from None
            return returned.args[0]
        finally:
            self._frames.pop()
            self._active.pop()
        return None

    def _run(self, body: list[ast.stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Return(value) if not self._frame.is_conditional:
                raise _Returned(value and self._value(value))
            case ast.Assign([target], value):
                self._assign(target, self._value(value))
            case ast.AugAssign():
                self._update(node)
            case ast.Expr(value):
                if isinstance(result := self._value(value), ast.Call):
                    self._emit(ast.Expr(result))
            case ast.If(test, body, otherwise):
                if is_code(condition := self._value(test)):
                    with self._conditionally(node):
                        branches = self._block(body), self._block(otherwise)
                    self._emit(ast.If(condition, *branches))
                else:
                    self._run(body if condition else otherwise)
            case ast.For(orelse=[]):
                self._loop(node)
            case ast.With([ast.withitem(manager, None)], body):
                items = [ast.withitem(self._code(manager))]
                with self._conditionally(node):
                    block = self._block(body)
                self._emit(ast.With(items, block, lineno=0))
            case ast.Raise() | ast.Assert() | ast.Break() | ast.Continue() | ast.Pass():
                self._emit(self._rebuilt(node))
            case _:
                raise CannotUnfold

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name) if name not in self._frame.pinned:
                self._frame.values[name] = self.stored(name, value)
                return
            case ast.Tuple(parts) if not is_code(value) and len(parts) == len(value):
                hints = [getattr(part, "id", "value") for part in parts]
                for part, each in zip(parts, [*map(self.stored, hints, value)], strict=True):
                    self._assign(part, each)
                return
            case ast.Tuple():
                self._declare(set(names_bound(target)) - self._frame.pinned)
            case ast.Subscript(whole, index) if not is_code(container := self._value(whole)):
                if self._program.is_known(key := self._value(index)):
                    computed(operator.setitem, container, key, self.stored(str(key), value))
                    return
                self._hand_over(names_in([whole])[0], container)
        self._emit(ast.Assign([self._code(target)], self._program.written(value), lineno=0))

    def _update(self, node: ast.AugAssign) -> None:
        old, operand, hint = self._value(node.target), self._value(node.value), names_in([node])[0]
        if isinstance(old, list | dict) and not is_code(operand) and type(node.op) in _IN_PLACE:
            computed(_IN_PLACE[type(node.op)], old, self.stored(hint, operand))
        elif is_code(old) or isinstance(old, list | dict | set):
            target: Any = self._hand_over(hint, old)
            self._emit(ast.AugAssign(target, node.op, self._program.written(operand)))
        else:
            self._assign(node.target, self._operation(node, ast.BinOp, [old, operand]))

    def _loop(self, node: ast.For) -> None:
        items = self._value(node.iter)
        jumps = any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node))
        is_short = not is_code(items) and (len(items) <= _MOST_ROUNDS or len(node.body) == 1)
        if is_short and not jumps and not self._frame.is_conditional:
            for each in list(items):
                self._assign(node.target, each)
                self._run(node.body)
            return
        written = self._program.written(items)
        with self._conditionally(node):
            target, body = self._code(node.target), self._block(node.body)
        self._emit(ast.For(target, written, body, [], lineno=0))

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        outer, self._program.statements = self._program.statements, []
        try:
            self._run(body)
            return self._program.statements
        finally:
            self._program.statements = outer
