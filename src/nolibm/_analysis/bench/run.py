"""The work of the command."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from nolibm._analysis.bench import chart, system, tables
from nolibm._analysis.bench.cases import Agenda, Case, Measurement
from nolibm._analysis.bench.measure import measure
from nolibm._analysis.check.plot import require_plotting
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm._core.formats import FORMATS

MAX_SECONDS = 60
MAX_CHARTED = 120


@dataclass(frozen=True)
class Printout:
    """A run's findings, for a person and for a program."""

    text: str
    rows: list[dict[str, Any]]
    missed: bool = False

    def json(self) -> str:
        return json.dumps(self.rows, indent=1, allow_nan=False)


def time_cases(plan: Agenda, seconds: float, plot: Path | None = None) -> Printout:
    kind = chart_kind(plot, len(plan))
    found = list(results_of(plan, seconds).values())
    if plot:
        write_atomically(plot, chart.draw(kind, found))
    text = "\n\n".join([system.describe(), tables.LEGEND, *time_tables(found)])
    return Printout(text, [row for measurement in found for row in measurement.rows()])


def chart_kind(plot: Path | None, cases: int) -> str:
    if plot and not 1 <= cases <= MAX_CHARTED:
        raise RequestError(f"a chart shows from 1 to {MAX_CHARTED} cases, and this run has {cases}")
    return require_plotting(plot) if plot else ""


def results_of(plan: Agenda, seconds: float) -> dict[Case, Measurement]:
    """The measurements, in the plan's order."""
    console = Console(stderr=True)
    progress = track(  # without a thread of its own, which would disturb the timing
        measure(plan, seconds),
        "Timing",
        total=len(plan),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    found = {measurement.case: measurement for measurement in progress}
    return {case: found[case] for case in plan}


def time_tables(measurements: Iterable[Measurement]) -> list[str]:
    """One table for each set of like peers, which keeps the tables narrow."""
    groups = defaultdict(list)
    for found in measurements:
        case = found.case
        groups[case.isa, FORMATS[case.format].is_narrow, case.ulp, len(found.entries) > 1].append(found)
    return [tables.times(group) for group in groups.values()]
