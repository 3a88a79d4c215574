"""PyTorch CPU tensors: kernels run on their memory, inside a custom operator that has a gradient.

The operator's first argument is a formula as text, so a program that holds it needs nothing from this process.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch._functorch.pyfunctorch import retrieve_current_functorch_interpreter
from torch.autograd import forward_ad

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import BOOL, FORMATS, OPERAND_TYPES, Array, Type
from nolibm._core.ir import OpSet
from nolibm._frontends.formulas import REMEMBERED, formula_of, function_of, gradient_of, line_up
from nolibm._frontends.torch.direct import (
    DTYPE_OF,
    PLAIN,
    TYPE_OF,
    TensorKernel,
    checked_address,
    is_watched,
    plain_address,
    threads_for,
)
from nolibm._runtime.call import Call
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import (
    as_operand,
    as_outputs,
    check_shapes,
    convert_number,
    holds,
    kind_of,
    warn_if_rounded,
)
from nolibm._runtime.scheduler import TEAM_SHARE, default_threads, run_job

_SYMBOLIC = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


def apply(call: Call, operands: Sequence[Any], outs: Sequence[Any], where: Any) -> Any:
    is_lone = len(operands) == 1 and type(operands[0]) in PLAIN and not outs and where is True
    if is_lone and (result := _compute_unary(call, operands[0])) is not None:
        return result
    name = call.function.name
    operands = [_as_operand(name, x) for x in operands]
    tensors = [x for x in operands if isinstance(x, torch.Tensor)]
    mask = None if where is True else _as_operand(name, np.asarray(where) if type(where) in (int, bool) else where)
    if mask is not None and getattr(mask, "dtype", None) is not torch.bool:
        raise OperandError("where= must hold bools")
    if not all(y is None or isinstance(y, torch.Tensor) for y in outs):
        raise OperandError(f"with tensors, {name}'s out must be a tensor too")
    given = [_as_operand(name, y) for y in outs if y is not None]
    if given and torch.is_grad_enabled() and any(x.requires_grad for x in (*tensors, *given)):
        raise RequestError(f"{name} cannot record a gradient through out=; leave out out, or use torch.no_grad()")
    if given and not torch.compiler.is_compiling() and all(type(x) in PLAIN for x in (*tensors, *given)):
        results = _write(call, operands, outs, mask)
    else:
        results = list(_record_gradient(call, operands))
        stand_ins = tuple(None if y is None else np.empty(0, TYPE_OF[y.dtype].dtype) for y in outs)
        as_outputs(name, stand_ins or None, [TYPE_OF[y.dtype] for y in results])
        for k, out in enumerate(outs or [None] * len(results)):
            if mask is not None:
                results[k] = torch.where(mask, results[k], torch.zeros_like(results[k]) if out is None else out)
            if out is not None:
                results[k] = out.copy_(results[k])
    return tuple(results) if len(results) > 1 else results[0]


def _as_operand(name: str, x: Any) -> Any:
    """A CPU tensor, or a Python number."""
    if not isinstance(x, torch.Tensor):
        x = _SYMBOLIC[type(x)](x) if type(x) in _SYMBOLIC else x
        x = x if type(x) is bool else as_operand(name, x)
        if not isinstance(x, np.ndarray):
            return x
        kind_of(name, x.dtype)
        return _tensor(np.array(x, x.dtype.newbyteorder("=")))
    if x.device.type != "cpu":
        raise OperandError(
            f"{name} runs on CPU tensors, and this one is on {x.device}; move it with .cpu(), "
            "or generate a kernel for that device with `nolibm emit --to cuda|ptx|opencl|wgsl`"
        )
    if x.layout is not torch.strided or x.is_nested:
        raise OperandError(f"{name} takes dense tensors, not sparse or nested ones; convert it first")
    if x.dtype not in TYPE_OF:
        raise OperandError(
            f"{name} takes no {x.dtype}; give it {', '.join(FORMATS)}, complex64, complex128 or integers"
        )
    return x


def _array(x: Any) -> Any:
    """A view of a tensor's memory, where `numpy()` would bar resizing it for ever. Anything else passes through."""
    if not isinstance(x, torch.Tensor):
        return x
    dtype, x = TYPE_OF[x.dtype].dtype, x.detach().resolve_conj().resolve_neg()
    if not x.numel():
        return np.empty(x.shape, dtype)
    last = sum((length - 1) * stride for length, stride in zip(x.shape, x.stride(), strict=True))
    interface = {
        "version": 3,
        "data": (checked_address(x, (last + 1) * dtype.itemsize), False),
        "shape": tuple(x.shape),
        "strides": tuple(stride * dtype.itemsize for stride in x.stride()),
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, tensor=x)).view(dtype)


def _tensor(array: Array) -> Any:
    """A copy, in memory of PyTorch's own."""
    type = OPERAND_TYPES[array.dtype.name]
    return torch.from_numpy(array.view(type.signed.dtype) if type.is_narrow else array).view(DTYPE_OF[type]).clone()


def _threads(asked: int | None) -> int:
    return asked or (default_threads() if os.environ.get("NOLIBM_THREADS") else torch.get_num_threads())


def _write(call: Call, operands: Sequence[Any], outs: Sequence[Any], mask: Any) -> list[Any]:
    if any(y is not None and (y.is_neg() or y.is_conj()) for y in outs):
        raise RequestError(
            "out is a negated or conjugated view, whose memory cannot take the result; pass a plain tensor"
        )
    arrays, mask = [_array(x) for x in operands], True if mask is None else _array(mask)
    shared = call.function.find_call(call.ops, _threads(call.threads), call.format)
    results = shared.run(arrays, tuple(map(_array, outs)), mask)
    for out in outs:
        if out is not None:  # so that autograd notices if it had saved the old values
            torch.autograd.graph.increment_version(out)
    pairs = zip(results if isinstance(results, tuple) else (results,), outs, strict=True)
    return [_tensor(np.asarray(y)) if out is None else out for y, out in pairs]


def _allocate(formula: str, inputs: Sequence[Any], threads: int) -> list[Any]:
    """The results, laid out as an input of their shape is."""
    operation = function_of(formula)
    try:
        shaped = torch.broadcast_tensors(*inputs)
    except RuntimeError:
        check_shapes(operation.name, inputs, ())
        raise
    model = next((x for x, full in zip(inputs, shaped, strict=True) if x.shape == full.shape), None)
    dtypes = map(DTYPE_OF.get, operation.formula.output_types)
    return [
        shaped[0].new_empty(shaped[0].shape, dtype=d) if model is None else torch.empty_like(model, dtype=d)
        for d in dtypes
    ]


def _compute(formula: str, inputs: Sequence[Any], threads: int) -> list[Any]:
    if results := _compute_directly(formula, inputs, threads):
        return results
    results = _allocate(formula, inputs, threads)
    function_of(formula).run([*map(_array, inputs)], OpSet.STANDARD, _threads(threads), tuple(map(_array, results)))
    return results


_kernel = lru_cache(maxsize=REMEMBERED)(TensorKernel)


def _compute_directly(formula: str, inputs: Sequence[Any], threads: int) -> list[Any] | None:
    """The results, if the inputs are contiguous and have the first one's shape, or no axis."""
    first = inputs[0]
    for x in inputs:
        if not plain_address(x) or (x.ndim and x.shape != first.shape):
            return None
    if not first.numel():
        return None
    kernel = _kernel(formula, tuple([x.dtype for x in inputs]))
    results = [torch.empty_like(first) if d is first.dtype else torch.empty_like(first, dtype=d) for d in kernel.dtypes]
    kernel(inputs, results, _threads(threads) if first.numel() > TEAM_SHARE else 1)
    return results


def _save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    ctx.formula, tensors, ctx.threads = inputs
    ctx.save_for_backward(*tensors)
    ctx.wanted = [x.requires_grad for x in tensors]
    ctx.set_materialize_grads(False)  # so that a result which nothing uses is not differentiated


def _chain(ctx: Any, used: tuple[int, ...], wanted: Any, inputs: Sequence[Any], given: Sequence[Any]) -> Any:
    """The given gradients of the `used` results, times the derivatives by the `wanted` inputs."""
    if not any(map(torch._C._functorch.is_legacy_batchedtensor, given)):
        return _run(gradient_of(ctx.formula, used, wanted), ctx.threads, [*inputs, *given])
    # `is_grads_batched` passes tensors that no operator of ours can take, so PyTorch does the multiplying.
    terms = []
    for k, whole in zip(used, given, strict=True):
        for unit, g in ((1, whole.real), (1j, whole.imag)) if whole.is_complex() else ((1, whole),):
            slopes = _chain(ctx, (k,), wanted, inputs, [torch.full((), unit, dtype=whole.dtype, device="cpu")])
            terms.append([torch.where(g == 0, 0, g * slope).to(slope.dtype) for slope in slopes])
    return [sum(parts[1:], parts[0]) for parts in zip(*terms, strict=True)]


def _gradients(ctx: Any, given: Sequence[Any], needed: Sequence[bool]) -> list[Any]:
    """The gradient of each input, or None where none is needed."""
    inputs, used = ctx.saved_tensors, tuple(k for k, g in enumerate(given) if g is not None)
    wanted = tuple((k, TYPE_OF[x.dtype]) for k, x in enumerate(inputs) if needed[k])
    gradients = [None] * len(inputs)
    if used and wanted:
        for (k, _), part in zip(wanted, _chain(ctx, used, wanted, inputs, [given[k] for k in used]), strict=True):
            gradients[k] = part if len(inputs) == 1 else part.sum_to_size(inputs[k].shape)
    return gradients


def beneath_transform(compute: Callable[..., Any], *tensors: Any) -> Any:
    """Compute a tangent inside a kernel, where `torch.func` is halfway through an operation and sees no others.

    Its innermost transform is set aside, as it is when a kernel calls the next, so that the outer ones see them.
    """
    if not torch._C._are_functorch_transforms_active():
        return compute(*tensors)
    transform, keys = retrieve_current_functorch_interpreter(), torch.DispatchKey
    included = torch._C._dispatch_tls_local_include_set()
    excluded = torch._C._dispatch_tls_local_exclude_set().remove(keys.FuncTorchDynamicLayerFrontMode)
    bare = [None if x is None else torch._C._functorch._unwrap_for_grad(x, transform.level()) for x in tensors]
    with torch._C._ForceDispatchKeyGuard(included, excluded), forward_ad._set_fwd_grad_enabled(True), transform.lower():
        result = compute(*bare)
    return torch._C._functorch._wrap_for_grad(result, transform.level())


def _tangent(ctx: Any, k: int, type: Type, i: int, inputs: Sequence[Any], tangent: Any) -> Any:
    """What the tangent of input i gives result k, which has this type.

    Between reals, a tangent times a derivative is what the gradient's kernel computes. Otherwise each part of the
    result has a gradient, whose dot product with the tangent is that part's share.
    """
    dtype = DTYPE_OF[type]
    if not (tangent.is_complex() or dtype.is_complex):
        return _chain(ctx, (k,), ((i, type),), inputs, [tangent.to(dtype)])[0]
    shares = []
    for unit in (1, 1j) if dtype.is_complex else (1,):
        given = torch.full((), unit, dtype=dtype, device="cpu")
        (slope,) = _chain(ctx, (k,), ((i, TYPE_OF[tangent.dtype]),), inputs, [given])
        share = slope.real * tangent.real + slope.imag * tangent.imag if slope.is_complex() else slope * tangent
        shares.append(share.to(dtype.to_real()))
    return torch.complex(*shares) if dtype.is_complex else shares[0]


def _tangents(ctx: Any, inputs: Sequence[Any], given: Sequence[Any]) -> tuple[Any, ...]:
    """The results' tangents."""
    tangents = []
    for k, type in enumerate(function_of(ctx.formula).formula.output_types):
        parts = [
            _tangent(ctx, k, type, i, inputs, tangent)
            for i, tangent in enumerate(given)
            if tangent is not None and {TYPE_OF[tangent.dtype].kind, type.kind} <= {"float", "complex"}
        ]
        tangents.append(sum(parts[1:], parts[0]) if parts else None)
    return tuple(tangents)


_OPERATOR = "nolibm::elementwise"
torch.library.define(_OPERATOR, "(str graph, Tensor[] inputs, int threads) -> Tensor[]")
torch.library.impl(_OPERATOR, "cpu", _compute)
torch.library.register_fake(_OPERATOR, _allocate)
torch.library.register_autograd(
    _OPERATOR, lambda ctx, given: (None, _gradients(ctx, given, ctx.wanted), None), setup_context=_save
)


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """The operator with the same gradient, in the form that `torch.func` can transform."""

    @staticmethod
    def forward(formula: str, threads: int, *inputs: Any) -> tuple[Any, ...]:
        return tuple(torch.ops.nolibm.elementwise(formula, inputs, threads))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _save(ctx, (inputs[0], inputs[2:], inputs[1]), output)
        ctx.save_for_forward(*inputs[2:])

    @staticmethod
    def jvp(ctx: Any, *given: Any) -> tuple[Any, ...]:
        return _tangents(ctx, ctx.saved_tensors, given[2:])

    @staticmethod
    def backward(ctx: Any, *given: Any) -> tuple[Any, ...]:
        return None, None, *_gradients(ctx, given, ctx.wanted)

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], formula: str, threads: int, *inputs: Any) -> tuple[Any, ...]:
        moved = [x if axis is None else x.movedim(axis, 0) for x, axis in zip(inputs, axes[2:], strict=True)]
        results = _Differentiable.apply(formula, threads, *line_up(moved, [axis is not None for axis in axes[2:]]))
        return results, (0,) * len(results)


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    """Gives a gradient to results that were computed without the dispatcher."""

    @staticmethod
    def forward(ctx: Any, computed: tuple[str, int, list[Any]], *inputs: Any) -> Any:
        ctx.formula, ctx.threads, results = computed
        ctx.save_for_backward(*inputs)
        if forward_ad._current_level >= 0:
            ctx.save_for_forward(*inputs)
        if len(results) == 1:
            return results[0]
        ctx.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *given: Any) -> tuple[Any, ...]:
        return None, *_gradients(ctx, given, ctx.needs_input_grad[1:])

    @staticmethod
    def jvp(ctx: Any, *given: Any) -> Any:
        count = len(given) - 1
        return beneath_transform(lambda *x: _tangents(ctx, x[:count], x[count:])[0], *ctx.saved_tensors, *given[1:])


_apply_eagerly = super(torch.autograd.Function, _Eager).apply  # Python's `apply` only looks for transforms


def with_derivative(formula: str, inputs: Sequence[Any], result: Any) -> Any:
    """The one result of a formula, which has been computed already, now with its place in autograd's graph."""
    return _apply_eagerly((formula, 0, [result]), *inputs)


def _run(formula: str, threads: int, inputs: Sequence[Any]) -> Any:
    """The results. The operator computes them only if something may be watching, or they are not laid out simply."""
    plain = all(type(x) in PLAIN for x in inputs) and not is_watched()
    if not (results := plain and _compute_directly(formula, inputs, threads)):
        return _Differentiable.apply(formula, threads, *inputs)
    if torch.is_grad_enabled() and any(x.requires_grad for x in inputs):
        recorded = _apply_eagerly((formula, threads, results), *inputs)
        return recorded if len(results) > 1 else [recorded]
    return results


@lru_cache(maxsize=REMEMBERED)
def _unary(call: Call, dtype: Any) -> tuple[str, TensorKernel] | None:
    """The formula and its kernel, if that takes just this operand and gives one result of its type."""
    if call.format or dtype not in TYPE_OF:
        return None
    formula, _, feed = _enrol(call, (dtype,))
    return (formula, kernel) if not feed and (kernel := _kernel(formula, (dtype,))).dtypes == [dtype] else None


def _compute_unary(call: Call, x: Any) -> Any:
    """The result for one contiguous tensor, or None. Every line here shows in the time of a small call."""
    if is_watched() or not (start := plain_address(x)) or not (found := _unary(call, x.dtype)):
        return None
    if not (size := x.numel()):
        return None
    y, width = torch.empty_like(x), x.itemsize
    threads = threads_for(size, _threads(call.threads)) if size > TEAM_SHARE else ()
    run_job(found[1].loop, size, (start, y.data_ptr(), width, width), *threads)
    return _apply_eagerly((found[0], call.threads or 0, [y]), x) if x.requires_grad and torch.is_grad_enabled() else y


@lru_cache(maxsize=REMEMBERED)
def _enrol(call: Call, dtypes: tuple[Any, ...]) -> tuple[str, Sequence[Type], Any]:
    """The formula, the types of its inputs and its feed, for operands of these dtypes, or types of Python number."""
    kinds = [BOOL if dtype is bool else TYPE_OF.get(dtype, dtype) for dtype in dtypes]
    return formula_of(call, tuple(kinds))


def _record_gradient(call: Call, operands: Sequence[Any]) -> Any:
    """The results, as new tensors that autograd and the compilers know the origin of."""
    with default_mode():
        dtypes: tuple[Any, ...] = tuple(getattr(x, "dtype", type(x)) for x in operands)
        formula, types, feed = _enrol(call, dtypes)
        inputs = [_as_input(x, type) for x, type in zip(feed(operands) if feed else operands, types, strict=True)]
        for x in (x for k, x in enumerate(operands) if k not in call.function.integers):
            if call.format and _has_memory(x) and not holds(call.format, TYPE_OF[x.dtype]):
                warn_if_rounded(call.function.name, _array(x), call.format)
    return _run(formula, call.threads or 0, inputs)


def _has_memory(x: Any) -> bool:
    """A tensor that a compiler or `torch.func` passes has none."""
    with suppress(RuntimeError):
        return type(x) in PLAIN and not torch.compiler.is_compiling() and bool(x.data_ptr())
    return False


def _as_input(x: Any, type: Type) -> Any:
    if isinstance(x, torch.Tensor):
        return x
    return torch.full((), convert_number(x, type).item(), dtype=DTYPE_OF[type], device="cpu")
