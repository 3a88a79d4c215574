"""`nolibm prove`. The provers are imported late, since they are optional."""

from pathlib import Path
from typing import Annotated

import typer

from nolibm._cli.options import Json, Ops, Ulp, Without, op_set


def prove(
    function: Annotated[str, typer.Argument(help="A function's name.")],
    format: Annotated[str | None, typer.Argument(help="float64 or float32.", show_default="float64")] = None,
    ulp: Ulp = None,
    ops: Ops = None,
    without: Without = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the scripts that Gappa and z3 checked.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Prove a bound on a function's error, for every input. Exits with 1 if it is not within the stated bound."""
    from nolibm._analysis.prove import require_provers
    from nolibm._core.formats import parse_format
    from nolibm._core.ir import Accuracy
    from nolibm._math.functions import parse_function

    request = (
        parse_function(function),
        parse_format(format or "float64"),
        Accuracy.parse(ulp, None, None, None).ulp or 1,
    )
    chosen = op_set(ops, without)
    require_provers()
    from nolibm._cli import proving

    raise typer.Exit(proving.run(*request, chosen, keep, as_json))
