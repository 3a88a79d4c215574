"""The functions that tinygrad composes inside Tensor's methods, and their gradients."""

import math
import operator
from collections.abc import Callable
from functools import partial, wraps
from inspect import getmembers, signature
from typing import Any

from tinygrad.dtype import dtypes, least_upper_dtype, least_upper_float, strong_dtype
from tinygrad.tensor import Tensor, all_tensors
from tinygrad.uop.ops import GroupOp, Ops, PatternMatcher, UOp, UPat, graph_rewrite

from nolibm._frontends.tinygrad.calls import CALL, CallNode, constant
from nolibm._math.functions import FUNCTIONS

# tinygrad turns a power with one of these constant exponents into one rounding at most: x * x, 1 / x or sqrt(x).
_PLAIN_EXPONENTS = (0, 1, 2, -1, 0.5)
# The functions that tinygrad has no operation for.
_COMPOSED = [name for name, f in FUNCTIONS.items() if f.tinygrad not in (None, name.upper())]
_PRIMITIVE = [name for name, f in FUNCTIONS.items() if f.tinygrad == name.upper()]


def _method(function: str) -> str:
    return FUNCTIONS[function].name_in("tinygrad").split()[0]


# The functions that each of Tensor's names stands for. nolibm's own names serve too.
NAMES = {f: {f} for f in (*_COMPOSED, *_PRIMITIVE)} | {"swish": {"silu"}}
NAMES |= {_method(f): {other for other in _COMPOSED if _method(other) == _method(f)} for f in _COMPOSED}


def methods(excluded: frozenset[str]) -> dict[str, Callable[..., Any]]:
    """Replacements for Tensor's present methods, by name."""
    stock = dict(getmembers(Tensor, callable))

    def unary(function: str) -> Callable[..., Any]:
        def method(self: Tensor) -> Tensor:
            if function == "rint" and not dtypes.is_float(self.dtype):
                return stock["round"](self)
            return self._apply_uop(partial(_call, function))

        return method

    def binary(function: str) -> Callable[..., Any]:
        original = stock[FUNCTIONS[function].name_in("tinygrad")]

        def method(self: Tensor, *arguments: Any, **options: Any) -> Tensor:
            _, *given = signature(original).bind(self, *arguments, **options).args  # the operand, and any `reverse`
            a, b = self._broadcasted(*given)
            if function != "logaddexp" and not dtypes.is_float(least_upper_dtype(a.dtype, b.dtype)):
                return original(self, *given)
            return a._apply_uop(_power if function == "pow" else partial(_call, function), b)

        return method

    def gelu(self: Tensor, approximate: str = "tanh") -> Tensor:
        function = {"tanh": "gelu_tanh", "none": "gelu"}.get(approximate)
        return unary(function)(self) if function and function not in excluded else stock["gelu"](self, approximate)

    def softplus(self: Tensor, beta: Any = 1.0) -> Tensor:
        plain = not isinstance(beta, Tensor) and beta == 1
        return unary("softplus")(self) if plain else unary("softplus")(self * beta) / beta

    found = {_method(f): (unary, binary)[FUNCTIONS[f].arity - 1](f) for f in _COMPOSED}
    found |= {"gelu": gelu, "softplus": softplus, "swish": unary("silu")}
    return {name: wraps(stock[name])(method) for name, method in found.items() if not NAMES[name] <= excluded}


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


def _operators(op: Callable[..., UOp]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return lambda a, b: _Term(op(a.uop, _bare(b))), lambda a, b: _Term(op(_bare(b), a.uop))


class _Term:
    """A UOp with the operators that the records' derivatives use. A UOp's own `==` tests identity."""

    def __init__(self, uop: UOp) -> None:
        self.uop = uop

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __lt__, __gt__ = _operators(operator.lt)
    __and__, __rand__ = _operators(operator.and_)
    __eq__, _ = _operators(UOp.eq)

    def __neg__(self) -> "_Term":
        return _Term(-self.uop)

    def __abs__(self) -> "_Term":
        return _Term((self.uop < 0).where(-self.uop, self.uop))


def _bare(x: Any) -> Any:
    return x.uop if isinstance(x, _Term) else x


class _Calculus:
    """The vocabulary that the records' derivatives are written in."""

    def where(self, condition: _Term, a: Any, b: Any) -> _Term:
        return _Term(condition.uop.where(_bare(a), _bare(b)))

    def times(self, a: _Term, b: _Term) -> _Term:
        return self.where(a == 0, 0, self.where(b == 0, 0, a * b))

    def held(self, x: _Term) -> _Term:
        return _Term(x.uop.detach())

    def __getattr__(self, function: str) -> Callable[..., _Term]:
        def call(*operands: Any) -> _Term:
            model = next(x.uop for x in operands if isinstance(x, _Term))
            uops = [x.uop if isinstance(x, _Term) else model.const_like(x) for x in operands]
            return _Term(getattr(UOp, function)(*uops) if function in _PRIMITIVE else _call(function, *uops))

        return call


# Where there is no derivative, tinygrad gives what PyTorch does.
_CONVENTIONS: dict[str, Callable[..., Any]] = {
    "acosh": lambda m, x, y: FUNCTIONS["acosh"].outputs[0].derivative(m, abs(x), y),
    "copysign": lambda m, a, b, y: (m.where(a == 0, 0, m.copysign(1, a) * m.copysign(1, b)), 0),
}


def _gradient(ctx: UOp, node: UOp) -> tuple[UOp | None, ...]:
    function, operands, _ = CallNode.of(node)
    if function != "pow":
        slopes = _CONVENTIONS.get(function, FUNCTIONS[function].outputs[0].derivative)(
            _Calculus(), *map(_Term, (*operands, node))
        )
        first, second = slopes if isinstance(slopes, tuple) else (slopes, None)
        return ctx * (0 if first is None else _bare(first)), None if second is None else ctx * _bare(second), None
    base, exponent = operands
    lowered = exponent - 1 if (value := constant(exponent)) is None else exponent.const_like(value - 1)
    by_base = exponent.eq(0).where(exponent, exponent * _power(base, lowered))
    at_zero = (exponent < 0).where(node.const_like(-math.inf), 0)
    return ctx * by_base, ctx * base.eq(0).where(at_zero, node * _call("log", base)), None


def gradients(excluded: frozenset[str]) -> PatternMatcher:
    sine = (UPat(Ops.SIN, src=(UPat.var("x"),)), lambda ctx, x: (ctx * _call("cos", x),))
    return PatternMatcher([(CALL, _gradient)] if excluded & {"sin", "cos"} else [(CALL, _gradient), sine])


_TO_STOCK = PatternMatcher([(CALL, lambda node: CallNode.of(node).stock())])


def restore_pending() -> None:
    """Rewrite the calls in unrealised tensors as tinygrad's own formulas, which it can compile without the plug-in."""
    tensors = [tensor for reference in list(all_tensors) if (tensor := reference()) is not None]
    restored = graph_rewrite(UOp.sink(*(tensor.uop for tensor in tensors)), _TO_STOCK, enter_calls=True)
    for tensor, uop in zip(tensors, restored.src, strict=True):
        tensor.uop = uop
