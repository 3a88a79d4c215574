"""`nolibm bench`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nolibm._analysis.bench import chart, measure, request, system, tables
from nolibm._cli.options import Json, Ops, Plot, Without, op_set


def _many(flag: str, metavar: str, help: str, default: str) -> Any:
    panel = "Cases (each takes a list, as in --ulp 1,3.5; every combination is timed)"
    return typer.Option(flag, metavar=metavar, help=help, show_default=default, rich_help_panel=panel)


Words = list[str] | None
Seconds = Annotated[float, typer.Option(help="The time to spend on each library in each case.")]


def bench(
    functions: Annotated[
        Words, typer.Argument(metavar="FUNCTION", help="Names, or all.", show_default="sin log2 exp2")
    ] = None,
    formats: Annotated[Words, _many("--format", "NAME", "Float formats.", "float32,float64")] = None,
    ulp: Annotated[
        Words, _many("--ulp", "BOUND", "The accuracy asked of nolibm; it also picks the peers.", "1")
    ] = None,
    size: Annotated[
        Words, _many("--size", "N", "Elements, from 1 to 1e8; or sweep, for each power of 10.", "32768")
    ] = None,
    arguments: Annotated[
        Words, _many("--arguments", "KIND", "ordinary, huge, mixed, nan, zeros, negatives or subnormals.", "ordinary")
    ] = None,
    offset: Annotated[Words, _many("--offset", "BYTES", "Where each array starts, past a page boundary.", "0")] = None,
    threads: Annotated[Words, _many("--threads", "N", "nolibm's threads. Peers run on one.", "1")] = None,
    isa: Annotated[Words, _many("--isa", "NAME", "avx512 or avx2, for every library alike.", "the widest")] = None,
    ops: Ops = None,
    without: Without = None,
    inputs: Annotated[
        Path | None, typer.Option(help="Time the arguments in this file, or in a folder's FUNCTION.txt.")
    ] = None,
    peers: Annotated[
        Words,
        typer.Option(
            metavar="NAME",
            help="svml-cr, svml-ha, svml, sleef-u10, sleef-u35, libmvec, glibc, numpy, torch, copy; "
            "or tier (those of like accuracy), all, none.",
            show_default="tier,numpy,torch,copy",
        ),
    ] = None,
    seconds: Seconds = 0.06,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Time functions beside SVML, SLEEF, glibc, NumPy and PyTorch, with each one's error."""

    lists = {"format": formats, "ulp": ulp, "size": size, "arguments": arguments, "offset": offset, "threads": threads}
    plan = request.plan(functions, lists | {"isa": isa}, op_set(ops, without), peers, inputs)
    if plot:
        chart.require_chart(plot, len(plan))
    found = list(measure.measure(plan, seconds).values())
    if plot:
        chart.draw(plot, found)
    if as_json:
        print(json.dumps([row for measurement in found for row in measurement.rows()], indent=1, allow_nan=False))
    else:
        print(system.describe(), tables.times(found), sep="\n\n")
