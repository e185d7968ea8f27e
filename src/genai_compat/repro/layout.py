"""Statements as text of ordinary width.

The usual formatters give each item of a long list a line, which a vocabulary cannot afford.
"""

import ast
import re
import sys
from collections.abc import Iterator
from itertools import groupby

from genai_compat.repro.program import is_heading

WIDTH = 100
_INDENT = "    "
# Packed data stays on one line, which a reader can skip.
_LONGEST_SPLIT_TEXT = 4000
_TOKEN = re.compile(r"""[a-z]?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|, | for | if | else |.""")

Piece = str | list["Piece"]
"""A token, or a pair of brackets with the pieces between them."""


def laid_out(statements: list[ast.stmt], indent: str = "") -> str:
    lines: list[str] = []
    for statement in statements:
        if is_heading(statement):
            lines += ["", f"{indent}# {ast.literal_eval(ast.unparse(statement))}"]
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            lines += ["", *_lines(statement, indent), ""]
        else:
            lines += _lines(statement, indent)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def import_lines(statements: list[ast.stmt]) -> list[str]:
    """The standard library's share one line."""
    texts = sorted({ast.unparse(each) for each in statements}, key=lambda t: (t[0] == "f", t))
    plain = [text.removeprefix("import ") for text in texts if text.startswith("import ")]
    lines = [f"import {', '.join(plain)}"] if plain else []
    taken = (text.split(" import ") for text in texts if text.startswith("from "))
    for source, group in groupby(taken, key=lambda pair: pair[0]):
        lines.append(f"{source} import {', '.join(name for _, name in group)}")
    return lines


def is_standard(statement: ast.stmt) -> bool:
    return ast.unparse(statement).split()[1].partition(".")[0] in sys.stdlib_module_names


def _lines(statement: ast.stmt, indent: str) -> list[str]:
    plain = ast.unparse(statement)
    lines = [part for line in plain.split("\n") for part in _wrapped(indent + line)]
    try:
        text = "\n".join(line.removeprefix(indent) for line in lines)
        if ast.dump(ast.parse(text)) == ast.dump(ast.parse(plain)):
            return lines
    except SyntaxError:
        pass
    # Such as an f-string with quotes of several kinds.
    return [indent + line for line in plain.split("\n")]


def _wrapped(line: str) -> list[str]:
    indent = line[: len(line) - len(line.lstrip())]
    lines = [indent]
    _fill(_grouped(map(_double_quoted, _TOKEN.findall(line.lstrip()))), lines, indent, False)
    return [each.rstrip() for each in lines if each.strip()]


def _double_quoted(token: str) -> str:
    is_plain_text = re.fullmatch(r"""f?'[^"']*'""", token)
    return token.replace("'", '"') if is_plain_text else token


def _grouped(tokens: Iterator[str]) -> list[Piece]:
    pieces: list[Piece] = []
    for token in tokens:
        pieces.append([token, *_grouped(tokens)] if token in ("(", "[", "{") else token)
        if token in (")", "]", "}"):
            break
    return pieces


def _flat(piece: Piece) -> str:
    return piece if isinstance(piece, str) else "".join(map(_flat, piece))


def _fill(
    pieces: list[Piece], lines: list[str], indent: str, may_break: bool, closing: str = ""
) -> None:
    """Add the pieces to the lines. `closing` will follow the last of them."""
    items = list(_items(pieces)) if may_break else [pieces]
    for item in items:
        after = closing if item is items[-1] else ""
        text = _flat(item).rstrip() + after
        fits_alone = len(indent + text) <= WIDTH
        if may_break and len(lines[-1] + text) > WIDTH and lines[-1].strip():
            opening = re.split(r"[(\[{]", text)[0]
            if fits_alone or lines[-1].endswith(" ") or len(lines[-1] + opening) >= WIDTH:
                lines.append(indent)
        for index, piece in enumerate(item):
            rest = re.sub(r"(?<=[(\[{]).*", "", _flat(item[index + 1 :]).rstrip() + after)
            if len(lines[-1] + _flat(piece) + rest) <= WIDTH:
                lines[-1] += _flat(piece)
            elif isinstance(piece, list):
                lines[-1] += _flat(piece[0])
                is_sole = len(list(_items(piece[1:-1]))) == 1 and lines[-1].strip() != piece[0]
                inner = indent + _INDENT
                is_nested = is_sole and isinstance(piece[-2], list)
                following = _flat(piece[-1]) + rest
                _fill(piece[1:-1], lines, indent if is_nested else inner, not is_nested, following)
                lines[-1] += _flat(piece[-1])
            else:
                _add_long(piece, lines, indent, may_break)


def _items(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """The runs of pieces between the places where a line may end."""
    item: list[Piece] = []
    for piece in pieces:
        if piece in (", ", " for ", " if ", " else "):
            separator, space, keyword = str(piece).partition(" ")
            yield [*item, separator + space]
            item = [keyword] if keyword else []
        else:
            item.append(piece)
    if item:
        yield item


def _add_long(token: str, lines: list[str], indent: str, may_break: bool) -> None:
    if not (may_break and token[0] in "'\"" and WIDTH // 2 < len(token) < _LONGEST_SPLIT_TEXT):
        lines[-1] += token
        return
    quote = token[0]
    lines[-1] += quote
    for word in re.findall(r"(?:\\.|[^ \\]){1,60}(?![0-9a-f]) ?|[^ ]+ ?| ", token[1:-1]):
        if len(lines[-1] + word) > WIDTH - 4:
            lines[-1] += quote
            lines.append(indent + quote)
        lines[-1] += word
    lines[-1] += quote
