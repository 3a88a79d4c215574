"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from nolibm._core.ir import OpSet, parse_ops

Ulp = Annotated[float | None, typer.Option(help="The error bound: 0.5 (correctly rounded), 1 (the default) or 3.5.")]
Atol = Annotated[float | None, typer.Option(help="An absolute tolerance, in place of --ulp.")]
Rtol = Annotated[float | None, typer.Option(help="A relative tolerance, in place of --ulp.")]
Domain = Annotated[tuple[float, float] | None, typer.Option(metavar="A B", help="The inputs lie between A and B.")]
Rounding = Annotated[str | None, typer.Option(help="Round correctly: up, down, zero or nearest.")]
Ops = Annotated[str | None, typer.Option(help="The op set: standard or minimal.")]
Without = Annotated[
    list[str] | None,
    typer.Option(help="Do without fma, div, sqrt, lookup, float64 or int64. Repeat it, or separate by commas."),
]
Functions = Annotated[list[str] | None, typer.Argument(metavar="[FUNCTION]...", show_default="all")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a chart: .png, .svg or .pdf.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def op_set(ops: str | None, without: list[str] | None) -> OpSet:
    """Returns the op set that --ops and --without name together."""
    features = ",".join(without or ()).lower().replace(",", " ").split()
    return parse_ops("standard" if ops is None else ops).without(*features)
