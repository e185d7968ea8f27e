"""Partial evaluation: from a function and its arguments to the library calls that they come to.

Whatever depends only on the arguments is computed here, so branches that are not taken vanish and
a loop over options becomes one assignment for each. Whatever touches a library is written into
the script. A function that cannot be unfolded stays a function, and the script calls it.
"""

import ast
import builtins
import operator
from collections.abc import Callable, ItemsView, Iterator, ValuesView
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from genai_compat.repro.program import Program, names_in
from genai_compat.stages.excerpts import names_bound

# These look only at a container, so they work even where its items are not known.
_ON_CONTAINERS = {"bool", "dict", "enumerate", "len", "list", "reversed", "tuple", "zip"}
_ON_DATA = {"abs", "all", "any", "float", "int", "max", "min", "range", "set", "sorted", "str"}
_CHANGING = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}
_CONTAINER_METHODS = {"append", "copy", "get", "items", "keys", "pop", "setdefault", "values"}
_IN_PLACE = {ast.Add: operator.iadd, ast.BitOr: operator.ior}
# With more rounds than these, a loop is shorter than its repeated body.
_MOST_ROUNDS, _MOST_ITEMS = 2, 8

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class _CannotUnfold(Exception):
    pass


class _Returned(Exception):
    """Carries the value of a `return`."""


@dataclass
class _Frame:
    values: dict[str, Any] = field(default_factory=dict)
    pinned: frozenset[str] = frozenset()
    """Variables that are assigned under a condition that only the script can decide."""
    is_conditional: bool = False


class Unfolder:
    def __init__(self, program: Program) -> None:
        self._program, self._frames = program, [_Frame()]
        self._in_expression = False
        self._classes: dict[str, str] = {}
        self._active: list[str] = []
        self.twins: dict[str, str] = {}
        """A function to try in place of another. It may decline by returning NotImplemented."""
        self.ask: Callable[[str], object] | None = None
        """Evaluates a question about a library itself, such as `torch.__version__`."""

    def call(self, function: ast.Name, positional: list[Any], named: dict[str, Any]) -> Any:
        for name in filter(None, (self.twins.get(function.id), function.id)):
            definition = self._program.definition(name)
            if isinstance(definition, ast.FunctionDef) and name not in self._active:
                with suppress(_CannotUnfold), self._undone_on_failure([positional, named]):
                    return self._unfolded(definition, positional, named)
        return self.plain_call(function, positional, named)

    def plain_call(self, function: Any, positional: list[Any], named: dict[str, Any]) -> ast.Call:
        definition = isinstance(function, ast.Name) and self._program.definition(function.id)
        if isinstance(definition, ast.FunctionDef):
            given = dict(zip((each.arg for each in definition.args.args), positional, strict=False))
            for name, value in (given | named).items():
                if name in _changed_in(definition):
                    self._hand_over(name, value)
        write = self._program.written
        keywords = [
            ast.keyword(name, write(value))
            if name.isidentifier()
            else ast.keyword(None, write(value if name.startswith("**") else {name: value}))
            for name, value in named.items()
        ]
        return ast.Call(write(function), [*map(write, positional)], keywords)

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

    def item(self, value: Any, key: Any) -> Any:
        value = self._program.current(value)
        if _is_code(value) or not self._program.is_known(key):
            return ast.Subscript(self._program.written(value), self._program.written(key))
        return self._program.current(_computed(operator.getitem, value, key))

    # Functions

    @property
    def _frame(self) -> _Frame:
        return self._frames[-1]

    def _unfolded(self, function: ast.FunctionDef, positional: list[Any], named: Any) -> Any:
        arguments = function.args
        if function.decorator_list or arguments.vararg or arguments.kwarg or arguments.posonlyargs:
            raise _CannotUnfold
        if any(isinstance(each, ast.Starred) for each in positional):
            raise _CannotUnfold
        names = [each.arg for each in (*arguments.args, *arguments.kwonlyargs)]
        defaults = dict(
            zip(names[::-1], [*arguments.defaults, *arguments.kw_defaults][::-1], strict=False)
        )
        given = dict(zip(names, positional, strict=False)) | named
        if given.keys() - set(names):
            raise _CannotUnfold
        self._frames.append(_Frame())
        self._active.append(function.name)
        try:
            values = {n: given[n] if n in given else self._value(defaults.get(n)) for n in names}
            self._frame.values = {name: self.stored(name, value) for name, value in values.items()}
            self._run(function.body)
        except _Returned as returned:
            if _is_code(returned.args[0]) and ast.unparse(returned.args[0]) == "NotImplemented":
                raise _CannotUnfold from None
            return returned.args[0]
        finally:
            self._frames.pop()
            self._active.pop()
        return None

    @contextmanager
    def _undone_on_failure(self, arguments: list[Any]) -> Iterator[None]:
        statements, variables = self._program.statements, dict(self._program.variables)
        length, contents = len(statements), [(each, copy(each)) for each in _containers(arguments)]
        try:
            yield
        except _CannotUnfold:
            del statements[length:]
            self._program.statements, self._program.variables = statements, variables
            for container, content in contents:
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(content)
            raise

    # Statements

    def _emit(self, statement: ast.stmt) -> None:
        if self._in_expression:
            raise _CannotUnfold
        self._program.statements.append(statement)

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
                if _is_code(condition := self._value(test)):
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
                raise _CannotUnfold

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name) if name not in self._frame.pinned:
                self._frame.values[name] = self.stored(name, value)
                return
            case ast.Tuple(parts) if not _is_code(value) and len(parts) == len(value):
                hints = [getattr(part, "id", "value") for part in parts]
                for part, each in zip(parts, [*map(self.stored, hints, value)], strict=True):
                    self._assign(part, each)
                return
            case ast.Tuple():
                self._declare(set(names_bound(target)) - self._frame.pinned)
            case ast.Subscript(whole, index) if not _is_code(container := self._value(whole)):
                if self._program.is_known(key := self._value(index)):
                    _computed(operator.setitem, container, key, self.stored(str(key), value))
                    return
                self._hand_over(names_in([whole])[0], container)
        self._emit(ast.Assign([self._code(target)], self._program.written(value), lineno=0))

    def _update(self, node: ast.AugAssign) -> None:
        old, operand, hint = self._value(node.target), self._value(node.value), names_in([node])[0]
        if isinstance(old, list | dict) and not _is_code(operand) and type(node.op) in _IN_PLACE:
            _computed(_IN_PLACE[type(node.op)], old, self.stored(hint, operand))
        elif _is_code(old) or isinstance(old, list | dict | set):
            target: Any = self._hand_over(hint, old)
            self._emit(ast.AugAssign(target, node.op, self._program.written(operand)))
        else:
            self._assign(node.target, self._operation(node, ast.BinOp, [old, operand]))

    def _loop(self, node: ast.For) -> None:
        items = self._value(node.iter)
        jumps = any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node))
        is_short = not _is_code(items) and (len(items) <= _MOST_ROUNDS or len(node.body) == 1)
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

    @contextmanager
    def _conditionally(self, node: ast.stmt) -> Iterator[None]:
        """What the statement may change, only the script can know from here on."""
        frame = self._frame
        for name in sorted(_changed_in(node) & frame.values.keys()):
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
    def _nothing_known_changes(self) -> Iterator[None]:
        values = [value for frame in self._frames for value in frame.values.values()]
        before = ast.dump(self._program.written(values))
        yield
        if ast.dump(self._program.written(values)) != before:
            raise _CannotUnfold

    def _declare(self, names: set[str]) -> None:
        self._frame.values |= {name: self._program.fresh(name) for name in sorted(names)}

    def _hand_over(self, hint: str, value: Any) -> Any:
        """Put a container in a variable of the script, since the script is going to change it."""
        if isinstance(self._program.current(value), list | dict | set):
            name = self._program.fresh(hint)
            self._emit(ast.Assign([name], self._program.written(value), lineno=0))
            self._program.variables[id(value)] = value, name
        return self._program.current(value)

    # Expressions

    def _code(self, node: ast.expr) -> ast.expr:
        return self._program.written(self._value(node))

    def _value(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._lookup(name)
            case ast.Attribute(owner, name):
                return self._attribute(self._value(owner), name)
            case ast.Subscript(whole, index):
                return self.item(self._value(whole), self._value(index))
            case ast.Slice(lower, upper, step):
                bounds = [each and self._value(each) for each in (lower, upper, step)]
                is_known = self._program.is_known(bounds)
                return slice(*bounds) if is_known else self._program.written(slice(*bounds))
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return self._collection(type(node), self._spread(parts))
            case ast.Dict():
                return self._dictionary(node)
            case ast.BinOp(left, _, right) | ast.Compare(left, [_], [right]):
                return self._operation(node, type(node), [self._value(left), self._value(right)])
            case ast.UnaryOp(_, operand):
                return self._operation(node, ast.UnaryOp, [self._value(operand)])
            case ast.BoolOp() | ast.IfExp():
                return self._choice(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.Call():
                return self._called(node)
            case ast.JoinedStr(parts):
                return self._text(parts)
            case ast.Compare() | ast.FormattedValue():
                return self._rebuilt(node)
        raise _CannotUnfold

    def _rebuilt(self, node: Any) -> Any:
        def part(value: Any) -> Any:
            if isinstance(value, list):
                return [*map(part, value)]
            return self._code(value) if isinstance(value, ast.expr) else value

        return type(node)(**{name: part(value) for name, value in ast.iter_fields(node)})

    def _lookup(self, name: str) -> Any:
        if name in self._frame.values:
            return self._program.current(self._frame.values[name])
        if isinstance(definition := self._program.definition(name), ast.Assign):
            with suppress(ValueError):
                return ast.literal_eval(definition.value)
        return ast.Name(name)

    def _attribute(self, owner: Any, name: str) -> Any:
        node = ast.Attribute(self._program.written(self._hand_over("items", owner)), name)
        if self.ask and name in ("__version__", "__doc__") and self._program.is_imported(node):
            return self.ask(ast.unparse(node))
        return node

    def _spread(self, parts: list[ast.expr]) -> list[Any]:
        items = []
        for part in parts:
            if not isinstance(part, ast.Starred):
                items.append(self._value(part))
            elif _is_code(value := self._value(part.value)):
                items.append(ast.Starred(value))
            else:
                items += value
        return items

    def _collection(self, kind: Any, items: list[Any]) -> Any:
        is_open = any(isinstance(each, ast.Starred) for each in items)
        if is_open or (kind is ast.Set and not self._program.is_known(items)):
            return kind([*map(self._program.written, items)])
        return {ast.List: list, ast.Tuple: tuple, ast.Set: set}[kind](items)

    def _dictionary(self, node: ast.Dict) -> Any:
        pairs: list[tuple[Any, Any]] = []
        for key, part in zip(node.keys, node.values, strict=True):
            value = self._value(part)
            if key is None and isinstance(value, dict):
                pairs += value.items()
            else:
                pairs.append((self._value(key) if key else ast.Starred(value), value))
        if self._program.is_known([key for key, _ in pairs]):
            return dict(pairs)
        write = self._program.written
        keys = [None if isinstance(key, ast.Starred) else write(key) for key, _ in pairs]
        return ast.Dict(keys, [write(value) for _, value in pairs])

    def _operation(self, node: Any, kind: type, operands: list[Any]) -> Any:
        def applied(left: Any, right: Any = None) -> ast.expr:
            if kind is ast.Compare:
                return ast.Compare(left, node.ops, [right])
            return ast.BinOp(left, node.op, right) if right else ast.UnaryOp(node.op, left)

        needs_no_items = kind is not ast.Compare or isinstance(node.ops[0], ast.Is | ast.IsNot)
        if kind is ast.Compare and isinstance(node.ops[0], ast.In | ast.NotIn):
            needs_no_items = isinstance(operands[1], dict) and self._program.is_known(operands[0])
        if any(map(_is_code, operands)) or not (needs_no_items or self._program.is_known(operands)):
            return applied(*map(self._program.written, operands))
        source = ast.unparse(applied(*map(ast.Name, "ab"[: len(operands)])))
        return _computed(eval, source, dict(zip("ab", operands, strict=False)))

    def _choice(self, node: ast.BoolOp | ast.IfExp) -> Any:
        if isinstance(node, ast.IfExp):
            if not _is_code(test := self._value(node.test)):
                return self._value(node.body if test else node.orelse)
            with self._as_one_expression():
                return ast.IfExp(test, self._code(node.body), self._code(node.orelse))
        first, (second, *others) = self._value(node.values[0]), node.values[1:]
        rest = ast.BoolOp(node.op, [second, *others]) if others else second
        if not _is_code(first):
            return first if bool(first) == isinstance(node.op, ast.Or) else self._value(rest)
        with self._as_one_expression():
            last = self._code(rest)
        is_chain = isinstance(last, ast.BoolOp) and type(last.op) is type(node.op)
        return ast.BoolOp(node.op, [first, *(getattr(last, "values", []) if is_chain else [last])])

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
    def _own_scope(self, node: Comprehension) -> Iterator[None]:
        own = {name for each in node.generators for name in names_bound(each.target)}
        self._frames.append(_Frame(dict(self._frame.values), self._frame.pinned - own))
        try:
            yield
        finally:
            self._frames.pop()

    def _comprehension(self, node: Comprehension) -> Any:
        items = self._value(node.generators[0].iter)
        is_short = not _is_code(items) and (
            len(items) <= _MOST_ITEMS or isinstance(node, ast.DictComp)
        )
        if is_short and len(node.generators) == 1:
            with suppress(_CannotUnfold), self._undone_on_failure([]), self._own_scope(node):
                return self._unrolled(node, list(items))
        with self._own_scope(node), self._as_one_expression():
            loops: list[ast.comprehension] = []
            for each in node.generators:
                source = self._code(each.iter) if loops else self._program.written(items)
                self._declare(set(names_bound(each.target)))
                conditions = [*map(self._code, each.ifs)]
                loops.append(ast.comprehension(self._code(each.target), source, conditions, 0))
            if isinstance(node, ast.DictComp):
                return ast.DictComp(self._code(node.key), self._code(node.value), loops)
            return type(node)(self._code(node.elt), loops)

    def _unrolled(self, node: Comprehension, items: list[Any]) -> Any:
        results, (loop,) = [], node.generators
        is_table = isinstance(node, ast.DictComp)
        element = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
        for each in items:
            self._assign(loop.target, each)
            conditions = [*map(self._value, loop.ifs)]
            if any(map(_is_code, conditions)):
                raise _CannotUnfold
            if all(conditions):
                value = self._value(element)
                results.append(value if self._in_expression else self.stored("item", value))
        if is_table and not self._program.is_known([key for key, _ in results]):
            raise _CannotUnfold
        kind = ast.Set if isinstance(node, ast.SetComp) else ast.List
        return dict(results) if is_table else self._collection(kind, results)

    def _text(self, parts: list[ast.expr]) -> Any:
        pieces: list[Any] = [*map(self._code, parts)]
        for index, piece in enumerate(pieces):
            match piece:
                case ast.FormattedValue(ast.Constant(value), -1, None):
                    pieces[index] = ast.Constant(f"{value!s}")
                case ast.FormattedValue(format_spec=ast.Constant() as form):
                    piece.format_spec = ast.JoinedStr([form])
        if all(isinstance(each, ast.Constant) for each in pieces):
            return "".join(each.value for each in pieces)
        return ast.JoinedStr(pieces)

    # Calls

    def _called(self, node: ast.Call) -> Any:
        is_method = isinstance(node.func, ast.Attribute)
        subject = self._value(
            node.func.value if isinstance(node.func, ast.Attribute) else node.func
        )
        positional = self._spread(node.args)
        named: dict[str, Any] = {}
        for index, keyword in enumerate(node.keywords):
            value = self._value(keyword.value)
            is_spread = keyword.arg is None and isinstance(value, dict)
            named |= value if is_spread else {keyword.arg or f"**{index}": value}
        if is_method:
            return self._method(subject, getattr(node.func, "attr", ""), positional, named)
        return self._function(subject, positional, named)

    def _method(self, owner: Any, name: str, positional: list[Any], named: Any) -> Any:
        if not _is_code(owner):
            key = [] if name == "append" else positional[:1]
            needed = key if name in _CONTAINER_METHODS else [owner, positional, named]
            if self._program.is_known(needed):
                arguments = self.stored("values", positional)
                return self._program.current(_computed(getattr(owner, name), *arguments, **named))
            owner = self._hand_over("items", owner) if name in _CHANGING else owner
        return self.plain_call(ast.Attribute(self._program.written(owner), name), positional, named)

    def _function(self, function: Any, positional: list[Any], named: dict[str, Any]) -> Any:
        if not isinstance(function, ast.Name):
            return self.plain_call(function, positional, named)
        match [function.id, *positional]:
            case ["getattr", owner, str(name)] if name.isidentifier():
                return self._attribute(owner, name)
            case ["setattr", ast.expr() as owner, str(name), value] if name.isidentifier():
                target = ast.Attribute(owner, name)
                self._emit(ast.Assign([target], self._program.written(value), lineno=0))
                return None
            case ["hasattr", ast.expr() as owner, str()] if self.ask and self._program.is_imported(
                owner
            ):
                return self.ask(ast.unparse(self.plain_call(function, positional, {})))
            case ["isinstance", ast.Name(name), ast.Attribute() as kind] if name in self._classes:
                return self._classes[name] == ast.unparse(kind)
            case ["isinstance", value, ast.Name(kind)] if not _is_code(value):
                return isinstance(value, _computed(getattr, builtins, kind))
            case ["map", mapped, list(items)] if len(items) <= _MOST_ITEMS:
                return [self._function(mapped, [each], {}) for each in items]
            case ["next", [first, *_]]:
                return first
            case [name, *_] if name in _ON_CONTAINERS and not any(map(_is_code, positional)):
                return _computed(getattr(builtins, name), *positional, **named)
            case [name, *_] if name in _ON_DATA and self._program.is_known([positional, named]):
                return _computed(getattr(builtins, name), *positional, **named)
        return self.call(function, positional, named)


def _is_code(value: object) -> bool:
    return isinstance(value, ast.AST)


def _computed(function: Callable[..., Any], /, *positional: Any, **named: Any) -> Any:
    try:
        result = function(*positional, **named)
        is_lazy = isinstance(result, Iterator | ItemsView | ValuesView | range)
        return list(result) if is_lazy else result
    # The function then stays as it is, and the script meets the same error.
    except Exception:
        raise _CannotUnfold from None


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


def _changed_in(node: ast.AST) -> set[str]:
    """The variables whose list or dictionary is changed in place."""
    changed = []
    for each in ast.walk(node):
        match each:
            case ast.Subscript(ctx=ast.Store() | ast.Del(), value=owner) | ast.AugAssign(owner):
                changed.append(owner)
            case ast.Attribute(owner, name) if name in _CHANGING:
                changed.append(owner)
    return set(names_in(changed))
