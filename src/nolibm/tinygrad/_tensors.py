"""The functions that tinygrad composes inside Tensor's methods, and their gradients."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any

from tinygrad.dtype import dtypes, least_upper_dtype, least_upper_float, strong_dtype
from tinygrad.tensor import Tensor, all_tensors
from tinygrad.uop.ops import GroupOp, Ops, PatternMatcher, UOp, UPat, graph_rewrite

from nolibm._functions import FUNCTIONS
from nolibm.tinygrad._calls import CALL, CallNode, constant

# tinygrad turns a power with one of these constant exponents into one rounding at most: x * x, 1 / x or sqrt(x).
_PLAIN_EXPONENTS = (0, 1, 2, -1, 0.5)
# The functions of one argument that tinygrad has no operation for.
_COMPOSED = [name for name, f in FUNCTIONS.items() if f.tinygrad not in (None, name.upper()) and f.arity == 1]
_in_gelu = ContextVar("in_gelu", default=False)


def methods() -> dict[str, Callable[..., Any]]:
    """Replacements for Tensor's present methods, by name."""
    stock_pow, stock_gelu = Tensor.pow, Tensor.gelu

    def unary(function: str) -> Callable[..., Any]:
        return lambda self: self._apply_uop(lambda x: _call(function, x))

    def pow(self: Tensor, x: Any, reverse: bool = False) -> Tensor:
        base, exponent = self._broadcasted(x, reverse)
        if _in_gelu.get() or not dtypes.is_float(least_upper_dtype(base.dtype, exponent.dtype)):
            return stock_pow(self, x, reverse)
        return base._apply_uop(_power, exponent)

    def gelu(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """Its x ** 3 is a small term of an approximation, so two multiplications serve."""
        token = _in_gelu.set(True)
        try:
            return stock_gelu(self, *args, **kwargs)
        finally:
            _in_gelu.reset(token)

    replacements = {name: unary(name) for name in _COMPOSED} | {"pow": pow, "gelu": gelu}
    return {name: wraps(getattr(Tensor, name))(method) for name, method in replacements.items()}


def _call(function: str, *operands: UOp) -> UOp:
    """Integers become floats as in tinygrad. A result of Python numbers alone stays weakly typed."""
    dtype = least_upper_float(least_upper_dtype(*(x.dtype for x in operands)))
    # A weak constant may yet meet a float64. Its call is folded before any device sees it.
    folds = dtype in dtypes.weaks and all(map(_is_literal, operands))
    working = dtypes.float64 if folds else strong_dtype(dtype)
    return CallNode(function, tuple(x.cast(working) for x in operands)).node().cast(dtype)


def _is_literal(x: UOp) -> bool:
    """Whether x is arithmetic on Python numbers alone."""
    ops, types = GroupOp.Elementwise | {Ops.CONST, Ops.CUSTOM}, (*dtypes.weaks, dtypes.float64, dtypes.bool)
    return all(node.op in ops and node.dtype in types for node in x.base.toposort())


def _power(base: UOp, exponent: UOp) -> UOp:
    if constant(exponent) in _PLAIN_EXPONENTS:
        return base.pow(exponent)
    if constant(base) == 2 and base.shape in ((), exponent.shape):
        return exponent.exp2()
    return _call("pow", base, exponent)


class _Calculus:
    """What the records' derivatives are written in."""

    where = staticmethod(UOp.where)

    def __getattr__(self, function: str) -> Callable[..., UOp]:
        return partial(_call, function) if function in _COMPOSED else getattr(UOp, function)


def _gradient(ctx: UOp, node: UOp) -> tuple[UOp | None, ...]:
    function, operands, _ = CallNode.of(node)
    if function != "pow":
        return ctx * FUNCTIONS[function].outputs[0].derivative(_Calculus(), operands[0], node), None, None
    base, exponent = operands
    lowered = exponent - 1 if (value := constant(exponent)) is None else exponent.const_like(value - 1)
    by_base = exponent.eq(0).where(exponent, exponent * _power(base, lowered))
    at_zero = (exponent < 0).where(node.const_like(-math.inf), 0)
    return ctx * by_base, ctx * base.eq(0).where(at_zero, node * _call("log", base)), None


GRADIENTS = PatternMatcher(
    [
        (CALL, _gradient),
        (UPat(Ops.SIN, src=(UPat.var("x"),)), lambda ctx, x: (ctx * _call("cos", x),)),
    ]
)
_TO_STOCK = PatternMatcher([(CALL, lambda node: CallNode.of(node).stock())])


def restore_pending() -> None:
    """Rewrite the calls in unrealised tensors as tinygrad's own formulas, which it can compile without the plug-in."""
    tensors = [tensor for reference in list(all_tensors) if (tensor := reference()) is not None]
    restored = graph_rewrite(UOp.sink(*(tensor.uop for tensor in tensors)), _TO_STOCK, enter_calls=True)
    for tensor, uop in zip(tensors, restored.src, strict=True):
        tensor.uop = uop
