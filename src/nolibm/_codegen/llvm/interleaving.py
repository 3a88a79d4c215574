"""How many vectors a kernel's usual loop interleaves, where `python -m tools.tuning` beat the rule of thumb."""

from pathlib import Path

from nolibm._codegen.llvm.machine import Machine
from nolibm._core.ir import Graph
from nolibm._math.constants import read

TUNING = Path(__file__).with_name("interleaving.json")


def kind_of_core(machine: Machine) -> str:
    """Processors of one kind share a tuning."""
    if machine.arch != "x86_64":
        return machine.arch
    return f"{'amd' if machine.is_amd else 'intel'} {machine.vector_bits}"


def tuned_copies(graph: Graph, machine: Machine) -> int | None:
    copies: int | None = read(TUNING).get(kind_of_core(machine), {}).get(graph.digest)
    return copies
