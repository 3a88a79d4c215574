"""Writes the chart and the data of the manual's pages on speed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nolibm._analysis.bench import chart, system, tables
from nolibm._analysis.bench.cases import OURS, Measurement
from nolibm._analysis.figures import require_plotting
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from tools.data_files import write_csv
from tools.speed.judge import Outcome, Results
from tools.speed.verdicts import amount

# The targets of which every case is written, with their headings. Of the others, only the mean and the worst case are.
_IN_FULL = {
    "library": "Under 1 ULP",
    "library-ulp3.5": "Under 3.5 ULP",
    "rounded-sleef": "Correctly rounded",
    "narrow": "float16 and bfloat16",
    "activations": "Activations under 1 ULP",
    "activations-ulp3.5": "Activations under 3.5 ULP",
    "exact": "Exact functions",
}
_CHARTED = (OURS, "mkl-ha", "svml-ha", "sleef-u10", "numpy", "torch", "copy")


def require_manual(folder: Path) -> None:
    """Refuses before the long run what would fail after it."""
    if not (folder / "data").is_dir():
        raise RequestError(f"--report takes the manual's folder, docs, and {folder} has no folder named data")
    require_plotting(folder / "speed.svg")


def write_report(folder: Path, outcomes: Sequence[Outcome], results: Results) -> None:
    named = {outcome.target.name: outcome for outcome in outcomes if outcome.figures}
    if "defaults" not in named:
        raise RequestError("the chart needs sin, log2 or exp2 at ulp=1, and none of them was measured")
    chart.draw(folder / "speed.svg", [_charted(results[figure.case]) for figure in named["defaults"].figures])
    cases = [
        [heading, f.case.function, f.case.format, tables.nanoseconds(results[f.case].ns), f"{f.value:.2f}", f.against]
        for name, heading in _IN_FULL.items()
        if name in named
        for f in named[name].figures
    ]
    groups = [
        [o.target.title, o.target.against, amount(o.target, o.mean), amount(o.target, o.worst.value)]
        for name, o in named.items()
        if name not in _IN_FULL
    ]
    lost = {(f.against, str(f.case)): f"{f.value:.2f}x" for o in outcomes for f in o.figures if o.target.loses(f)}
    data = folder / "data"
    write_csv(data / "speed.csv", ["set", "function", "format", "ns", "speed", "peer"], cases)
    write_csv(data / "speed-groups.csv", ["Cases", "Against", "Geometric mean", "Worst"], groups)
    write_csv(data / "speed-losses.csv", ["Faster peer", "Case", "Speed"], ([*key, lost[key]] for key in sorted(lost)))
    write_atomically(data / "speed-machine.txt", f"{system.describe()}\n".encode())


def _charted(found: Measurement) -> Measurement:
    return replace(found, entries={name: found.entries[name] for name in _CHARTED if name in found.entries})
