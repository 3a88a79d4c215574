"""`python -m tools.speed`: judges the project's speed targets, and writes the manual's figures."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nolibm._analysis.bench import chart, isa, system, tables
from nolibm._analysis.bench.measure import measure
from nolibm._analysis.bench.request import parse_functions, split_words
from nolibm._cli.bench import Seconds, Words
from nolibm._cli.options import Functions, Json, Ops, Plot, Without, op_set
from nolibm._core.errors import RequestError
from tools.speed import targets, verdicts
from tools.speed.judge import judge, plan_for
from tools.speed.report import require_manual, write_report


def main(
    functions: Functions = None,
    target: Annotated[Words, typer.Option(metavar="NAME", help="Judge only these targets.", show_default="all")] = None,
    report: Annotated[Path | None, typer.Option(metavar="docs", help="Rewrite the figures in this folder.")] = None,
    inputs: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Holds FUNCTION.txt files.")] = None,
    isa_name: Annotated[str | None, typer.Option("--isa", help="avx512 or avx2, for every library alike.")] = None,
    ops: Ops = None,
    without: Without = None,
    seconds: Seconds = 0.06,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Judge the speed targets. Exits with 1 if one is missed, unless a report is written."""
    if report and (target or functions):
        raise RequestError("--report covers every target and function, so it takes neither --target nor a function")
    available = targets.targets(inputs, isa=isa.choose(isa_name).name, ops=str(op_set(ops, without)))
    chosen = targets.select(available, split_words(target or ["all"]), parse_functions(functions))
    plan = plan_for(chosen)
    if report:
        require_manual(report)
    if plot:
        chart.require_chart(plot, len(plan))
    results = measure(plan, seconds)
    outcomes = [judge(target, results) for target in chosen]
    if report:
        write_report(report, outcomes, results)
    if plot:
        chart.draw(plot, list(results.values()))
    if as_json:
        print(json.dumps([outcome.row() for outcome in outcomes], indent=1, allow_nan=False))
    else:
        details = [] if report or not results else [tables.times(results.values())]
        print(system.describe(), *details, verdicts.losses(outcomes), verdicts.summary(outcomes), sep="\n\n")
    raise typer.Exit(1 if not report and any(outcome.verdict == "missed" for outcome in outcomes) else 0)
