"""`nolibm prove`. The provers are imported late, since they are optional."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nolibm._analysis.progress import progress_bar
from nolibm._analysis.prove import require_provers, scripts
from nolibm._cli.options import Json, Ops, Ulp, Without, op_set
from nolibm._core.formats import parse_format
from nolibm._core.ir import Accuracy
from nolibm._math.functions import parse_function

if TYPE_CHECKING:
    from nolibm._analysis.prove.proof import Bounding, Proof

_SHOWN = 6  # lines of a budget, before the rest are summed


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
    record, fmt, bound = parse_function(function), parse_format(format or "float64"), Accuracy.parse(ulp).ulp or 1
    chosen = op_set(ops, without)
    require_provers()
    from nolibm._analysis.prove import proof as prover
    from nolibm._analysis.prove.cases import ProofError

    prover.require_statement(record, fmt, bound)
    if keep:
        scripts.make_folder(keep)
    try:
        with progress_bar() as show:
            show("tracing", 0, 1)
            proof = prover.prove(record, fmt, bound, chosen, show)
    except ProofError as failure:
        print(f"{record.name} {fmt}: {failure}", file=sys.stderr)
        if as_json:
            entry = {"function": record.name, "format": fmt.name, "ulp": bound, "ops": str(chosen), "proved_ulp": None}
            print(json.dumps([entry | {"assumptions": [], "failure": str(failure)}], indent=2))
        raise typer.Exit(1) from None
    if keep:
        scripts.keep(proof.scripts, keep)
    print(json.dumps([proof.to_dict()], indent=2) if as_json else _text(proof))
    raise typer.Exit(1 if proof.proved_ulp > max(bound, 0.5001) else 0)


def _text(proof: "Proof") -> str:
    verdict = f"at most {proof.proved_ulp:g} ULP on every finite input"
    if proof.margin_used is not None:
        verdict = f"the fast path uses at most {proof.margin_used:g} of its margin"
    if proof.slow_path_error is not None:
        verdict += f", and the slow path errs by at most 2^{math.ceil(10 * math.log2(proof.slow_path_error)) / 10:g}"
    lines = [f"{proof.function} {proof.format}, ulp {proof.ulp:g}, {proof.ops}: {verdict}"]
    for stage in proof.stages:
        lines += ["", *_budget(stage)]
    lines += ["", f"Gappa checked the roundings, and z3 {len(proof.lemmas)} bit-level lemmas. Assumed:"]
    return "\n".join(lines + [f"  {text}" for text in proof.to_dict()["assumptions"]])


def _budget(stage: "Bounding") -> list[str]:
    steps = sorted((line for line in stage.budget if line[1]), key=lambda line: -line[1])
    if len(rest := steps[_SHOWN:]) > 1:
        steps = [*steps[:_SHOWN], (f"{len(rest)} smaller steps", sum(adds for _, adds in rest))]
    return [
        f"{stage.name[0].upper()}{stage.name[1:]}: {stage.bound:g}, in {stage.boxes:,} boxes",
        *(f"  {bound:8.4f}  {region}" for region, bound in stage.regions.items()),
        f"  The worst box is {stage.worst_box}:",
        *(f"  {adds:8.4f}  {step}" for step, adds in steps),
    ]
