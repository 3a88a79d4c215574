"""The search over the shapes of a recipe. Each candidate is refitted, checked against MPFR, and scored."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Annotated, Any, NamedTuple
from unittest.mock import patch

import typer

import nolibm
from nolibm._analysis.bench import system, timing
from nolibm._analysis.bench.cases import USUAL_SIZE
from nolibm._analysis.check import Report
from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from nolibm._core.ir import Graph
from nolibm._math import catalog
from nolibm._math.constants import Search, read
from tools.refresh.constants import Point, as_text, entries, fitted, folders, outcomes_file, records, stored_choice
from tools.tuning.interleaving import candidates
from tools.tuning.kernels import Kernel, clock, modelled_machine, own_machines

_MODELLED = ("sapphirerapids", "neoverse-v2")
_SAMPLES = 1 << 16
_STALLED = 0.99  # an error that falls by less than this is set by the roundings
_SECONDS = 0.03
_LAG = 1.1
_GAIN = 1.02  # the least that is worth changing bits for; timings repeat to about half of it

_MEASURED: dict[tuple[str, str], float] = {}  # by processor and digest


class Trial(NamedTuple):
    point: Point
    verdict: str
    error: float  # in ULP
    cycles: dict[str, float]  # for an element, by processor; empty if the candidate is refused

    @property
    def score(self) -> float:
        return geometric_mean(self.cycles.values()) if self.cycles else math.inf

    def __str__(self) -> str:
        point = " ".join(f"{axis}={value}" for axis, value in self.point.items())
        cycles = [f"{name} {cycles:.3f}" for name, cycles in self.cycles.items()]
        return f"{point}: {'; '.join([self.verdict, *cycles])}" + (f"; score {self.score:.3f}" if cycles else "")


def search(
    family: Annotated[str, typer.Argument(help="The folder of a family, such as logarithm, or blocks/NAME.")],
    only: Annotated[str, typer.Option(help="Search only the records whose key holds this text.")] = "",
) -> None:
    """Try each shape that a family's recipes may take, and store the quickest that keeps its bound."""
    known = {f"{folder.parent.name}/{folder.name}".removeprefix("functions/"): folder for folder in folders()}
    if not (folder := known.get(family)):
        raise RequestError(f"{family!r} is no folder with a fits.py; those are {', '.join(known)}")
    found = entries(folder)
    searches = {key: entry for key, entry in found.items() if isinstance(entry, Search)}
    if not (wanted := [key for key in searches if only in key]):
        raise RequestError(f"there is nothing to search; {family} declares a `Search` for {[*searches] or 'no record'}")
    for key in wanted:
        print(key, flush=True)
        trials = list(_trials(folder, key, searches[key]))
        best = _best(trials, None if _is_rounded(searches[key]) else stored_choice(folder, key))
        print(f"  chose {best}", flush=True)
        outcome = {
            "choice": best.point,
            "timed on": system.describe().partition("\n")[0],
            "trials": [*map(str, trials)],
        }
        kept = {name: value for name, value in read(outcomes_file(folder)).items() if name in searches}
        _write(outcomes_file(folder), json.dumps(dict(sorted((kept | {key: outcome}).items())), indent=1) + "\n")
        _write(folder / "constants.json", as_text(records(folder, found)))
    print("If a choice has changed, run `python -m tools.refresh` for the functions that use it.")


def _is_rounded(search: Search) -> bool:
    """Says whether every candidate gives the same bits."""
    return all(ulp == 0.5 for *_, ulp in search.kernels)


def _trials(folder: Path, key: str, search: Search) -> Iterator[Trial]:
    """Tries every combination, but climbs the last axis only while that helps."""
    *others, last = search.axes.values()
    is_rounded = _is_rounded(search)
    for start in product(*others):
        before = None
        for value in last:
            trial = _try(folder, key, search, dict(zip(search.axes, (*start, value), strict=True)))
            print(f"  {trial}", flush=True)
            yield trial
            if trial.cycles:  # only in correct rounding can more work save time, by sparing the second stage
                if not is_rounded or (before and trial.score > before.score):
                    break
            elif before and trial.error >= _STALLED * before.error and not is_rounded:
                break
            before = trial


def _try(folder: Path, key: str, search: Search, point: Point) -> Trial:
    try:
        fields = fitted(search, point)
    except ArithmeticError as reason:
        return Trial(point, f"refused, as {reason}", math.inf, {})
    present = {graph.digest for graph in _minimal_graphs(search)}
    with _holding(folder, key, fields):
        kernels = [Kernel(*request) for request in search.kernels]
        changed = [graph for graph in _minimal_graphs(search) if graph.digest not in present]
    reports = [*map(_checked, changed), *(_checked(graph) for kernel in kernels for graph in kernel.by_kind.values())]
    error = max(report.max_ulp for report in reports)
    if error > search.most_ulp or not all(report.passed for report in reports):
        return Trial(point, f"refused at {error:.3g} ULP", error, {})
    return Trial(point, f"{error:.3g} ULP", error, _cycles(kernels))


@cache
def _checked(graph: Graph) -> Report:
    return nolibm.check(graph, samples=_SAMPLES, threads=1)


def _minimal_graphs(search: Search) -> list[Graph]:
    """A record may serve `minimal` too, which rounds more often."""
    return [catalog.graph(name, fmt, ulp=ulp, ops="minimal") for name, fmt, ulp in search.kernels if ulp >= 1]


@contextmanager
def _holding(folder: Path, key: str, fields: dict[str, Any]) -> Iterator[None]:
    """Within this, graphs are traced as if `constants.json` held these fields."""
    catalog.build.cache_clear()
    try:
        with patch.dict(read(folder / "constants.json"), json.loads(as_text({key: fields}))):
            yield
    finally:
        catalog.build.cache_clear()


def _cycles(kernels: list[Kernel]) -> dict[str, float]:
    machines = own_machines() | {f"{cpu} (modelled)": modelled_machine(cpu) for cpu in _MODELLED}
    return {
        title: geometric_mean(_cycles_on(title, machine, kernel) for kernel in kernels)
        for title, machine in machines.items()
    }


def _cycles_on(title: str, machine: Machine, kernel: Kernel) -> float:
    """A graph is measured once, since a first stage for one kind of processor leaves the others' as they are."""
    if (key := (title, kernel.by_kind[machine.kind].digest)) not in _MEASURED:
        _MEASURED[key] = _timed(kernel, machine) if title in own_machines() else kernel.model(machine).limit
    return _MEASURED[key]


def _timed(kernel: Kernel, machine: Machine) -> float:
    """Times the kernel at its best interleaving.

    The clock takes turns with it, so trials compare even if its speed changes between them.
    """
    ways, (tick, ticks) = candidates(kernel, machine), clock()
    calls, counts = zip(*(kernel.usual_call(machine, how) for how in ways), strict=True)
    costs = [time / count for time, count in zip(timing.fastest(calls, _SECONDS / 8), counts, strict=True)]
    time, reference = timing.fastest([kernel.call(machine, ways[costs.index(min(costs))]), tick], _SECONDS)
    return time / USUAL_SIZE * ticks / reference


def _best(trials: list[Trial], present: Point | None) -> Trial:
    """A timing outranks a model, so a candidate that lags under an instruction set that was timed comes last."""
    if not (passed := [trial for trial in trials if trial.cycles]):
        raise RequestError("no candidate keeps the bound; widen the axes in fits.py")
    timed = passed[0].cycles.keys() & own_machines().keys()
    limits = {title: _LAG * min(trial.cycles[title] for trial in passed) for title in timed}

    def rank(trial: Trial) -> tuple[bool, float]:
        lags = any(trial.cycles[title] > limit for title, limit in limits.items())
        return lags, trial.score / (_GAIN if trial.point == present else 1)

    return min(passed, key=rank)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    read.cache_clear()
