"""fma and sqrt for a language that lacks them: each is one function of the file, which every use calls."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet

CALLS = {
    f"{op} {fmt}": f"${op}_f{fmt.bits}({operands})"
    for op, operands in (("fma", "{0}, {1}, {2}"), ("sqrt", "{0}"))
    for fmt in (FLOAT32, FLOAT64)
}
"""For a dialect's operations."""


def subroutines(routines: Sequence[Routine], lacking: Sequence[str], *, branches: bool = True) -> list[Routine]:
    """Those that the routines call, under the names in `CALLS`."""
    from nolibm._math.emulation import subroutine

    used = {(node.op, node.type) for routine in routines for node in routine.graph.nodes}
    ops = OpSet.STANDARD.without(*lacking)
    return [
        Routine(f"${op}_f{fmt.bits}", subroutine(op, fmt, ops, branches=branches))
        for op in lacking
        for fmt in (FLOAT32, FLOAT64)
        if (op, fmt) in used
    ]
