"""How many vectors each usual loop should take at a time. The choice changes no bit."""

import json
from itertools import product

from nolibm._analysis.bench import timing
from nolibm._analysis.bench.request import COMMON, parse_functions
from nolibm._cli.options import Functions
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


def interleaving(functions: Functions = None, model: bool = False) -> None:
    """Time 1 to 8 vectors a pass on this processor, or with --model in llvm-mca on others, and store the best."""
    machines = map(modelled_machine, ("sapphirerapids", "neoverse-v2")) if model else own_machines().values()
    for machine, kernel in product(machines, kernels(parse_functions(functions) or (COMMON if model else INEXACT))):
        choices = candidates(kernel, machine)
        if model:
            runs = [[kernel.model(machine, copies).cycles for copies in choices]]
        else:
            calls = [kernel.call(machine, copies) for copies in choices]
            runs = [timing.fastest(calls, _SECONDS) for _ in range(_RUNS)]
        # A choice must gain in every run.
        gains = {copies: min(run[0] / run[k] for run in runs) for k, copies in enumerate(choices)}
        _store(kernel, machine, gains, "modelled" if model else "timed")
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
