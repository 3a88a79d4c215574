"""The one entrance for a call, on plain arrays, lists, subclasses or the arrays of other libraries.

NumPy's own protocols serve most of them. `__array_ufunc__` keeps the labels of pandas and xarray, and is how a fused
function's traced values see a call; `__array_wrap__` keeps masks and subclasses. PyTorch, JAX and Dask have adapters.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy import ndarray

from nolibm._core.errors import OperandError
from nolibm._core.locking import COMPILE_LOCK
from nolibm._frontends.ufunc_view import UfuncView
from nolibm._runtime.call import Call
from nolibm._runtime.dispatcher import Dispatcher
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import as_operand, is_number

_PLAIN, _ONLY_ARRAYS = frozenset({ndarray, float, int, complex}), frozenset({ndarray})
_ADAPTED = {"torch": "Tensor", "dask.array": "Array", "jax": "Array"}  # each library's module, and its class of arrays
_lone_adapters: dict[type, Callable[..., Any]] = {}  # for PyTorch's own classes, once a lone operand has had them


def enter(function: Dispatcher, options: tuple[Any, ...], operands: tuple[Any, ...], out: Any, where: Any) -> Any:
    """Call a function with these options, or record the call where torch.compile is reading this code."""
    if not (operands and type(operands[0]) is ndarray) and torch_is_compiling():
        from nolibm._frontends.torch.dynamo import record

        return record(function.key, options, operands, out, where)
    return run(function.find_call(*options), operands, out, where)


def torch_is_compiling() -> bool:
    """Whether torch.compile is reading this code, rather than Python running it."""
    return "torch.compiler" in sys.modules and sys.modules["torch.compiler"].is_dynamo_compiling()


def run(call: Call, operands: Sequence[Any], out: Any = None, where: Any = True) -> Any:
    """Apply a call to operands of any kind. Every line before the last shows in the time of a small call."""
    for x in operands:
        if type(x) not in _PLAIN:
            if len(operands) == 1 and out is None and where is True and (adapter := _lone_adapters.get(type(x))):
                return adapter(call, operands, (), True)
            break
    else:
        if (where is True or type(where) is ndarray) and (out is None or type(out) is ndarray or _are_arrays(out)):
            return call.run(operands, out, where)
    return _run_on_others(call, operands, out, where)


def _are_arrays(out: Any) -> bool:
    return type(out) is tuple and _ONLY_ARRAYS.issuperset(map(type, out))


@cache
def _adapter(module: str) -> Callable[..., Any]:
    with COMPILE_LOCK:
        if module == "torch":
            from nolibm._frontends.torch.operator import apply as on_tensors

            return on_tensors
        if module == "jax":
            from nolibm._frontends.jax.operator import apply

            return apply
        from nolibm._frontends import dask

        return partial(dask.apply, run)


def _run_on_others(call: Call, operands: Sequence[Any], out: Any, where: Any) -> Any:
    outs = out if isinstance(out, tuple) else () if out is None else (out,)
    everything = (*operands, *outs, where)
    overriding = [x for x in everything if _override(x) is not ndarray.__array_ufunc__]
    for module, name in _ADAPTED.items():
        kind = getattr(sys.modules.get(module), name, ())
        # A container such as xarray's goes first, and calls again with what it holds.
        first = any(isinstance(x, kind) for x in everything) and all(isinstance(x, kind) for x in overriding)
        if first and (results := _adapter(module)(call, operands, outs, where)) is not NotImplemented:
            if len(operands) == 1 and module == "torch" and type(operands[0]).__module__.startswith("torch"):
                _lone_adapters[type(operands[0])] = _adapter(module)
            return results
    if overriding:
        options = ({"out": outs} if outs else {}) | ({} if where is True else {"where": where})
        if all(map(is_number, operands)):  # a ufunc needs an input
            operands = [np.asarray(x) for x in operands]
        return _defer(
            UfuncView(run, call, operands, outs), overriding, [x for x in operands if not is_number(x)], options
        )
    with default_mode():
        plain = [as_operand(call.function.name, x) for x in operands]
    bare = tuple(y.view(ndarray) if isinstance(y, ndarray) else y for y in outs)
    if any(isinstance(x, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())) for x in operands):
        call = call.elementwise()
    results = call.run(plain, bare or None, where)
    if isinstance(results, tuple):
        return tuple(_wrap(call, operands, y, outs[k] if outs else None, k) for k, y in enumerate(results))
    return _wrap(call, operands, results, outs[0] if outs else None, 0)


def _override(x: Any) -> Any:
    return getattr(type(x), "__array_ufunc__", ndarray.__array_ufunc__)


def _defer(view: UfuncView, overriding: list[Any], operands: Sequence[Any], options: dict[str, Any]) -> Any:
    """Ask each operand in turn, subclasses before their parents, as NumPy does."""
    for x in sorted(overriding, key=lambda x: any(type(x) in type(other).__mro__[1:] for other in overriding)):
        method = _override(x)
        if method and (result := method(x, view, "__call__", *operands, **options)) is not NotImplemented:
            return result
    names = " and ".join(dict.fromkeys(type(x).__name__ for x in overriding))
    raise OperandError(f"{view} cannot take {names}; pass NumPy arrays")


def _wrap(call: Call, operands: Sequence[Any], result: Any, out: Any, position: int) -> Any:
    """Give a result the class of `out`, or else of the operand that ranks highest."""
    owners = [x for x in (operands if out is None else [out]) if isinstance(x, ndarray) and type(x) is not ndarray]
    if not owners:
        return result if out is None else out
    owner = max(owners, key=lambda x: x.__array_priority__)
    whole = np.asarray(result) if out is None else out
    # A masked array joins the masks of these arguments, and would keep a lone one uncopied and unbroadcast.
    arguments = (*operands, np.broadcast_to(False, whole.shape))
    context: Any = UfuncView(run, call, arguments), arguments, position
    return owner.__array_wrap__(whole, context, False)
