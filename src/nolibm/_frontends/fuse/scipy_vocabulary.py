"""The functions of `scipy.special`, as a fused function and the SciPy switch compute them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import FLOAT64, Format, Type
from nolibm._frontends.fuse.scipy_names import KIN, function_of
from nolibm._runtime.operands import type_of

if TYPE_CHECKING:
    from nolibm._frontends.fuse.trace import Trace


def apply_special(t: Trace, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
    name = ufunc.__name__
    if not (function := function_of(name)):
        raise OperandError(f"a fused function cannot use scipy.special.{name}, since nolibm does not have it")
    dtypes = tuple(kind.dtype if isinstance(kind, Type) else kind for kind in map(t.kind, operands))
    *inputs, result = (type_of(name, dtype) for dtype in ufunc.resolve_dtypes((*dtypes, None)))
    elements = [t.element(x, type) for x, type in zip(operands, inputs, strict=True)]
    if name in KIN:
        if t.complex.involves(*elements):
            raise OperandError(f"a fused function cannot use scipy.special.{name} on complex numbers")
        return t.element(KIN[name].formula(t, *(t.element(x, FLOAT64) for x in elements)), result)
    y = t.call(function.name, *elements)
    return t.select(elements[0] == -math.inf, -math.inf, y) if name == "gammaln" else y  # C's lgamma gives +inf


def _floats(t: Trace, x: Any) -> Any:
    if t.complex.involves(x):
        raise OperandError("inside a fused function, logsumexp and the softmaxes take real numbers")
    return t.element(x, kind if isinstance(kind := t.kind(x), Format) else FLOAT64)


def _shifted(t: Trace, x: Any, axis: Any) -> Any:
    """Returns x less its greatest. The greatest itself gives 0, even if it is infinite."""
    top = x.max(axis, keepdims=True)
    return t.select(x == top, 0, x - top)


def _log_of_sum(t: Trace, d: Any, weight: Any, axis: Any, keepdims: bool) -> tuple[Any, Any]:
    """Returns log |s| and s, for the sum s of weight * exp(d), where the greatest d is 0.

    That term is kept apart, since its 1 would absorb a small rest.
    """
    parts = t.select(d == 0, np.zeros_like(d) + weight, 0), t.select(d == 0, 0, weight * t.call("exp", d))
    first, rest = (part.sum(axis, keepdims=keepdims) for part in parts)
    total = first + rest
    return t.select(abs(total - 1) < 0.5, t.call("log1p", rest + (first - 1)), t.call("log", abs(total))), total


def _logsumexp(
    t: Trace, a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    x = _floats(t, a if b is None else t.select(b == 0, np.full_like(b * 1.0, -math.inf), a))
    log, total = _log_of_sum(t, _shifted(t, x, axis), 1 if b is None else b, axis, keepdims)
    top = x.max(axis, keepdims=keepdims)
    if return_sign:
        return top + log, np.sign(t.select(top == -math.inf, 0, total))
    return t.select(total < 0, math.nan, top + log)


def _softmax(t: Trace, x: Any, axis: Any = None) -> Any:
    x = _floats(t, x)
    e = t.call("exp", x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def _log_softmax(t: Trace, x: Any, axis: Any = None) -> Any:
    x = _floats(t, x)
    return x - x.max(axis, keepdims=True) - _log_of_sum(t, _shifted(t, x, axis), 1, axis, True)[0]


def _polygamma(t: Trace, n: Any, x: Any) -> Any:
    if type(n) is not int or n not in (0, 1):
        raise OperandError("inside a fused function, polygamma takes the constant order 0 or 1")
    return t.call("trigamma" if n else "digamma", t.element(x, FLOAT64))


# These are written in Python, and need stand-ins.
SCIPY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "logsumexp": _logsumexp,
    "softmax": _softmax,
    "log_softmax": _log_softmax,
    "polygamma": _polygamma,
}
