"""`python -m tools.tolerances`: measures and rewrites the data and the chart of the manual's page on tolerances."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import nolibm
from nolibm._analysis.bench import arguments, system, timing
from nolibm._analysis.figures import INK, drawing
from nolibm._cli.bench import Seconds
from nolibm._core.formats import FLOAT32
from nolibm._math.catalog.tolerance import cost
from tools.command import run
from tools.data_files import write_csv

DOCS = Path(__file__).parents[1] / "docs"
SIZE = 1 << 15
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
# The kind of tolerance that is usual for each function, and a domain that holds the timed arguments.
FUNCTIONS = {"sin": ("atol", (-100, 100)), "log2": ("rtol", (1e-30, 1e30)), "exp2": ("rtol", (-126, 126))}


class Cell(NamedTuple):
    operations: int  # on the usual path
    ns: float
    used: float  # of the bound


Results = dict[str, list[tuple[Cell, Cell]]]


def bounds(name: str) -> list[dict[str, Any]]:
    return [{FUNCTIONS[name][0]: tolerance} for tolerance in TOLERANCES] + [{"ulp": 3.5}, {"ulp": 1}]


def label(bound: dict[str, Any]) -> str:
    ((kind, value),) = bound.items()
    return f"{kind}={value:g}" if kind == "ulp" else f"{kind}={value:.0e}".replace("e-0", "e-")


def measure(name: str, seconds: float, exhaustive: bool) -> list[tuple[Cell, Cell]]:
    """Returns for each bound a cell for the whole range and one for the domain."""
    operands = arguments.Operands.place(arguments.draw(name, FLOAT32, "ordinary", SIZE), [FLOAT32], SIZE)
    (x,), (out,) = operands.inputs, operands.outputs
    graphs = [nolibm.graph(name, "float32", domain=d, **b) for b in bounds(name) for d in (None, FUNCTIONS[name][1])]
    reports = [nolibm.check(graph, exhaustive=exhaustive) for graph in graphs]
    if failed := [str(report) for report in reports if not report.passed]:
        raise SystemExit("\n".join(failed))
    times = timing.fastest([partial(graph, x, out=out, threads=1) for graph in graphs], seconds)
    cells = [
        Cell(cost(graph)[0], time / SIZE * 1e9, report.bound_used)
        for graph, time, report in zip(graphs, times, reports, strict=True)
    ]
    return list(zip(cells[::2], cells[1::2], strict=True))


def write(path: Path, results: Results) -> None:
    rows = []
    for name, pairs in results.items():
        domain = "[{:g}, {:g}]".format(*FUNCTIONS[name][1])
        for bound, pair in zip(bounds(name), pairs, strict=True):
            anywhere, there = ([cell.operations, f"{cell.ns:.3f}", f"{cell.used:.0%}"] for cell in pair)
            rows.append([name, label(bound), *anywhere, domain, *there])
    figures = ["Operations", "ns", "Bound used"]
    write_csv(path, ["Function", "Bound", *figures, "Domain", *(f"{figure} there" for figure in figures)], rows)


def draw(path: Path, results: Results) -> None:
    with drawing(path, 11, 3.4) as figure:
        panels = figure.subplots(1, len(results), sharey=True)
        for axes, (name, pairs) in zip(panels, results.items(), strict=True):
            for side, (text, colour) in enumerate([("whole range", "#e4572e"), ("with a domain", "#2f6aa8")]):
                cells = [pair[side] for pair in pairs]
                places = [k + 0.4 * side - 0.2 for k in range(len(cells))]
                bars = axes.bar(places, [cell.ns for cell in cells], 0.4, color=colour, label=text)
                axes.bar_label(bars, [cell.operations for cell in cells], fontsize=7.5, color=INK, padding=1)
            axes.set_xticks(range(len(pairs)), [label(bound).replace("=", "\n") for bound in bounds(name)], fontsize=8)
            axes.set_title(name)
        panels[0].set_ylabel("ns per element")
        panels[-1].legend(loc="upper left")
        figure.suptitle(f"float32 on {system.processor()}; above each bar, its operations", fontsize=10, color=INK)


def main(seconds: Seconds = 0.3, exhaustive: bool = False) -> None:
    """Check and time each row. With --exhaustive the check tries every input, which takes some minutes."""
    results = {name: measure(name, seconds, exhaustive) for name in FUNCTIONS}
    draw(DOCS / "tolerances.svg", results)
    write(DOCS / "data" / "tolerances.csv", results)


if __name__ == "__main__":
    run(main)
