"""What a target is, and how measurements are held against it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, Literal

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.cases import Case, Measurement, Plan, title
from nolibm._analysis.bench.peers import PEERS
from nolibm._core.errors import RequestError

Results = Mapping[Case, Measurement]


@dataclass(frozen=True)
class Figure:
    """One case's value in its target's unit, and what it was compared with."""

    case: Case
    value: float
    against: str


@dataclass(frozen=True)
class Versus:
    """This compares a case with the fastest of some peers."""

    case: Case
    peers: tuple[str, ...]

    @property
    def against(self) -> str:
        return ", ".join(map(title, self.peers))

    def plan(self) -> Plan:
        return {self.case: (*self.peers, "copy")}

    def figure(self, results: Results) -> Figure | None:
        found = results[self.case]
        peer = found.fastest(self.peers)
        return Figure(self.case, found.entries[peer].ns / found.ns, title(peer)) if peer else None


@dataclass(frozen=True)
class Relative:
    """This compares a case with nolibm's own time with one setting changed."""

    case: Case
    usual: Case

    @property
    def against(self) -> str:
        own = self.case.phrases()
        return " ".join(phrase for name, phrase in self.usual.phrases().items() if phrase != own[name])

    def plan(self) -> Plan:
        return {self.usual: (), self.case: ()}

    def figure(self, results: Results) -> Figure:
        return Figure(self.case, results[self.usual].ns / results[self.case].ns, self.against)


_STARTUP = """
import sys, time, numpy
x = numpy.ones(8, sys.argv[2])
start = time.perf_counter()
import nolibm
getattr(nolibm, sys.argv[1])(x, ops=sys.argv[3])
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Startup:
    """This times the seconds from `import nolibm` to the first result, in a new process that has NumPy loaded."""

    case: Case
    against = "NumPy's import"

    def plan(self) -> Plan:
        return {}

    def figure(self, results: Results) -> Figure:
        command = [sys.executable, "-P", "-c", _STARTUP, self.case.function, self.case.format, self.case.ops]
        environment = os.environ | isa.environment(isa.ISAS[self.case.isa])
        seconds = min(float(subprocess.check_output(command, env=environment)) for _ in range(3))
        return Figure(self.case, seconds, self.against)


Comparison = Versus | Relative | Startup


@dataclass(frozen=True)
class SpeedTarget:
    """A target limits the geometric mean and the worst case. Speeds must reach the limits; costs must not pass them."""

    name: str
    title: str
    comparisons: tuple[Comparison, ...]
    mean: float | None = None
    worst: float | None = None
    unit: Literal["speed", "cost", "seconds"] = "speed"

    @property
    def against(self) -> str:
        return self.comparisons[0].against

    def loses(self, figure: Figure) -> bool:
        """Returns whether the figure says that a peer is faster."""
        return self.unit == "speed" and isinstance(self.comparisons[0], Versus) and figure.value < 1

    def allows(self, value: float, limit: float | None) -> bool:
        return limit is None or (value >= limit if self.unit == "speed" else value <= limit)


@dataclass(frozen=True)
class Outcome:
    """An outcome holds a target's figures.

    `absent` names the cases that were not measured and the peers that are not installed.
    """

    target: SpeedTarget
    figures: tuple[Figure, ...]
    absent: tuple[str, ...]

    @property
    def mean(self) -> float:
        return geometric_mean(figure.value for figure in self.figures)

    @property
    def worst(self) -> Figure:
        return (min if self.target.unit == "speed" else max)(self.figures, key=lambda figure: figure.value)

    @property
    def verdict(self) -> str:
        target = self.target
        if not self.figures:
            return "not measured"
        if not (target.allows(self.mean, target.mean) and target.allows(self.worst.value, target.worst)):
            return "missed"
        if self.absent:
            return "incomplete"
        return "no target" if target.mean is None and target.worst is None else "met"

    def row(self) -> dict[str, Any]:
        target = self.target
        return {
            "target": target.name,
            "unit": target.unit,
            "verdict": self.verdict,
            "mean": self.mean if self.figures else None,
            "mean_limit": target.mean,
            "worst": self.worst.value if self.figures else None,
            "worst_limit": target.worst,
            "cases": [{"case": str(f.case), "value": f.value, "against": f.against} for f in self.figures],
            "absent": list(self.absent),
        }


def plan_for(targets: Iterable[SpeedTarget]) -> Plan:
    """Returns every case that the targets need and that nolibm serves, once."""
    wanted: dict[Case, set[str]] = {}
    for target in targets:
        for comparison in target.comparisons:
            for case, peers in comparison.plan().items():
                wanted.setdefault(case, set()).update(peers)
    return {case: tuple(name for name in PEERS if name in peers) for case, peers in wanted.items() if _served(case)}


def _served(case: Case) -> bool:
    try:
        case.graph()
    except RequestError:  # a poor op set may have no recipe
        return False
    return True


def judge(target: SpeedTarget, results: Results) -> Outcome:
    figures, absent = [], []
    for comparison in target.comparisons:
        plan = comparison.plan()
        absent += [title(name) for peers in plan.values() for name in peers if PEERS[name].version() is None]
        if plan.keys() <= results.keys() and (figure := comparison.figure(results)):
            figures.append(Figure(figure.case, 1 / figure.value, figure.against) if target.unit == "cost" else figure)
        else:
            absent.append(str(comparison.case))
    return Outcome(target, tuple(figures), tuple(dict.fromkeys(absent)))
