"""How each usual loop should interleave its vectors. The choice changes no bit."""

import json
from collections.abc import Sequence
from itertools import product

from nolibm._analysis.bench import timing
from nolibm._analysis.bench.request import COMMON, parse_functions
from nolibm._cli.options import Functions
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import prepare
from nolibm._codegen.llvm.shapes import TUNING, Interleaving, choose_shape, kind_of_core
from nolibm._core.files import write_atomically
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir.accuracy import DIRECTIONS
from nolibm._math.constants import read
from tools.speed.targets import INEXACT
from tools.tuning.kernels import Kernel, kernels, modelled_machine, own_machines

_GAIN = {"timed": 1.03, "modelled": 1.1}  # the least that is worth leaving the rule of thumb for
_SECONDS, _RUNS = 0.006, 2
# By the number of registers, the vectors and stages that are tried, beside half and twice the rule's vectors.
_PIPELINES = {
    32: {"pinned": ((2, 3), (2, 4), (1, 3), (1, 5)), "registers": ((2, 4),), "cache": ((2, 3), (4, 3))},
    16: {
        "cache": ((2, 2), (4, 2), (2, 3), (4, 3), (2, 4), (2, 5)),
        "cache as written": ((2, 2), (4, 2), (2, 3), (2, 4)),
        "registers": ((1, 4),),
    },
}

Costs = dict[tuple[Kernel, Interleaving], float]


def interleaving(functions: Functions = None, model: bool = False) -> None:
    """Time each way to interleave on this processor, or with --model in llvm-mca for Arm's, and store the best."""
    machines = [modelled_machine("neoverse-v2")] if model else own_machines().values()
    chosen = list(tunable(parse_functions(functions) or (COMMON if model else INEXACT)))
    for machine in machines:
        choices = {kernel: candidates(kernel, machine) for kernel in chosen}
        cases = [(kernel, how) for kernel in chosen for how in choices[kernel]]
        runs = [{(k, how): k.model(machine, how).cycles for k, how in cases}] if model else _timed(cases, machine)
        for kernel, ways in choices.items():  # a choice must gain in every run
            gains = {how: min(run[kernel, ways[0]] / run[kernel, how] for run in runs) for how in ways}
            _store(kernel, machine, gains, "modelled" if model else "timed")
    _prune()


def tunable(functions: Sequence[str]) -> list[Kernel]:
    """Returns the kernels at 1 and 3.5 ULP, and those of the common functions that are correctly rounded."""
    common = [name for name in functions if name in (*COMMON, "sincos")]
    narrow = (Kernel(name, fmt, 1.0) for name in common for fmt in (FLOAT16, BFLOAT16))
    formats = FLOAT16, BFLOAT16, FLOAT32, FLOAT64
    directed = (Kernel(name, fmt, 0.5, way) for name, fmt, way in product(common, formats, DIRECTIONS))
    return [*kernels(functions), *kernels(common, (0.5,)), *narrow, *directed]


def candidates(kernel: Kernel, machine: Machine) -> list[Interleaving]:
    """Returns the rule of thumb's choice, and then the others."""
    shape = choose_shape(prepare(kernel.by_kind[machine.kind], machine), machine)
    plain = (Interleaving(copies) for copies in (shape.copies, shape.copies // 2, shape.copies * 2) if copies)
    pipelines = (Interleaving(*size, way) for way, sizes in _PIPELINES[machine.registers].items() for size in sizes)
    return list(dict.fromkeys([shape.usual, *plain, *pipelines]))


def _timed(cases: Sequence[tuple[Kernel, Interleaving]], machine: Machine) -> list[Costs]:
    """All take turns in each run, so that a busy second spoils none of them."""
    calls, counts = zip(*(kernel.usual_call(machine, how) for kernel, how in cases), strict=True)
    runs = (timing.fastest(calls, max(_SECONDS, 2 / len(calls))) for _ in range(_RUNS))
    return [{case: time / count for case, time, count in zip(cases, run, counts, strict=True)} for run in runs]


def _store(kernel: Kernel, machine: Machine, gains: dict[Interleaving, float], how: str) -> None:
    known, best, digest = read(TUNING), max(gains, key=gains.__getitem__), kernel.by_kind[machine.kind].digest
    entries = known.setdefault(kind_of_core(machine), {})
    entries.pop(digest, None)
    if gains[best] >= _GAIN[how]:
        entries[digest] = str(best)
        print(f"{kind_of_core(machine)}: {kernel} takes {best}, {gains[best]:.2f}x ({how})", flush=True)


def _prune() -> None:
    """Write the file, without the graphs that are no longer shipped."""
    shipped = {graph.digest for kernel in tunable(INEXACT) for graph in kernel.by_kind.values()}
    kept = {kind: {key: entries[key] for key in entries.keys() & shipped} for kind, entries in read(TUNING).items()}
    write_atomically(TUNING, json.dumps(kept, indent=0, sort_keys=True).encode() + b"\n")
