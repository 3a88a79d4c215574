"""Charts of measurements. They need matplotlib."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nolibm._analysis.bench import system, tables
from nolibm._analysis.bench.cases import OURS, Measurement, title, varying
from nolibm._analysis.bench.peers import PEERS
from nolibm._analysis.figures import INK, drawing, require_plotting
from nolibm._core.errors import RequestError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH = 11  # inches
_BAR = 0.19
_MAX_CASES = 120
_COLOURS = {
    OURS: "#e4572e",
    **dict(zip(("svml-cr", "svml-ha", "svml"), ("#1d3f66", "#2f6aa8", "#7eaedb"), strict=True)),
    "mkl-ha": "#15607a",
    "mkl-la": "#62b3c9",
    "sleef-u10": "#3f9180",
    "sleef-u35": "#93cbbd",
    "libmvec": "#b79a4b",
    "glibc": "#7a6530",
    "numpy": "#8f8f8f",
    "torch": "#a08cc0",
    "copy": "#d0d0d0",
    "copy-2": "#b8b8b8",
}


def require_chart(path: Path, cases: int) -> None:
    if not 1 <= cases <= _MAX_CASES:
        raise RequestError(f"a chart shows from 1 to {_MAX_CASES} cases, and this run has {cases}")
    require_plotting(path)


def draw(path: Path, measurements: Sequence[Measurement]) -> None:
    """Draws every library's throughput as bars, or as curves where the size varies."""
    keys = varying(found.case for found in measurements)
    within = "size" if "size" in keys else "function"
    panels = _grouped(measurements, [key for key in keys if key != within] or ["format"])
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    bars = max(sum(len(found.entries) + 0.8 for found in panel) for panel in panels.values())
    with drawing(path, _WIDTH, 0.5 + rows * (3.2 if within == "size" else 0.8 + _BAR * bars)) as figure:
        for index, (heading, panel) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, index, title=heading)
            (_curves if within == "size" else _bars)(axes, panel)
        shared = [text for name, text in measurements[0].case.phrases().items() if name not in keys]
        figure.suptitle(f"{system.processor()}: {', '.join(shared)}", color=INK, fontsize=10)


def _grouped(measurements: Iterable[Measurement], keys: Sequence[str]) -> dict[str, list[Measurement]]:
    panels = defaultdict(list)
    for found in measurements:
        panels[", ".join(found.case.phrases()[key] for key in keys)].append(found)
    return panels


def _bars(axes: Axes, panel: Sequence[Measurement]) -> None:
    ticks, y = {}, 0.0
    for found in panel:
        timed = {name: entry for name, entry in found.entries.items() if entry.max_ulp is not None}
        axes.annotate(
            found.case.function,
            xy=(0, y + (len(timed) - 1) / 2),
            xytext=(-64, 0),
            textcoords="offset points",
            ha="right",
            va="center",
            weight="bold",
        )
        for name, entry in timed.items():
            bar = axes.barh(y, 1 / entry.ns, height=0.82, color=_COLOURS[name])
            label = f"{tables.nanoseconds(entry.ns)} ns, {tables.error(entry.max_ulp or 0)} ULP"
            weight = "bold" if name == OURS else "normal"
            axes.bar_label(bar, [label], padding=3, fontsize=8, color=INK, weight=weight)
            ticks[y] = title(name)
            y += 1
        y += 0.8
    axes.set_yticks(list(ticks), list(ticks.values()), fontsize=8, color=INK)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(y - 1.1, -0.7)
    axes.margins(x=0.48)
    copies = [found.entries["copy"].ns for found in panel if "copy" in found.entries]
    limit = f" (a plain copy: {1 / min(copies):.3g})" if copies else ""
    axes.set_xlabel(f"billion elements per second{limit}")


def _curves(axes: Axes, panel: Sequence[Measurement]) -> None:
    for name in (OURS, *PEERS):
        if points := sorted((found.case.size, 1 / found.entries[name].ns) for found in panel if name in found.entries):
            width = 2.5 if name == OURS else 1.2
            axes.loglog(*zip(*points, strict=True), ".-", color=_COLOURS[name], label=title(name), linewidth=width)
    axes.set(xlabel="elements", ylabel="billion elements per second")
    axes.legend(fontsize=8)
