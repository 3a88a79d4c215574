"""The work of `nolibm prove`: a progress bar, and a budget for each stage."""

import json
import math
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from nolibm._analysis.prove import scripts
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.proof import Bounding, Proof, prove, require_statement
from nolibm._core.formats import Format
from nolibm._core.ir import OpSet
from nolibm._math.functions import Function

_SHOWN = 6  # lines of a budget, before the rest are summed


def run(function: Function, fmt: Format, ulp: float, ops: OpSet, folder: Path | None, as_json: bool) -> int:
    """Returns the exit status."""
    require_statement(function, fmt, ulp)
    if folder:
        scripts.make_folder(folder)
    try:
        proof = _with_bar(function, fmt, ulp, ops)
    except ProofError as failure:
        print(f"{function.name} {fmt}: {failure}", file=sys.stderr)
        if as_json:
            entry = {"function": function.name, "format": fmt.name, "ulp": ulp, "ops": str(ops), "proved_ulp": None}
            print(json.dumps([entry | {"assumptions": [], "failure": str(failure)}], indent=2))
        return 1
    if folder:
        scripts.keep(proof.scripts, folder)
    print(json.dumps([proof.to_dict()], indent=2) if as_json else _text(proof))
    return int(proof.proved_ulp > max(ulp, 0.5001))


def _with_bar(function: Function, fmt: Format, ulp: float, ops: OpSet) -> Proof:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("tracing")

        def show(what: str, done: int, total: int) -> None:
            bar.update(task, description=what, completed=done, total=total)

        return prove(function, fmt, ulp, ops, show)


def _text(proof: Proof) -> str:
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


def _budget(stage: Bounding) -> list[str]:
    steps = sorted((line for line in stage.budget if line[1]), key=lambda line: -line[1])
    if rest := steps[_SHOWN + 1 :] and steps[_SHOWN:]:
        steps = [*steps[:_SHOWN], (f"{len(rest)} smaller steps", sum(adds for _, adds in rest))]
    return [
        f"{stage.name[0].upper()}{stage.name[1:]}: {stage.bound:g}, in {stage.boxes:,} boxes",
        *(f"  {bound:8.4f}  {region}" for region, bound in stage.regions.items()),
        f"  The worst box is {stage.worst_box}:",
        *(f"  {adds:8.4f}  {step}" for step, adds in steps),
    ]
