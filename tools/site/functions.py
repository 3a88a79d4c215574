"""The reference page of each function, and the tables that cover all of them, from the records and the evidence."""

import inspect
import math
from itertools import product
from typing import Any

import numpy as np

import nolibm
from nolibm._analysis.check.offerings import MAIN_OP_SETS, TIERS, Offering
from nolibm._analysis.check.records import Findings, Records
from nolibm._analysis.check.table import ABSENT, coverage_text, error_text
from nolibm._codegen.libm.names import exports
from nolibm._core.formats import FLOAT32, FLOAT64, NARROW_FORMATS
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS, Function, folder_of
from nolibm._math.functions.record import Input
from tools.refresh import proofs, slow_paths
from tools.site.plots import OTHER_ARGUMENTS, SAMPLES, argument_names
from tools.site.tables import ROOT, measured, table

_SPECIAL = (-math.inf, -1.0, -0.0, 0.0, 0.5, 1.0, math.inf, math.nan)


def page(function: Function) -> str:
    name, names, others = function.name, argument_names(function), other_names(function)
    example = inspect.cleandoc(getattr(nolibm, name).__doc__).partition(">>>")[2]
    aliases = "".join(f", and is also named `nolibm.{alias}`" for alias in function.aliases)
    colours = " The first result is orange, and the second is blue." if len(function.outputs) > 1 else ""
    fixed = "".join(f", with {other} = {OTHER_ARGUMENTS}" for other in names[1:])
    method = (folder_of(function) / "README.md").relative_to(ROOT).as_posix()
    return f"""# {name}

{function.doc.replace("*", "&#42;")}

```pycon
>>>{example}
```

`nolibm.{name}({", ".join(names)})` takes [the usual options](../arrays.md#options){aliases}.
[Its family's notes](../../{method}) explain the method. Other libraries have it under these names:

{table(list(others), [others.values()])}

## Domain

{table(["Argument", "Domain", "Ordinary values in benchmarks"], map(_argument, names, function.inputs))}

Outside the domain, and wherever the function has no real value, the result is NaN.

## Plots

![The graph of {name}](../plots/{name}.png) ![The error of {name}](../plots/{name}-error.png)

The plots show {SAMPLES:,} float32 results at the default accuracy{fixed}, and their errors against MPFR.{colours}

## Special values

These are float64 results, shown to six digits.

{_special_values(function)}

## Error bounds

`ulp` is the bound that nolibm promises, and the narrow formats are always correctly rounded. The largest error found
is in ULP, and CR means that every result was correctly rounded. The operations include rare paths.
[Accuracy](../accuracy.md) and [Proofs](../proofs.md) explain the evidence.

{"".join(_bounds(function, ops) for ops in MAIN_OP_SETS)}
{_hard_cases(name)}
"""


def other_names(function: Function) -> dict[str, str]:
    import scipy.special

    def spelled(library: str, module: str, exists: bool) -> str:
        path, *options = function.name_in(library).split(" ")
        return f"`{module}.{path}`" + "".join(f" with `{option}`" for option in options) if exists else "none"

    in_c = function.name_in("c")
    return {
        "NumPy": spelled("numpy", "numpy", bool(function.find_in("numpy", np))),
        "SciPy": spelled("scipy", "scipy.special", bool(function.find_in("scipy", scipy.special))),
        "PyTorch": spelled("torch", "torch", bool(function.name_in("torch"))),
        "C": f"`{in_c}`, `{in_c}f`" if in_c in exports() else "none",
    }


def _argument(name: str, x: Input) -> list[str]:
    ordinary = "log-uniform in [2^{:g}, 2^{:g}]" if x.logarithmic else "[{:g}, {:g}]"
    return [name, "the integers" if x.type else "[{:g}, {:g}]".format(*x.domain), ordinary.format(*x.typical)]


def _special_values(function: Function) -> str:
    def result(*arguments: float) -> str:
        return ", ".join(f"{y:g}" for y in np.atleast_1d(getattr(nolibm, function.name)(*arguments)))

    if function.arity == 1:
        return table(["x", *(f"{x:g}" for x in _SPECIAL)], [[f"{function.name}(x)", *map(result, _SPECIAL)]])
    seconds, third = (-1, 0, 1) if function.integers else _SPECIAL, [1.0] if function.arity == 3 else []
    rows = [[f"**{x1:g}**", *(result(x1, x2, *third) for x2 in seconds)] for x1 in _SPECIAL]
    return table(["x1 ↓ x2 →" + (" (x3 = 1)" if third else ""), *(f"{x2:g}" for x2 in seconds)], rows)


def _bounds(function: Function, ops: OpSet) -> str:
    records, proved, rows = Records.load(function.name), proofs.load(), []
    for fmt, ulp in [*product((FLOAT64, FLOAT32), TIERS), *product(reversed(NARROW_FORMATS), [0.5])]:
        offering = Offering(function.name, fmt, ulp, ops)
        cells = ["not offered", ABSENT, ABSENT]
        if found := records.find(offering):
            evidence = _evidence(found, proved.get(records.digest(offering) or ""))
            cells = [error_text(found), f"{found.get('operations', 0):,}", evidence]
        own = function.bound if fmt is FLOAT64 else None  # the tier 1 stands for it
        if (ulp == 1 or not own) and (found or not fmt.is_narrow):  # a special function has fewer records
            rows.append([fmt.name, "any" if fmt.is_narrow else f"{own or ulp:g}", *cells])
    text = f"### In `{ops}`\n\n" + table(["Format", "`ulp`", "Largest error", "Operations", "Rests on"], rows)
    for fmt in (FLOAT64, FLOAT32):
        found = records.find(Offering(function.name, fmt, 1.0, ops))
        if found and error_text(found) != "CR":
            text += f"\nAt the default bound, the worst {fmt.name} input found is `{', '.join(found['worst_input'])}`."
    return text + "\n\n"


def _evidence(found: Findings, proof: dict[str, Any] | None) -> str:
    parts = ["every input" if found["exhaustive"] else f"a sample of {found['inputs']:,} inputs"]
    if "hard_cases" in found:
        parts.append(f"{found['hard_cases']:,} listed hard cases")
    if proof and "margin_used" in proof:
        parts.append(f"a proof that the fast path uses at most {math.ceil(100 * proof['margin_used'])}% of its margin")
    elif proof:
        parts.append(f"a proof that the error is at most {proof['proved_ulp']:.4f}")
        if "overflow" in proof["assumptions"]:
            parts[-1] += " if its test for overflow is right"
    if proof and "margin_used" in proof and (slow_path := slow_paths.load().get(proof["function"])):
        power = math.ceil(10 * math.log2(slow_path["error"])) / 10
        parts.append(f"a proof that the slow path's relative error is at most 2^{power:g}")
        if floor := slow_path.get("floor"):
            least = "1" if floor == 1 else f"2^{math.log2(floor):g}"
            parts[-1] += f", of {least} or the result, whichever is larger"
    return "; ".join(parts)


def _hard_cases(name: str) -> str:
    rows = [row for row in measured("hard-cases.csv") if row["Function"] == name]
    text = "Correct rounding in float64 [also rests on the slow path](../correct-rounding.md#what-the-claim-rests-on):"
    return f"{text}\n\n{table(list(rows[0]), [rows[0].values()])}" if rows else ""


def accuracy() -> str:
    """Tabulates the largest error of every function in the two wide formats."""
    columns, text = list(product(TIERS, MAIN_OP_SETS)), ""
    for fmt in (FLOAT32, FLOAT64):
        rows = []
        for name in FUNCTIONS:
            found = [Records.load(name).find(Offering(name, fmt, *column)) for column in columns]
            rows.append([f"[{name}](functions/{name}.md)", *map(error_text, found), coverage_text(found)])
        text += f"### The largest errors in {fmt.name}\n\nErrors are in ULP, and CR means correctly rounded. "
        text += "A function with [a bound of its own](special.md#several-arguments) is listed under `ulp=1`.\n\n"
        text += table(["Function", *(f"`ulp={ulp:g}` {ops}" for ulp, ops in columns), "Inputs"], rows) + "\n"
    return text


def graph_sizes() -> str:
    """Tabulates what each optional operation or type saves in the three core functions."""
    features = ("fma", "div", "lookup", "float64", "int64")
    columns = {str(ops): ops for ops in MAIN_OP_SETS} | {f"no {f}": OpSet.STANDARD.without(f) for f in features}
    columns["none of the five"] = OpSet.STANDARD.without(*features)
    rows = []
    for name, fmt in product(("sin", "log2", "exp2"), (*(f for f in NARROW_FORMATS if f.bits == 16), FLOAT32, FLOAT64)):
        graphs = (Offering(name, fmt, 1.0, ops).graph() for ops in columns.values())
        rows.append([f"{name} {fmt.name}", *(str(graph.operations) if graph else ABSENT for graph in graphs)])
    return table(["Operations at `ulp=1`", *columns], rows)
