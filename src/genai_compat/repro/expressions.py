"""The value of an expression: data where that is known, and else code for the script."""

import ast
import builtins
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from genai_compat.repro.variables import (
    CHANGING,
    CannotUnfold,
    Frame,
    Variables,
    changed_in,
    computed,
    is_code,
)
from genai_compat.stages.excerpts import names_bound

# These look only at a container, so they work even where its items are not known.
_ON_CONTAINERS = {"bool", "dict", "enumerate", "len", "list", "reversed", "tuple", "zip"}
_ON_DATA = {"abs", "all", "any", "float", "int", "max", "min", "range", "set", "sorted", "str"}
_CONTAINER_METHODS = {"append", "copy", "get", "items", "keys", "pop", "setdefault", "values"}
# With more items, a comprehension is shorter than its results.
_MOST_ITEMS = 8

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Expressions(Variables, ABC):
    ask: Callable[[str], object] | None = None
    """Evaluates a question about a library itself, such as `torch.__version__`."""

    @abstractmethod
    def call(self, function: ast.Name, positional: list[Any], named: dict[str, Any]) -> Any:
        """The result of a call, which is unfolded if it can be."""

    @abstractmethod
    def _assign(self, target: ast.expr, value: Any) -> None: ...

    def plain_call(self, function: Any, positional: list[Any], named: dict[str, Any]) -> ast.Call:
        definition = isinstance(function, ast.Name) and self._program.definition(function.id)
        if isinstance(definition, ast.FunctionDef):
            given = dict(zip((each.arg for each in definition.args.args), positional, strict=False))
            for name, value in (given | named).items():
                if name in changed_in(definition):
                    self._hand_over(name, value)
        write = self._program.written
        keywords = [
            ast.keyword(name, write(value))
            if name.isidentifier()
            else ast.keyword(None, write(value if name.startswith("**") else {name: value}))
            for name, value in named.items()
        ]
        return ast.Call(write(function), [*map(write, positional)], keywords)

    def item(self, value: Any, key: Any) -> Any:
        value = self._program.current(value)
        if is_code(value) or not self._program.is_known(key):
            return ast.Subscript(self._program.written(value), self._program.written(key))
        return self._program.current(computed(operator.getitem, value, key))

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
        raise CannotUnfold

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
            elif is_code(value := self._value(part.value)):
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
        if any(map(is_code, operands)) or not (needs_no_items or self._program.is_known(operands)):
            return applied(*map(self._program.written, operands))
        source = ast.unparse(applied(*map(ast.Name, "ab"[: len(operands)])))
        return computed(eval, source, dict(zip("ab", operands, strict=False)))

    def _choice(self, node: ast.BoolOp | ast.IfExp) -> Any:
        if isinstance(node, ast.IfExp):
            if not is_code(test := self._value(node.test)):
                return self._value(node.body if test else node.orelse)
            with self._as_one_expression():
                return ast.IfExp(test, self._code(node.body), self._code(node.orelse))
        first, (second, *others) = self._value(node.values[0]), node.values[1:]
        rest = ast.BoolOp(node.op, [second, *others]) if others else second
        if not is_code(first):
            return first if bool(first) == isinstance(node.op, ast.Or) else self._value(rest)
        with self._as_one_expression():
            last = self._code(rest)
        is_chain = isinstance(last, ast.BoolOp) and type(last.op) is type(node.op)
        return ast.BoolOp(node.op, [first, *(getattr(last, "values", []) if is_chain else [last])])

    @contextmanager
    def _own_scope(self, node: Comprehension) -> Iterator[None]:
        own = {name for each in node.generators for name in names_bound(each.target)}
        self._frames.append(Frame(dict(self._frame.values), self._frame.pinned - own))
        try:
            yield
        finally:
            self._frames.pop()

    def _comprehension(self, node: Comprehension) -> Any:
        items = self._value(node.generators[0].iter)
        is_short = not is_code(items) and (
            len(items) <= _MOST_ITEMS or isinstance(node, ast.DictComp)
        )
        if is_short and len(node.generators) == 1:
            with suppress(CannotUnfold), self._undone_on_failure([]), self._own_scope(node):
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
            if any(map(is_code, conditions)):
                raise CannotUnfold
            if all(conditions):
                value = self._value(element)
                results.append(value if self._in_expression else self.stored("item", value))
        if is_table and not self._program.is_known([key for key, _ in results]):
            raise CannotUnfold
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
        if not is_code(owner):
            key = [] if name == "append" else positional[:1]
            needed = key if name in _CONTAINER_METHODS else [owner, positional, named]
            if self._program.is_known(needed):
                arguments = self.stored("values", positional)
                return self._program.current(computed(getattr(owner, name), *arguments, **named))
            owner = self._hand_over("items", owner) if name in CHANGING else owner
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
            case ["isinstance", value, ast.Name(kind)] if not is_code(value):
                return isinstance(value, computed(getattr, builtins, kind))
            case ["map", mapped, list(items)] if len(items) <= _MOST_ITEMS:
                return [self._function(mapped, [each], {}) for each in items]
            case ["next", [first, *_]]:
                return first
            case [name, *_] if name in _ON_CONTAINERS and not any(map(is_code, positional)):
                return computed(getattr(builtins, name), *positional, **named)
            case [name, *_] if name in _ON_DATA and self._program.is_known([positional, named]):
                return computed(getattr(builtins, name), *positional, **named)
        return self.call(function, positional, named)
