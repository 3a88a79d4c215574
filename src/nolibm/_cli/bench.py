"""`nolibm bench`. The benchmark itself is imported late, so that the other commands start quickly."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nolibm._cli.options import Json, Ops, Without, op_set
from nolibm._core.errors import RequestError


def _many(flag: str, metavar: str, help: str, default: str) -> Any:
    panel = "Cases (each takes a list, as in --ulp 1,3.5; every combination is timed)"
    return typer.Option(flag, metavar=metavar, help=help, show_default=default, rich_help_panel=panel)


Words = list[str] | None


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
    seconds: Annotated[float, typer.Option(help="The time to spend on each library in each case.")] = 0.06,
    target: Annotated[
        Words, typer.Option(metavar="NAME", help="Judge speed targets, by name or all. Exits with 1 if one is missed.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Judge every target, and rewrite this page's figures and chart.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a chart: .svg, .png or .pdf.")] = None,
    as_json: Json = False,
) -> None:
    """Time functions beside SVML, SLEEF, glibc, NumPy and PyTorch, with each one's error."""
    from nolibm._analysis.bench import checkout, request, run

    lists = {"format": formats, "ulp": ulp, "size": size, "arguments": arguments, "offset": offset, "threads": threads}
    asked = request.BenchRequest.parse(functions, lists | {"isa": isa}, op_set(ops, without), peers, inputs)
    if not 0 <= seconds <= run.MAX_SECONDS:
        raise RequestError(f"--seconds must be from 0 to {run.MAX_SECONDS}, not {seconds:g}")
    if report and (target or functions):
        raise RequestError("--report covers every target and function, so it takes neither --target nor a function")
    if target or report:
        output = checkout.speed_targets().judge_targets(asked, target or ["all"], seconds, plot, report)
    else:
        output = run.time_cases(asked.plan(), seconds, plot)
    print(output.json() if as_json else output.text)
    if output.missed and not report:
        raise typer.Exit(1)
