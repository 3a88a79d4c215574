"""JAX: the kernel runs as a custom call of XLA's. XLA would rewrite a graph, and flush its subnormals."""

import ctypes
import hashlib
import re
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, OPERAND_TYPES, Complex, Format, Type, complex_of
from nolibm._core.locking import COMPILE_LOCK
from nolibm._frontends.formulas import REMEMBERED, formula_of, function_of, gradient_of, kernel_of, line_up
from nolibm._frontends.jax.handler import MAJOR, make_handler
from nolibm._runtime.call import Call
from nolibm._runtime.elementwise import CatalogFunction, ComplexCatalogFunction
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import Kind, as_operand, check_shapes, kind_of, promote
from nolibm._runtime.plan import as_input

_targets: dict[str, object] = {}  # XLA has no way to forget a handler, so its code must stay


def apply(call: Call, operands: Sequence[Any], outs: Sequence[Any], where: Any) -> Any:
    """Outside a transformation, what JAX cannot express is left to NumPy's way."""
    traced = any(isinstance(x, jax.core.Tracer) for x in (*operands, where))
    if not traced and any(d.platform != "cpu" for x in operands if isinstance(x, jax.Array) for d in x.devices()):
        return NotImplemented
    try:
        if outs or where is not True:
            raise OperandError(f"under JAX's transformations {call.function.name} takes no out or where; use jnp.where")
        formula, inputs = _prepare(call, operands, traced)
    except OperandError:
        if traced:
            raise
        return NotImplemented
    results = _evaluate(formula, *inputs)
    return tuple(results) if len(results) > 1 else results[0]


def _prepare(call: Call, operands: Sequence[Any], traced: bool) -> tuple[str, list[Any]]:
    """The formula and its inputs."""
    name = call.function.name
    operands = [x if isinstance(x, jax.Array) else as_operand(name, x) for x in operands]
    formula, types, feed = _formula(call, _kinds(call, operands), traced)
    values = feed(operands) if feed else operands
    with default_mode():
        inputs = [x if isinstance(x, jax.Array) else as_input(x, t) for x, t in zip(values, types, strict=True)]
    if _needs_x64(inputs):
        raise OperandError(f"an operand of {name} has 64 bits, which needs jax_enable_x64; convert it")
    check_shapes(name, inputs, ())
    return formula, inputs


def _needs_x64(typed: Sequence[Any]) -> bool:
    """Whether any of these arrays or types has a dtype that JAX would narrow."""
    return any(jax.dtypes.canonicalize_dtype(x.dtype) != x.dtype for x in typed)


def _kinds(call: Call, operands: Sequence[Any]) -> tuple[Kind, ...]:
    """A weakly typed number, which is what `jit` makes of a Python one, adopts the others' format. In a fused
    function an integer stays one, since it may be a count."""
    name, adopting = (
        call.function.name,
        "fci" if isinstance(call.function, CatalogFunction | ComplexCatalogFunction) else "fc",
    )
    kinds = [kind_of(name, getattr(x, "dtype", type(x))) for x in operands]
    weak = {k for k, x in enumerate(operands) if isinstance(x, jax.Array) and x.weak_type and x.dtype.kind in adopting}
    weak -= set(call.function.integers)
    strong = [kind for k, kind in enumerate(kinds) if k not in weak and isinstance(kind, Format | Complex)]
    if not strong:
        return tuple(kinds)
    fmt = promote([kind.part if isinstance(kind, Complex) else kind for kind in strong])
    adopted = [complex_of(fmt) if isinstance(kind, Complex) else fmt for kind in kinds]
    return tuple(adopted[k] if k in weak else kind for k, kind in enumerate(kinds))


def _formula(call: Call, kinds: tuple[Any, ...], traced: bool) -> tuple[str, Sequence[Type], Any]:
    """Without jax_enable_x64, traced integers that would make a result float64 are taken as float32."""
    found = formula_of(call, kinds)
    if traced and _needs_x64(function_of(found[0]).formula.output_types):
        integers = {k for k, kind in enumerate(kinds) if isinstance(kind, Type) and kind.is_integer}
        integers -= set(call.function.integers)
        found = formula_of(call, tuple(FLOAT32 if k in integers else kind for k, kind in enumerate(kinds)))
    if _needs_x64(function_of(found[0]).formula.output_types):
        raise OperandError(f"{call.function.name} gives 64 bits here, which needs jax_enable_x64")
    return found


@cache
def _interface_version() -> int:
    """The minor version of XLA's foreign function interface, from the header that comes with it."""
    header = Path(jax.ffi.include_dir(), "xla", "ffi", "api", "c_api.h").read_text(encoding="utf-8")
    version = dict(re.findall(r"#define XLA_FFI_API_(MAJOR|MINOR) (\d+)", header))
    if int(version["MAJOR"]) != MAJOR:
        raise RequestError(f"JAX {jax.__version__} has changed how it calls foreign code; upgrade nolibm")
    return int(version["MINOR"])


@lru_cache(maxsize=REMEMBERED)
def _target(formula: str, dtypes: tuple[np.dtype[Any], ...]) -> str:
    """The name of a handler for operands of these types. The kernel converts them, since XLA would flush."""
    kernel = kernel_of(formula, [OPERAND_TYPES[dtype.name] for dtype in dtypes])
    name = f"nolibm_{hashlib.sha256(kernel.key.encode()).hexdigest()[:16]}"
    with COMPILE_LOCK:
        if name not in _targets:
            handler = make_handler(kernel, _interface_version())
            jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(ctypes.c_void_p(handler.address)), platform="cpu")
            _targets[name] = kernel, handler
    return name


@partial(jax.jit, static_argnums=0)
def _run(formula: str, *inputs: Any) -> list[Any]:
    shape = jnp.broadcast_shapes(*(x.shape for x in inputs))
    outlines = [jax.ShapeDtypeStruct(shape, type.dtype) for type in function_of(formula).formula.output_types]
    spread = [jnp.broadcast_to(x, shape) if x.ndim else x for x in inputs]
    call = jax.custom_batching.custom_vmap(jax.ffi.ffi_call(_target(formula, tuple(x.dtype for x in inputs)), outlines))
    call.def_vmap(partial(_run_batched, formula))
    return list(call(*spread))


def _run_batched(formula: str, size: int, batched: Sequence[bool], *inputs: Any) -> tuple[list[Any], list[bool]]:
    results = _run(formula, *line_up(inputs, batched))
    return results, [True] * len(results)


def _forward(formula: str, *primals: Any) -> tuple[list[Any], Any]:
    """Whether an input is to have a gradient must stay known while tracing, so it is kept in the pytree's shape."""
    inputs = [jnp.asarray(primal.value) for primal in primals]
    return _evaluate(formula, *inputs), (inputs, [() if primal.perturbed else None for primal in primals])


def _backward(formula: str, saved: Any, given: Sequence[Any]) -> tuple[Any, ...]:
    """A complex cotangent in JAX is the conjugate of the gradient that a formula takes and gives."""
    inputs, marks = saved
    used = tuple(k for k, g in enumerate(given) if not isinstance(g, SymbolicZero) and g.dtype != jax.float0)
    types = [OPERAND_TYPES[x.dtype.name] for x in inputs]
    wanted = tuple(
        (k, type) for k, type in enumerate(types) if marks[k] is not None and type.kind in ("float", "complex")
    )
    if not used or not wanted:
        return (None,) * len(inputs)
    parts = _evaluate(gradient_of(formula, used, wanted), *inputs, *(given[k].conj() for k in used))
    summed = {k: _sum_to(part.conj(), inputs[k].shape) for (k, _), part in zip(wanted, parts, strict=True)}
    return tuple(map(summed.get, range(len(inputs))))


def _sum_to(x: Any, shape: tuple[int, ...]) -> Any:
    padded = (1,) * (x.ndim - len(shape)) + shape
    axes = tuple(k for k, length in enumerate(padded) if length != x.shape[k])
    return (x.sum(axes) if axes else x).reshape(shape)


_evaluate = jax.custom_vjp(lambda formula, *inputs: _run(formula, *inputs), nondiff_argnums=(0,))
_evaluate.defvjp(_forward, _backward, symbolic_zeros=True)
