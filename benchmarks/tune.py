"""Searches whose outcome is stored, so that users never wait for them. See README.md. Run on an idle machine."""

from typing import Annotated

import typer
from nolibm_speed.targets import COMMON, INEXACT
from nolibm_tuning import degrees, interleaving, ports

app = typer.Typer(help=__doc__, add_completion=False)
Functions = Annotated[list[str] | None, typer.Argument()]


@app.command("degrees")
def search_degrees(functions: Functions = None) -> None:
    """Refit each polynomial of each kernel with a term less."""
    for function in functions or COMMON:
        for trial in degrees.trials(function):
            print(trial, flush=True)


@app.command("interleaving")
def search_interleaving(functions: Functions = None, model: bool = False) -> None:
    """Time 1 to 8 vectors a pass on this processor, or with --model in llvm-mca on others, and store the best."""
    if model:
        interleaving.by_model(functions or COMMON)
    else:
        interleaving.by_timing(functions or INEXACT)


@app.command("ports")
def write_ports() -> None:
    """Rewrite the tables of docs/ports.md."""
    ports.rewrite()


app()
