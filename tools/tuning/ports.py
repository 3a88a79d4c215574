"""Each common kernel beside the limit that the execution ports set."""

import re
from pathlib import Path
from statistics import geometric_mean

from nolibm._analysis.bench import system, timing
from nolibm._analysis.bench.cases import USUAL_SIZE
from nolibm._analysis.bench.request import COMMON
from nolibm._analysis.bench.tables import table
from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically
from tools.tuning.kernels import MODELLED, Kernel, Modelled, clock, kernels, modelled_machine, own_machines

PAGE = Path(__file__).parents[2] / "benchmarks" / "ports.md"
_AROUND = re.compile(r"(?s)(.*writes what follows -->).*(<!-- end -->.*)")  # what lies before and after the table
_FULL_WIDTH = {"znver5": "znver4"}  # llvm-mca 19 knows no core of AMD's whose ports are 512 bits wide
_SECONDS = 0.15


def ports() -> None:
    """Rewrite the table of how near each common kernel runs to the limit of the execution ports."""
    if not (page := _AROUND.fullmatch(PAGE.read_text(encoding="utf-8"))):
        raise RequestError(f"{PAGE} has lost the comments that mark its table")
    chosen, checks, cells = list(kernels(COMMON)), [], {}
    for title, machine in own_machines().items():
        pairs = _measured(chosen, machine)
        checks.append(_agreement(title, pairs))
        cells[title] = [_cell(kernel, machine, *pair) for kernel, pair in zip(chosen, pairs, strict=True)]
    for cpu in MODELLED:
        machine = modelled_machine(cpu)
        models = [kernel.model(machine) for kernel in chosen]
        cells[f"{cpu}, modelled"] = [_cell(k, machine, m, m.cycles) for k, m in zip(chosen, models, strict=True)]
    rows = [[str(kernel), *row] for kernel, *row in zip(chosen, *cells.values(), strict=True)]
    blocks = system.describe().partition("\n")[0], "\n".join(checks), table(["kernel", *cells], rows)
    write_atomically(PAGE, "\n\n".join([page[1], *blocks, page[2]]).encode())


def _measured(chosen: list[Kernel], machine: Machine) -> list[tuple[Modelled, float]]:
    """Returns the model of each kernel, and the cycles that an element takes."""
    tick, ticks = clock()
    *times, reference = timing.fastest([*(kernel.call(machine) for kernel in chosen), tick], _SECONDS)
    models = (kernel.model(machine, like=_FULL_WIDTH.get(machine.cpu)) for kernel in chosen)
    return [(model, time / USUAL_SIZE * ticks / reference) for model, time in zip(models, times, strict=True)]


def _agreement(title: str, pairs: list[tuple[Modelled, float]]) -> str:
    ratios = [model.cycles / cycles for model, cycles in pairs]
    reaching = sum(round(model.limit / cycles, 2) >= 0.75 for model, cycles in pairs)
    return (
        f"- {title}: {reaching} of {len(pairs)} kernels reach 75%. The simulation gives {geometric_mean(ratios):.2f} "
        f"of the measured time in the geometric mean, from {min(ratios):.2f} to {max(ratios):.2f}."
    )


def _cell(kernel: Kernel, machine: Machine, model: Modelled, cycles: float) -> str:
    return f"{model.limit * machine.vector_bits / kernel.format.bits:.1f}, {model.limit / cycles:.0%}"
