"""How many vectors each usual loop should take at a time. The choice changes no bit."""

import json
from collections.abc import Sequence

from nolibm._analysis.bench import timing
from nolibm._codegen.llvm.interleaving import TUNING, kind_of_core
from nolibm._codegen.llvm.loops import choose_shape
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import prepare
from nolibm._core.files import write_atomically
from nolibm._math.constants import read
from tools.speed.targets import INEXACT
from tools.tuning.kernels import Kernel, kernels, modelled_machine, own_machines

_GAIN = {"timed": 1.04, "modelled": 1.1}  # the least that is worth leaving the rule of thumb for
_SECONDS, _RUNS = 0.05, 2


def by_timing(functions: Sequence[str]) -> None:
    """Times each kernel's choices on this processor, and stores one that gains in every run."""
    for machine in own_machines().values():
        for kernel in kernels(functions):
            choices = candidates(kernel, machine)
            calls = [kernel.call(machine, copies) for copies in choices]
            runs = [timing.fastest(calls, _SECONDS) for _ in range(_RUNS)]
            gains = [min(run[0] / run[k] for run in runs) for k in range(len(choices))]
            _store(kernel, machine, dict(zip(choices, gains, strict=True)), "timed")
    _prune()


def by_model(functions: Sequence[str]) -> None:
    for machine in map(modelled_machine, ("sapphirerapids", "neoverse-v2")):
        for kernel in kernels(functions):
            cycles = {copies: kernel.model(machine, copies).cycles for copies in candidates(kernel, machine)}
            usual = next(iter(cycles.values()))
            _store(kernel, machine, {copies: usual / each for copies, each in cycles.items()}, "modelled")
    _prune()


def candidates(kernel: Kernel, machine: Machine) -> list[int]:
    """Returns the rule of thumb's choice, and then its neighbours."""
    usual = choose_shape(prepare(kernel.graph, machine), machine).usual
    return [copies for copies in (usual, usual // 2, usual * 2) if copies]


def _store(kernel: Kernel, machine: Machine, gains: dict[int, float], how: str) -> None:
    known, best = read(TUNING), max(gains, key=gains.__getitem__)
    entries = known.setdefault(kind_of_core(machine), {})
    entries.pop(kernel.graph.digest, None)
    if gains[best] >= _GAIN[how]:
        entries[kernel.graph.digest] = best
        print(f"{kind_of_core(machine)}: {kernel} takes {best}, {gains[best]:.2f}x ({how})", flush=True)


def _prune() -> None:
    """Write the file, without the graphs that are no longer shipped."""
    shipped = {kernel.graph.digest for kernel in kernels(INEXACT)}
    kept = {kind: {key: entries[key] for key in entries.keys() & shipped} for kind, entries in read(TUNING).items()}
    write_atomically(TUNING, json.dumps(kept, indent=0, sort_keys=True).encode() + b"\n")
