"""The table and chart of docs/tolerances.md. `python benchmarks/tolerances.py` measures and rewrites them.

Every row is first put to `nolibm.check`. With `--exhaustive` that tries every input, which takes some minutes.
"""

import argparse
import io
import re
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure

import nolibm
from nolibm._analysis.bench import arguments, system, timing
from nolibm._core.files import write_atomically
from nolibm._core.formats import FLOAT32
from nolibm._math.catalog.tolerance import cost

PAGE = Path(__file__).parents[1] / "docs" / "tolerances.md"
SIZE = 1 << 15
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
# The kind of tolerance that is usual for each function, and a domain that holds the timed arguments.
FUNCTIONS = {"sin": ("atol", (-100, 100)), "log2": ("rtol", (1e-30, 1e30)), "exp2": ("rtol", (-126, 126))}


class Cell(NamedTuple):
    usual: int  # operations
    ns: float
    used: float  # of the bound


def bounds(name):
    return [{FUNCTIONS[name][0]: tolerance} for tolerance in TOLERANCES] + [{"ulp": 3.5}, {"ulp": 1}]


def label(bound):
    ((kind, value),) = bound.items()
    return f"{kind}={value:g}" if kind == "ulp" else f"{kind}={value:.0e}".replace("e-0", "e-")


def measure(name, seconds, exhaustive):
    """For each bound, a cell for the whole range and one for the domain."""
    operands = arguments.Operands.place(arguments.draw(name, FLOAT32, "ordinary", SIZE), [FLOAT32], SIZE)
    (x,), (out,) = operands.inputs, operands.outputs
    graphs = [nolibm.graph(name, "float32", domain=d, **b) for b in bounds(name) for d in (None, FUNCTIONS[name][1])]
    reports = [nolibm.check(graph, exhaustive=exhaustive) for graph in graphs]
    if failed := [str(report) for report in reports if not report.passed]:
        raise SystemExit("\n".join(failed))
    times = timing.fastest([lambda graph=graph: graph(x, out=out, threads=1) for graph in graphs], seconds)
    cells = [
        Cell(cost(graph)[0], time / SIZE * 1e9, report.bound_used)
        for graph, time, report in zip(graphs, times, reports, strict=True)
    ]
    return list(zip(cells[::2], cells[1::2], strict=True))


def table(results, exhaustive):
    lines = [
        "| Function | Bound | Operations | ns/element | Bound used | On the domain | ns/element | Bound used |",
        "|---|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, rows in results.items():
        low, high = FUNCTIONS[name][1]
        for k, (bound, pair) in enumerate(zip(bounds(name), rows, strict=True)):
            cells = " | ".join(f"{cell.usual} | {cell.ns:.3f} | {cell.used:.0%}" for cell in pair)
            lines.append(f"| {'' if k else f'{name}, domain [{low:g}, {high:g}]'} | `{label(bound)}` | {cells} |")
    inputs = "every input" if exhaustive else "its hard cases and 2^20 random inputs"
    note = (
        f"float32, {SIZE:,} elements, one thread, {system.processor()}. Each bound passed `nolibm check` on {inputs}."
    )
    return "\n".join([*lines, "", note, ""])


def chart(results):
    style = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "nolibm", "axes.edgecolor": "#999999"}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(11, 3.4), layout="constrained")
        panels = figure.subplots(1, len(results), sharey=True)
        for axes, (name, rows) in zip(panels, results.items(), strict=True):
            for side, (text, colour) in enumerate([("whole range", "#e4572e"), ("with a domain", "#2f6aa8")]):
                cells = [pair[side] for pair in rows]
                places = [k + 0.4 * side - 0.2 for k in range(len(cells))]
                bars = axes.bar(places, [cell.ns for cell in cells], 0.4, color=colour, label=text)
                axes.bar_label(bars, [cell.usual for cell in cells], fontsize=7.5, color="#444444", padding=1)
            ticks = [label(bound).replace("=", "\n") for bound in bounds(name)]
            axes.set_xticks(range(len(rows)), ticks, fontsize=8)
            axes.set_title(name, loc="left", weight="bold")
            axes.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel("ns per element")
        panels[-1].legend(frameon=False, loc="upper left")
        figure.suptitle(
            f"float32 on {system.processor()}; above each bar, its operations", fontsize=10, color="#444444"
        )
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return drawing.getvalue()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.3, help="the time to spend on each kernel")
    parser.add_argument("--exhaustive", action="store_true")
    options = parser.parse_args()
    results = {name: measure(name, options.seconds, options.exhaustive) for name in FUNCTIONS}
    text = table(results, options.exhaustive)
    marked = "(?s)(<!-- tolerances -->\n).*(<!-- end of tolerances -->)"
    page, found = re.subn(marked, lambda match: match[1] + text + match[2], PAGE.read_text())
    if not found:
        raise SystemExit(f"{PAGE} has lost the comments that mark its table")
    write_atomically(PAGE.with_suffix(".svg"), chart(results))
    write_atomically(PAGE, page.encode())
    print(text)


if __name__ == "__main__":
    main()
