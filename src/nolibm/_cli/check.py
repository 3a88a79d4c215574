"""`nolibm check`. The verifier is imported late, so that the other commands start quickly."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from nolibm._cli.options import Atol, Domain, Json, Ops, Rtol, Ulp, Without, op_set

_FUNCTION = "A function's name, or a graph's .json file. Or FILE.py:NAME with --reference, or a formula with --of."
_OF = (
    "nolibm, numpy, torch, jax, tinygrad, MODULE:NAME for any array function, or a shared library's symbol such as "
    "libm.so.6:sinf. Repeat it to compare several."
)
_REFERENCE = "What the function should compute, in x (and y and z), such as 'x * ndtr(x)'."


def check(
    function: Annotated[str, typer.Argument(help=_FUNCTION)],
    format: Annotated[str | None, typer.Argument(help="A float format.", show_default="all")] = None,
    of: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_OF, show_default="nolibm")] = None,
    reference: Annotated[str | None, typer.Option(metavar="FORMULA", help=_REFERENCE)] = None,
    ulp: Ulp = None,
    atol: Atol = None,
    rtol: Rtol = None,
    domain: Domain = None,
    ops: Ops = None,
    without: Without = None,
    inputs: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Try only these: text with one case a line, .npy, or - for stdin."),
    ] = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Try every input, up to 2**32 of them.")] = False,
    samples: Annotated[
        float | None, typer.Option(metavar="N", help="Random inputs besides the hard ones.", show_default="2**20")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the random inputs.")] = 0,
    threads: Annotated[int | None, typer.Option(help="Threads to use.", show_default="all cores")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the error: .png, .svg or .pdf.")] = None,
    as_json: Json = False,
) -> None:
    """Measure a function's error against MPFR. Exits with 1 if it breaks its bound."""
    from nolibm._analysis.check.measure import Coverage
    from nolibm._cli import checking

    count = int(samples) if samples is not None and samples.is_integer() else samples
    plan = Coverage(exhaustive, count, seed, threads=threads, profile=plot is not None)  # type: ignore[arg-type]
    with redirect_stdout(sys.stderr):  # what a checked module prints must not spoil the JSON
        accuracy = ulp, atol, rtol, domain
        job = checking.prepare(function, format, of or [], reference, accuracy, op_set(ops, without), inputs)
    raise typer.Exit(checking.run(job, plan, plot, as_json))
