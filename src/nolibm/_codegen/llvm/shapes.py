"""How many vectors a kernel's loops work on at once. No choice changes a bit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nolibm._codegen.llvm.machine import Machine
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import usual_nodes
from nolibm._math.constants import read

TUNING = Path(__file__).with_name("interleaving.json")  # written by `python -m tools.tuning interleaving`


class Interleaving(NamedTuple):
    """The usual loop takes blocks of `copies` vectors, a power of two.

    With several stages it is a software pipeline, in which each stage works on another block. `passing` says how values
    get from stage to stage:

    - "registers": the stages are interleaved.
    - "pinned": LLVM is also held to that order of instructions, which is quicker unless the registers run out.
    - "cache": the stages take turns, and the values pass through the first-level cache.
    - "cache as written": so too, but the operations keep the graph's order, in place of that of their times.
    """

    copies: int
    stages: int = 1
    passing: str = ""

    def __str__(self) -> str:
        return f"{self.copies} x {self.stages} {self.passing}" if self.passing else str(self.copies)

    @classmethod
    def parse(cls, text: str) -> "Interleaving":
        copies, _, rest = text.partition(" x ")
        stages, _, passing = rest.partition(" ")
        return cls(int(copies), int(stages or 1), passing)

    @property
    def in_registers(self) -> bool:
        return self.passing in ("registers", "pinned")


class Shape(NamedTuple):
    lanes: int  # in a vector, or 0 for scalar code
    copies: int  # vectors that are best interleaved without a pipeline
    usual: Interleaving
    general: int  # vectors in a pass of the general loop, a power of two


def choose_shape(graph: Graph, machine: Machine) -> Shape:
    """Applies the rule of thumb to a prepared graph."""
    if not machine.vector_bits:
        return Shape(0, 1, Interleaving(1), 1)
    nodes = (graph.nodes[i] for i in usual_nodes(graph, graph.outputs))
    hot = [node for node in nodes if node.op not in LEAVES and node.op != "bitcast" and not node.rare]
    wide = any(node.type.bits == 64 for node in hot)
    # Where enough of the work is on 32-bit values, they fill a register, and each 64-bit value takes two.
    mixed = wide and sum(node.type.bits == 32 and node.op != "cast" for node in hot) >= 3
    # Four chains cover a multiply-add's latency; long graphs have parallelism of their own, and would only spill.
    # A complex function has little, since its steps in two words each wait for the one before.
    is_complex = any(any(each.pairs) for each in (graph, *graph.bodies))
    is_directed = graph.accuracy and graph.accuracy.rounding
    length = len(hot) - 8 if is_directed and len(hot) > 96 else len(hot)  # a direction adds only a tail
    copies = 4 if length <= 96 else 2 if length <= 400 or is_complex else 1
    cost = graph.operations * (1 + mixed)  # the general loop's copies are limited by the time to compile them
    general = min(copies, 4 if cost <= 128 else 2 if cost <= 256 else 1)
    usual = _pipeline(hot, length, machine) or Interleaving(copies)
    return Shape(machine.vector_bits // (64 if wide and not mixed else 32), copies, usual, general)


def _pipeline(hot: Sequence[Node], length: int, machine: Machine) -> Interleaving | None:
    """These did best over many kernels on Zen 5. Loads of long rows leave too few registers for a pipeline in them."""
    if any(node.callee is not None for node in hot):
        return None
    if machine.has_four_wide_ports and 12 <= length <= 200 and sum(len(node.table) > 32 for node in hot) <= 3:
        return Interleaving(2 if length <= 96 else 1, 3, "pinned")
    if machine.is_amd and machine.vector_bits == 256 and 20 <= length <= 96:
        return Interleaving(2, 3 if length < 36 else 4, "cache")
    return None


def kind_of_core(machine: Machine) -> str:
    """Processors of one kind share a tuning."""
    if machine.arch != "x86_64":
        return machine.arch
    return (
        f"{'amd' if machine.is_amd else 'intel'} {machine.vector_bits}{' x 4' if machine.has_four_wide_ports else ''}"
    )


def tuned(graph: Graph, machine: Machine) -> Interleaving | None:
    """Returns what a search found to beat the rule of thumb, if anything."""
    found = read(TUNING).get(kind_of_core(machine), {}).get(graph.digest)
    return Interleaving.parse(found) if found else None
