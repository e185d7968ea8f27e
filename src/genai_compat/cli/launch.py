"""Loads only the subcommand that was asked for, and turns errors into exit statuses."""

import dataclasses
import inspect
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from importlib import import_module
from typing import NamedTuple

import typer

import genai_compat
from genai_compat.errors import CompatError, ExitStatus
from genai_compat.redaction import redact


class Command(NamedTuple):
    module: str
    """In this package. Its `command` is a function, or a dictionary of them for a group."""
    summary: str


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def launch(commands: Mapping[str, Command], words: Sequence[str], **parsing: bool) -> None:
    """A command returns its exit status, or None for success."""
    app = _group(genai_compat.__doc__)
    for name, command in commands.items():
        if name in words[:1]:
            _add(app, name, command, parsing)
        else:
            app.command(name, help=command.summary)(lambda: None)
    # Progress goes to standard error, which leaves standard output to results.
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting())
    log = logging.getLogger(genai_compat.__name__)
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


def _add(app: typer.Typer, name: str, command: Command, parsing: dict[str, bool]) -> None:
    loaded = import_module(f"genai_compat.cli.{command.module}").command
    if isinstance(loaded, dict):
        group = _group(command.summary)
        for word, function in loaded.items():
            group.command(word)(_adapted(function))
        app.add_typer(group, name=name)
    else:
        app.command(name, context_settings=parsing)(_adapted(loaded))


def _adapted(function: Callable[..., int | None]) -> Callable[..., None]:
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
        raise typer.Exit(function(**values) or 0)

    vars(call)["__signature__"] = inspect.Signature(spread)
    call.__annotations__ = {each.name: each.annotation for each in spread}
    return call
