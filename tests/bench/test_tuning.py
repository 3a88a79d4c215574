"""The searches of `python -m tools.tuning`, and what they stored."""

import shutil

import pytest
from selection import slow

from nolibm._codegen.llvm import loops, shapes
from nolibm._core.formats import FLOAT32
from nolibm._math.constants import read
from tools.speed.targets import INEXACT
from tools.tuning import interleaving, kernels

needs_model = pytest.mark.skipif(not shutil.which("llvm-mca-19"), reason="needs llvm-mca-19, of Debian's llvm-19")


@slow
def test_the_stored_interleaving_is_for_graphs_that_ship():
    """After a recipe changes, run `python -m tools.tuning interleaving` for its function."""
    shipped = {graph.digest for kernel in interleaving.tunable(INEXACT) for graph in kernel.by_kind.values()}
    for entries in read(shapes.TUNING).values():
        assert entries.keys() <= shipped
        assert all(str(shapes.Interleaving.parse(text)) == text for text in entries.values())


def test_a_stored_choice_holds_for_its_kind_of_core_alone(monkeypatch):
    graph = kernels.Kernel("exp2", FLOAT32, 1).graph
    monkeypatch.setattr(shapes, "read", lambda path: {"amd 512": {graph.digest: "2 x 4 pinned"}})
    passes = [loops.usual_module(graph, kernels.modelled_machine(cpu))[1] for cpu in ("znver4", "sapphirerapids")]
    assert passes == [2 * 3 * 16, 4 * 16]


@needs_model
@pytest.mark.parametrize(
    ("instructions", "cycles"),
    [
        (["vmulps"] * 8, 4),  # two ports multiply
        (["vmulps"] * 8 + ["vaddps"] * 8, 4),  # two others add
        (["vmulps"] * 8 + ["vandps"] * 8, 4),  # and any of the four will do for this
        (["vmulps"] * 8 + ["vandps"] * 16, 6),
    ],
)
def test_the_limit_puts_each_operation_on_its_best_port(instructions, cycles):
    loop = "\n".join(f"{name} %ymm0, %ymm1, %ymm2" for name in instructions)
    tables = kernels._llvm_mca(loop, "x86_64-unknown-linux-gnu", "znver4", "-instruction-tables")
    assert kernels._port_limit(tables) == pytest.approx(cycles)


@needs_model
@pytest.mark.parametrize("cpu", kernels.MODELLED)
def test_no_simulation_beats_the_limit(cpu):
    model = kernels.Kernel("exp2", FLOAT32, 1).model(kernels.modelled_machine(cpu))
    assert 0 < model.limit <= model.cycles < 3 * model.limit
