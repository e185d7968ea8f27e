"""Loads only the subcommand that was asked for, and turns errors into exit statuses."""

import dataclasses
import inspect
import io
import logging
import math
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import wraps
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

import genai_compat
from genai_compat.cli import Command, Pruning
from genai_compat.errors import BadInput, CompatError, ExitStatus
from genai_compat.redaction import redact

log = logging.getLogger(genai_compat.__name__)

# Above the likeness of any option of pytest to one of ours, such as --ignore to --ignore-caps.
_MISSPELT = 0.8
_JOINED_VALUE = re.compile(r"(-[kmnoprW])=?(.+)")


class _FeedingPytest(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.ignore_unknown_options = True
        own = [name for parameter in self.get_params(ctx) for name in parameter.opts]
        end = args.index("--") if "--" in args else len(args)
        words: list[str] = []
        for word in args[:end]:
            name = word.partition("=")[0]
            # pytest would refuse it too, but only after the installation.
            meant = get_close_matches(name, own, 1, _MISSPELT) if name.startswith("--") else []
            if meant and name not in own:
                ctx.fail(f"No such option: {name}. Did you mean {meant[0]}?")
            # The h of -kphi is no -h.
            joined = _JOINED_VALUE.fullmatch(word)
            words += joined.groups() if joined else [word]
        return super().parse_args(ctx, words + args[end:])


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def launch(commands: Mapping[str, Command], words: Sequence[str]) -> None:
    """A command returns its exit status, or None for success."""
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe gets the system's code page, which lacks most of what a model may say.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = _group(genai_compat.__doc__)
    for name, command in commands.items():
        if name in words[:1]:
            _add(app, name, command)
        else:
            app.command(name, help=command.summary)(lambda: None)
    # Progress goes to standard error, which leaves standard output to results.
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app(words, prog_name="genai-compat")
    except CompatError as error:
        log.error("error: %s", error)
        sys.exit(error.status)
    except OSError as error:
        log.error("error: %s", error)
        sys.exit(ExitStatus.COULD_NOT_TEST)


def _group(summary: str | None) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # Without a callback, typer would take a lone subcommand for the whole program.
    group.callback()(lambda: None)
    return group


def _add(app: typer.Typer, name: str, command: Command) -> None:
    loaded = import_module(f"genai_compat.cli.{command.module}").command
    if isinstance(loaded, dict):
        group = _group(command.summary)
        for word, function in loaded.items():
            group.command(word)(_adapted(function, command.pruning))
        app.add_typer(group, name=name)
    else:
        kind = _FeedingPytest if command.feeds_pytest else None
        app.command(name, cls=kind)(_adapted(loaded, command.pruning))


def _adapted(function: Callable[..., int | None], pruning: Pruning) -> Callable[..., None]:
    """Spreads each parameter that is a dataclass into its fields, so commands can share options."""
    parameters = inspect.signature(function, eval_str=True).parameters
    bundles = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    spread = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for each in (
            inspect.signature(bundles[name]).parameters.values() if name in bundles else [parameter]
        )
    ]

    @wraps(function)
    def call(**values: object) -> None:
        for name, bundle in bundles.items():
            fields = inspect.signature(bundle).parameters
            values[name] = bundle(**{field: values.pop(field) for field in fields})
        with _pruned_afterwards(pruning):
            status = function(**values)
        raise typer.Exit(status or 0)

    vars(call)["__signature__"] = inspect.Signature(spread)
    call.__annotations__ = {each.name: each.annotation for each in spread}
    return call


@contextmanager
def _pruned_afterwards(pruning: Pruning) -> Iterator[None]:
    began = time.time()
    try:
        yield
    except CompatError:
        # A search that ends with no answer has filled the cache too.
        _prune(pruning, began)
        raise
    _prune(pruning, began)


def _prune(pruning: Pruning, began: float) -> None:
    if pruning is Pruning.NOTHING:
        return
    # Imported here, so that the commands which only read start quickly.
    from genai_compat.environments.pruning import keep_to_limit

    try:
        keep_to_limit(spare_since=began if pruning is Pruning.OLDER else math.inf)
    except BadInput:
        pass  # A mistyped limit. Had the command used the cache, it would have said so.
    except OSError as error:
        # The command's own status must stand.
        log.warning("The cache was not pruned: %s", error)
