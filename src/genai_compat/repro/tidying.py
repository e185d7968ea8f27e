"""From unfolded statements to what a person would have written."""

import ast
import builtins
import keyword
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count

from genai_compat.repro.program import SERIAL, Program, is_heading, names_in, replaced
from genai_compat.stages.excerpts import names_bound

_LONGEST_JOINED = 88
_SHORTEST_SHARED = {ast.Constant: 60, ast.Dict: 60, ast.List: 120}
_REPEATING = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def tidied(program: Program, idle_fields: Collection[str]) -> list[ast.stmt]:
    """The imports, definitions and statements that the script's ending depends on.

    `idle_fields` are keys of the answers' dictionaries that nobody is going to look at.
    """
    body = _settled(replaced(program.statements, {}), idle_fields, program.pipelines)
    body = _with_items_picked(body, program.pipelines)
    _share_literals(body, program)
    _join(body, Counter(names_in(body)), program.pipelines)
    body = _without_copies(body)
    needed = _needed([*program.imports.values(), *_with_numbers(program.definitions)], body)
    taken = {name for each in needed for name in names_bound(each)}
    return [*needed, *_with_plain_names(body, taken)]


def _settled(body: list[ast.stmt], idle: Collection[str], pipelines: set[str]) -> list[ast.stmt]:
    before = ""
    while before != (before := ast.dump(ast.Module(body, []))):
        _drop_fields(body, set(idle) - _keys_read(body), pipelines)
        body = _without_unused(body, _read(body), pipelines)
    return body


def _walk(body: list[ast.stmt]) -> Iterator[ast.AST]:
    return ast.walk(ast.Module(body, []))


def _blocks(statement: ast.stmt) -> list[str]:
    return [name for name in ("body", "orelse") if hasattr(statement, name)]


def _has_effect(node: ast.AST, pipelines: set[str]) -> bool:
    """A pipeline's later answers may depend on a call whose own answer is not needed."""
    for each in ast.walk(node):
        match each:
            case ast.Call(ast.Attribute(ast.Name(owner), method)) if owner in pipelines:
                if not method.startswith("get_"):
                    return True
            case ast.Call(args=arguments) if any(
                getattr(argument, "id", "") in pipelines for argument in arguments
            ):
                return True
    return False


def _key(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def _keys_read(body: list[ast.stmt]) -> set[object]:
    stores = [each.targets[0] for each in _walk(body) if isinstance(each, ast.Assign)]
    items = (each for each in _walk(body) if isinstance(each, ast.Subscript))
    return {_key(each.slice) for each in items if each not in stores}


def _drop_fields(body: list[ast.stmt], idle: set[str], pipelines: set[str]) -> None:
    """Only a row that is being built loses fields, never a dictionary that a library is given."""
    given = [each for call in _walk(body) if isinstance(call, ast.Call) for each in ast.walk(call)]
    for node in _walk(body):
        match node:
            case ast.Dict(keys, values) if node not in given:
                pairs = [
                    (key, value)
                    for key, value in zip(keys, values, strict=True)
                    if _key(key) not in idle
                    or isinstance(value, ast.Constant)
                    or _has_effect(value, pipelines)
                ]
                node.keys, node.values = [key for key, _ in pairs], [value for _, value in pairs]
            case ast.Assign([ast.Subscript(slice=key)]) if _key(key) in idle:
                node.targets = [ast.Name(f"unused{SERIAL}")]


def _read(body: list[ast.stmt]) -> set[str]:
    stores = Counter(
        each.targets[0].id
        for each in _walk(body)
        if isinstance(each, ast.Assign) and isinstance(each.targets[0], ast.Name)
    )
    return set(Counter(names_in(body)) - stores)


def _without_unused(body: list[ast.stmt], read: set[str], pipelines: set[str]) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in body:
        for block in _blocks(statement):
            setattr(statement, block, _without_unused(getattr(statement, block), read, pipelines))
        match statement:
            case ast.Assign([ast.Name(name)], value) if name not in read | pipelines:
                kept += [ast.Expr(value)] * _has_effect(value, pipelines)
            case ast.AugAssign(op=ast.BitOr(), value=ast.Dict([])) | ast.Pass():
                pass
            case ast.If(test, [], [_, *_] as otherwise):
                kept.append(ast.If(ast.UnaryOp(ast.Not(), test), otherwise, []))
            case ast.If(body=[]) | ast.For(body=[]) | ast.With(body=[]):
                pass
            case _:
                kept.append(statement)
    return kept


def _with_items_picked(body: list[ast.stmt], pipelines: set[str]) -> list[ast.stmt]:
    """Where one item of a list is all that is needed, the list is not built."""
    uses = Counter(names_in(body))
    single = {
        each.targets[0].id: each.value
        for each in body
        if isinstance(each, ast.Assign) and uses[getattr(each.targets[0], "id", "")] == 2
        if isinstance(each.targets[0], ast.Name) and not _has_effect(each.value, pipelines)
    }

    def meant(node: ast.expr) -> ast.expr:
        return single.get(getattr(node, "id", ""), node)

    def picked(node: ast.expr) -> ast.expr:
        if not (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)):
            return node
        match meant(whole := picked(node.value)):
            case ast.Dict(keys, values) if node.slice.value in map(_key, keys):
                return values[[*map(_key, keys)].index(node.slice.value)]
            case ast.ListComp(item, [ast.comprehension(ast.Tuple(names), source, [])]):
                match meant(source):
                    case ast.Call(ast.Name("zip"), lists) if len(lists) == len(names):
                        parts = (ast.Subscript(each, node.slice) for each in lists)
                        return replaced(
                            item, dict(zip(map(ast.unparse, names), parts, strict=True))
                        )
        return ast.Subscript(whole, node.slice)

    for statement in body:
        if isinstance(statement, ast.Assign):
            statement.value = picked(statement.value)
    return _settled(body, (), pipelines)


def _without_copies(body: list[ast.stmt]) -> list[ast.stmt]:
    """After `expected = tokens`, one name does for both."""
    stores = Counter(
        name
        for each in _walk(body)
        if isinstance(each, ast.Assign)
        for name in names_in(each.targets)
    )
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(new) as name], ast.Name(old)) if _stem(old) != old:
                if stores[new] == stores[old] == 1:
                    return _without_copies(
                        replaced([s for s in body if s is not statement], {old: name})
                    )
    return body


def _with_numbers(definitions: list[ast.stmt]) -> list[ast.stmt]:
    """Named numbers go into the functions that use them."""
    numbers: dict[str, ast.expr] = {}
    for definition in definitions:
        match definition:
            case ast.Assign([ast.Name(name)], ast.Constant(int() | float()) as value):
                numbers |= {name: value} if name.isupper() else {}
    return [replaced(s, numbers) if isinstance(s, ast.FunctionDef) else s for s in definitions]


def _share_literals(body: list[ast.stmt], program: Program) -> None:
    """A long value that is used twice, such as a prompt or a vocabulary, gets a name."""
    while True:
        in_text = [
            part for each in _walk(body) if isinstance(each, ast.JoinedStr) for part in each.values
        ]
        places: dict[str, list[ast.expr]] = {}
        for node in _walk(body):
            if isinstance(node, ast.expr) and type(node) in _SHORTEST_SHARED:
                text = ast.unparse(node)
                is_long = len(text) >= _SHORTEST_SHARED[type(node)]
                if is_long and not names_in([node]) and node not in in_text:
                    places.setdefault(text, []).append(node)
        shared = next((nodes for nodes in places.values() if len(nodes) > 1), None)
        if shared is None:
            return
        name = program.fresh(_hint(shared, body))
        first = next(i for i, each in enumerate(body) if set(shared) & set(ast.walk(each)))
        _swap(body, shared, name)
        body.insert(first, ast.Assign([name], shared[0], lineno=0))


def _hint(nodes: list[ast.expr], body: list[ast.stmt]) -> str:
    for table in _walk(body):
        if isinstance(table, ast.Dict):
            for key, value in zip(table.keys, table.values, strict=True):
                if value in nodes:
                    return str(_key(key))
    return "text" if isinstance(nodes[0], ast.Constant) else "data"


def _swap(body: list[ast.stmt], nodes: list[ast.expr], name: ast.Name) -> None:
    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return ast.Name(name.id) if node in nodes else self.generic_visit(node)

    for statement in body:
        Swap().generic_visit(statement)


def _join(body: list[ast.stmt], uses: Counter[str], pipelines: set[str]) -> None:
    """A variable that only the next statement uses, and only once, need not be one."""
    for index in reversed(range(len(body))):
        for block in _blocks(body[index]):
            _join(getattr(body[index], block), uses, pipelines)
        match body[index : index + 2]:
            case [ast.Assign([ast.Name(name)], value), following] if uses[name] == 2:
                if name in pipelines or name not in _evaluated_once(following):
                    continue
                joined = replaced(following, {name: value})
                is_renaming = ast.unparse(following).endswith(f" = {name}")
                if is_renaming or _width(joined) <= _LONGEST_JOINED:
                    body[index : index + 2] = [joined]


def _width(statement: ast.stmt) -> int:
    line = ast.unparse(statement).partition("\n")[0]
    return len(line) - sum(len(name) - len(_stem(name)) for name in names_in([statement]))


def _evaluated_once(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name):
            yield name
        case (
            ast.For(iter=part)
            | ast.If(test=part)
            | ast.IfExp(test=part)
            | ast.BoolOp(_, [part, *_])
        ):
            yield from _evaluated_once(part)
        case ast.Assign(value=part) | ast.AugAssign(value=part):
            yield from _evaluated_once(part)
        case _ if isinstance(node, _REPEATING):
            yield from _evaluated_once(node.generators[0].iter)
        case ast.With() | ast.JoinedStr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _evaluated_once(child)


def _needed(definitions: list[ast.stmt], body: list[ast.stmt]) -> list[ast.stmt]:
    used = set(names_in(body))
    while True:
        found = [each for each in definitions if used.intersection(names_bound(each))]
        if used >= (more := set(names_in(found))):
            return found
        used |= more


def _stem(name: str) -> str:
    stem, serial, number = name.rpartition(SERIAL)
    return stem if serial and number.isdecimal() else name


def _with_plain_names(body: list[ast.stmt], taken: set[str]) -> list[ast.stmt]:
    """A name is used again once its earlier holder is done with."""
    spans: dict[str, list[float]] = {}
    for index, statement in enumerate(body):
        # A plain assignment reads its value before it binds its name.
        target = statement.targets[0] if isinstance(statement, ast.Assign) else None
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                spans.setdefault(node.id, []).append(index + 0.5 * (node is target))
    taken = {*taken, *dir(builtins), *keyword.kwlist, *(n for n in spans if _stem(n) == n)}
    busy_until: dict[str, float] = dict.fromkeys(taken, float("inf"))
    names: dict[str, ast.expr] = {}
    for name in sorted((n for n in spans if _stem(n) != n), key=lambda n: min(spans[n])):
        choices = (f"{_stem(name)}_{n}" if n > 1 else _stem(name) for n in count(1))
        plain = next(each for each in choices if busy_until.get(each, -1) < min(spans[name]))
        busy_until[plain], names[name] = max(spans[name]), ast.Name(plain)
    renamed: list[ast.stmt] = replaced(body, names)
    return [
        each
        for each, following in zip(renamed, [*renamed[1:], None], strict=True)
        if not _assigns_itself(each)
        and not (is_heading(each) and following and is_heading(following))
    ]


def _assigns_itself(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)], ast.Name(value)):
            return target == value
    return False
