"""The command line that every tool shares."""

import sys
from collections.abc import Callable

import typer

from nolibm._core.errors import NolibmError


def run(*commands: Callable[..., None], arguments: list[str] | None = None) -> None:
    """Runs the one command, or the one that the first word names. A refusal ends with status 2, as in `nolibm`."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    for command in commands:
        app.command()(command)
    try:
        app(arguments)
    except NolibmError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
