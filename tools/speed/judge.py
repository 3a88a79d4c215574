"""What a target is, and how measurements are held against it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import geometric_mean
from typing import Any, Literal

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.cases import Case, Measurement, Plan, title
from nolibm._analysis.bench.peers import PEERS, comparable
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS

Results = Mapping[Case, Measurement]


@dataclass(frozen=True)
class Figure:
    """One case's value in its target's unit, and what it was compared with."""

    case: Case
    value: float
    against: str


@dataclass(frozen=True)
class Versus:
    """This compares a case with the fastest of some peers. Unless they are named, they are those of like accuracy."""

    peers: tuple[str, ...] = ()

    def _peers(self, case: Case) -> tuple[str, ...]:
        return self.peers or comparable(FORMATS[case.format], case.ulp)

    def against(self, case: Case) -> str:
        return ", ".join(map(title, self._peers(case)))

    def plan(self, case: Case) -> Plan:
        return {case: (*self._peers(case), "copy")}

    def figure(self, case: Case, results: Results) -> Figure | None:
        found = results[case]
        peer = found.fastest(self._peers(case))
        return Figure(case, found.entries[peer].ns / found.ns, title(peer)) if peer else None


class Relative:
    """This compares a case with nolibm's own time under the usual value of a setting."""

    def __init__(self, **usual: Any) -> None:
        self._usual = partial(replace, **usual)

    def against(self, case: Case) -> str:
        return self._usual(case).differences(case)

    def plan(self, case: Case) -> Plan:
        return {self._usual(case): (), case: ()}

    def figure(self, case: Case, results: Results) -> Figure:
        return Figure(case, results[self._usual(case)].ns / results[case].ns, self.against(case))


_STARTUP = """
import sys, time, numpy
x = numpy.ones(8, sys.argv[2])
start = time.perf_counter()
import nolibm
getattr(nolibm, sys.argv[1])(x, ops=sys.argv[3])
print(time.perf_counter() - start)
"""


class Startup:
    """This times the seconds from `import nolibm` to the first result, in a new process that has NumPy loaded."""

    def against(self, case: Case) -> str:
        return "NumPy's import"

    def plan(self, case: Case) -> Plan:
        return {}

    def figure(self, case: Case, results: Results) -> Figure:
        command = [sys.executable, "-P", "-c", _STARTUP, case.function, case.format, case.ops]
        environment = os.environ | isa.environment(isa.ISAS[case.isa])
        seconds = min(float(subprocess.check_output(command, env=environment)) for _ in range(3))
        return Figure(case, seconds, self.against(case))


@dataclass(frozen=True)
class SpeedTarget:
    """A target limits the geometric mean and the worst case. Speeds must reach the limits; costs must not pass them."""

    name: str
    title: str
    cases: Sequence[Case]
    comparison: Versus | Relative | Startup = Versus()
    mean: float | None = None
    worst: float | None = None
    unit: Literal["speed", "cost", "seconds"] = "speed"

    @property
    def against(self) -> str:
        return self.comparison.against(self.cases[0])

    def loses(self, figure: Figure) -> bool:
        """Returns whether the figure says that a peer is faster."""
        return self.unit == "speed" and isinstance(self.comparison, Versus) and figure.value < 1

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
        for plan in map(target.comparison.plan, target.cases):
            for case, peers in plan.items():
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
    for case in target.cases:
        plan = target.comparison.plan(case)
        absent += [title(name) for peers in plan.values() for name in peers if PEERS[name].version() is None]
        if plan.keys() <= results.keys() and (figure := target.comparison.figure(case, results)):
            figures.append(Figure(figure.case, 1 / figure.value, figure.against) if target.unit == "cost" else figure)
        else:
            absent.append(str(case))
    return Outcome(target, tuple(figures), tuple(dict.fromkeys(absent)))
