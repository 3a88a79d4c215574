"""`nolibm.emit`: a function as source text or machine code that needs nothing else."""

from collections.abc import Sequence
from typing import Any

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.native.processors import choose_machine
from nolibm._codegen.routine import Routine
from nolibm._codegen.target import Options, Target, soft_targets, targets
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.ir import OpSet
from nolibm._frontends.emit.routines import collect_graphs, limit_branches, name_routines, parse_prefix

__all__ = ["emit"]


def emit(
    function: object,
    format: object = None,
    *,
    to: str,
    ulp: float | None = None,
    ops: str | OpSet | None = None,
    without: str | Sequence[str] = (),
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
    target: str | None = None,
    cpu: str | None = None,
    prefix: str = "nolibm",
    header_only: bool = False,
    soft_float: bool = False,
) -> str | bytes:
    """Code for a function: bytes for bin, obj and wasm, and text for the other targets.

    Those are c, libm, rust, js, cuda, ptx, opencl, wgsl, glsl, triton, mlir, llvm, asm and json.
    `function` is a name, a Graph (which needs no format), a fused function or a fit. It and `format` may be lists.
    `ops` defaults to the largest op set that the target guarantees, and `without` takes from it.
    `target` (x86-64, aarch64, riscv64) and `cpu` apply to bin, obj, llvm and asm.
    With `soft_float`, c, wgsl and glsl give the same bits from 32-bit integer operations alone.

    >>> "float nolibm_exp2_float32(float x);" in nolibm.emit("exp2", "float32", to="c")
    True
    """
    for name, value in (("target", target), ("cpu", cpu)):
        if not isinstance(value, str | None):
            raise OperandError(f"{name} must be a name, not {value!r}")
    if not isinstance(without, str | list | tuple):
        raise OperandError(f"without must be a name or a list of names, not {without!r}")
    if not isinstance(soft_float, bool):
        raise OperandError(f"soft_float must be True or False, not {soft_float!r}")
    prefix = parse_prefix(prefix)
    removed = without.lower().replace(",", " ").split() if isinstance(without, str) else without
    accuracy: dict[str, Any] = {"ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain}
    if is_libm(to):
        if soft_float:
            raise _no_soft_form("libm")
        from nolibm._codegen.libm import emit_libm

        others: dict[str, Any] = {"ops": ops, "without": removed or None, "target": target, "cpu": cpu}
        return emit_libm(function, format, prefix, header_only, **accuracy, **others)
    chosen, machine = choose_target(to, target, cpu, header_only, soft_float)
    routines = name_routines(collect_graphs(function, format, chosen, ops, removed, accuracy), prefix)
    if chosen.branches:
        routines = [Routine(name, limit_branches(graph)) for name, graph in routines]
    return chosen.write(routines, Options(prefix, header_only, machine))


def is_libm(to: object) -> bool:
    """`libm` is no `Target`: it has C's own names and functions, where a target writes any graph."""
    return isinstance(to, str) and to.strip().lower() == "libm"


def choose_target(
    to: object, target: str | None = None, cpu: str | None = None, header_only: bool = False, soft_float: bool = False
) -> tuple[Target, Machine | None]:
    """Find the target, and its processor if any. The target then lacks what that lacks, and takes its name."""

    def those(having: str) -> str:
        return ", ".join(name for name, each in targets().items() if getattr(each, having))

    if (chosen := targets().get(to.strip().lower() if isinstance(to, str) else "")) is None:
        raise RequestError(f"cannot emit to {to!r}; the choices are {', '.join(targets())}, libm")
    if soft_float:
        if chosen.name not in soft_targets():
            raise _no_soft_form(chosen.name)
        chosen = soft_targets()[chosen.name]
    if header_only and not chosen.has_header_form:
        raise RequestError(f"{chosen.name} has no header-only form; these have one: {those('has_header_form')}")
    if chosen.for_a_processor:
        machine = choose_machine(target, cpu)
        return chosen._replace(name=f"the cpu {machine.cpu}", lacking=() if machine.has_fma else ("fma",)), machine
    if target is not None or cpu is not None:
        raise RequestError(f"{chosen.name} is for no one processor; target and cpu apply to {those('for_a_processor')}")
    return chosen, None


def _no_soft_form(name: str) -> RequestError:
    return RequestError(f"{name} has no soft-float form; these have one: {', '.join(sorted(soft_targets()))}")
