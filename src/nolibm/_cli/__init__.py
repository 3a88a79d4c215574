"""The `nolibm` command. Exit status: 0 done, 1 a bound was exceeded, 2 a wrong call or a failure to write."""

import sys
import warnings
from importlib import import_module
from typing import Any

import typer

from nolibm._cli.streams import guarded
from nolibm._core.errors import NolibmError

# Each command's module and function.
_COMMANDS = {
    "run": ("run", "run"),
    "eval": ("evaluate", "evaluate"),
    "list": ("listing", "list_functions"),
    "emit": ("emit", "emit"),
    "check": ("check", "check"),
    "prove": ("prove", "prove"),
    "hashes": ("hashes", "hashes"),
    "bench": ("bench", "bench"),
    "fit": ("fit", "fit"),
    "cache": ("cache", "cache"),
}
_PARSING: dict[str, dict[str, Any]] = {
    "eval": {"ignore_unknown_options": True},  # so that -1 is a number
    "run": {"ignore_unknown_options": True, "allow_interspersed_args": False, "help_option_names": []},  # it parses
}


def make_app(first_word: str = "") -> typer.Typer:
    """The application. Where the first word names a command, only that one is imported."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="A math library from nine primitive operations: no libm, the same bits everywhere.")(lambda: None)
    for name in [first_word] if first_word in _COMMANDS else _COMMANDS:
        module, function = _COMMANDS[name]
        app.command(name, context_settings=_PARSING.get(name))(getattr(import_module(f"{__name__}.{module}"), function))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    with guarded("stderr"), warnings.catch_warnings():
        warnings.showwarning = lambda message, *place: print(f"warning: {message}", file=sys.stderr)
        try:
            with guarded("stdout"):
                make_app(*arguments[:1])(arguments, prog_name="nolibm")
        except (NolibmError, MemoryError) as error:
            print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
            sys.exit(2)
