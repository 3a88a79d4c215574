from pathlib import Path
from typing import Annotated

import typer

from nolibm._core.errors import NolibmError
from nolibm._math.functions import FUNCTIONS, parse_function
from tools.refresh import refresh


def main(
    functions: Annotated[list[str] | None, typer.Argument(help="By default all, and the blocks' constants.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if anything is stale.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Only take a small sample of each new graph.")] = False,
    hard_cases: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Also try the float64 in its FUNCTION.txt.")
    ] = None,
) -> None:
    """Refresh constants, narrow tunings, public functions, margins, hashes, records, proofs and the manual's tables.

    If interrupted, the same command goes on from there.
    """
    try:
        names = [parse_function(name).name for name in functions or FUNCTIONS]
        raise typer.Exit(not refresh(names, check=check, quick=quick, hard_cases=hard_cases))
    except NolibmError as error:
        raise typer.BadParameter(str(error)) from None


typer.run(main)
