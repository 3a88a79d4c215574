"""`nolibm run`. The installed command goes straight to `_nolibm_start`, and so only `python -m nolibm` passes here."""

from typing import Annotated

import typer

from _nolibm_start import command


def run(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[--ulp U] [--exclude NAME] [--audit] SCRIPT | -m MODULE [ARG...]",
            help="The options, and then the program with its own arguments.",
        ),
    ] = None,
) -> None:
    """Run a Python program so that it gives the same bits on every machine."""
    command.run(words or [])
