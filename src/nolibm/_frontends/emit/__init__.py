"""`nolibm.emit`: a function as source text or machine code that needs nothing else."""

from collections.abc import Sequence
from typing import Any

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.native.processors import choose_machine
from nolibm._codegen.routine import Routine
from nolibm._codegen.target import Options, Target, targets
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.ir import OpSet
from nolibm._frontends.emit.routines import collect_graphs, limit_branches, name_routines, parse_prefix
from nolibm._math.functions import COMPLEX, FUNCTIONS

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
    rounding: str | None = None,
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
    accuracy: dict[str, Any] = {"ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain, "rounding": rounding}
    functions = [_by_name(each) for each in _listed(function)]
    if is_libm(to):
        if soft_float:
            raise _no_such_form("libm", "soft-float")
        from nolibm._codegen.libm import emit_libm

        others: dict[str, Any] = {"ops": ops, "without": removed or None, "target": target, "cpu": cpu}
        return emit_libm(
            functions, None if format is None else _listed(format), prefix, header_only, **accuracy, **others
        )
    chosen, machine = choose_target(to, target, cpu, header_only, soft_float)
    routines = name_routines(collect_graphs(functions, _listed(format), chosen, ops, removed, accuracy), prefix)
    if chosen.branches:
        routines = [Routine(name, limit_branches(graph)) for name, graph in routines]
    return chosen.write(routines, Options(prefix, header_only, soft_float, machine))


def is_libm(to: object) -> bool:
    """`libm` is no `Target`: it has C's own names and functions, where a target writes any graph."""
    return isinstance(to, str) and to.strip().lower() == "libm"


def choose_target(
    to: object, target: str | None = None, cpu: str | None = None, header_only: bool = False, soft_float: bool = False
) -> tuple[Target, Machine | None]:
    """Find the target, and its processor if any. The target then lacks what that lacks, and takes its name."""
    if (chosen := targets().get(to.strip().lower() if isinstance(to, str) else "")) is None:
        raise RequestError(f"cannot emit to {to!r}; the choices are {', '.join(targets())}, libm")
    for form, is_asked in (("soft-float", soft_float), ("header-only", header_only)):
        if is_asked and form not in chosen.forms:
            raise _no_such_form(chosen.name, form)
    if chosen.for_a_processor:
        machine = choose_machine(target, cpu)
        return chosen._replace(name=f"the cpu {machine.cpu}", lacking=() if machine.has_fma else ("fma",)), machine
    if target is not None or cpu is not None:
        others = ", ".join(name for name, each in targets().items() if each.for_a_processor)
        raise RequestError(f"{chosen.name} is for no one processor; target and cpu apply to {others}")
    return chosen._replace(lacking=(), optional=()) if soft_float else chosen, None


def _no_such_form(target: str, form: str) -> RequestError:
    others = ", ".join(name for name, each in targets().items() if form in each.forms)
    return RequestError(f"{target} has no {form} form; these have one: {others}")


def _listed(items: object) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _by_name(function: Any) -> Any:
    """nolibm.sin stands for "sin". Anything but one of the library's functions stays as it is."""
    is_own = getattr(function, "__module__", None) == "nolibm" and getattr(function, "__name__", None) in (
        *FUNCTIONS,
        *COMPLEX,
    )
    return function.__name__ if is_own else function
