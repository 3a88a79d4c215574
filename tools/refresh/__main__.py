import gc
from pathlib import Path
from typing import Annotated

import typer

from nolibm._analysis.bench.request import split_words
from nolibm._math.functions import COMPLEX, FUNCTIONS, parse_name
from tools.command import run
from tools.refresh.everything import refresh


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
    gc.set_threshold(100_000)  # the cached graphs hold millions of tuples, which every full collection walks again
    words = split_words(functions or ["all"])
    names = [*{**FUNCTIONS, **COMPLEX}] if "all" in words else [*dict.fromkeys(map(parse_name, words))]
    raise typer.Exit(not refresh(names, check=check, quick=quick, hard_cases=hard_cases))


run(main)
