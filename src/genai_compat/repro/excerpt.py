"""The part of the workers' source that some functions need, as one flat piece of code."""

import ast
from collections.abc import Iterable
from typing import TypeGuard

from genai_compat.stages.fingerprints import sources


def excerpt(functions: Iterable[str]) -> str:
    """`functions` are written "module.name". A later module's name hides an earlier one's."""
    modules: dict[str, str] = {}
    wanted = set()
    for function in functions:
        module, name = function.split(".")
        modules |= sources(module)
        wanted.add(name)
    statements = [
        (node, _text(node, source))
        for source in modules.values()
        for node in ast.parse(source).body
    ]
    owners = {name: node for node, _ in statements for name in _bound(node)}
    kept: set[ast.stmt] = set()
    while wanted:
        node = owners.get(wanted.pop())
        if node and node not in kept:
            kept.add(node)
            wanted |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    imports = sorted({text for node, text in statements if node in kept and _is_import(node)})
    rest = [text for node, text in statements if node in kept and not _is_import(node)]
    return "\n\n".join(["\n".join(imports), *rest])


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_of_a_worker(node: ast.AST) -> TypeGuard[ast.ImportFrom]:
    return isinstance(node, ast.ImportFrom) and node.level > 0


def _bound(node: ast.stmt) -> list[str]:
    match node:
        case ast.Import(names=names) | ast.ImportFrom(names=names) if not _is_of_a_worker(node):
            return [(alias.asname or alias.name).split(".")[0] for alias in names]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def _text(node: ast.stmt, source: str) -> str:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    dropped = {part.lineno for part in ast.walk(node) if _is_of_a_worker(part)}
    lines = enumerate(source.splitlines()[first - 1 : node.end_lineno], first)
    return "\n".join(line for number, line in lines if number not in dropped)
