"""NumPy's exactly specified ufuncs as primitive operations, with NumPy's promotion and NumPy's bits."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    NARROW_FORMATS,
    OPERAND_TYPES,
    TYPES,
    Format,
    Type,
)
from nolibm._core.ir import Value, rint, where
from nolibm._frontends.fuse.integers import floor_divide, fmod, left_shift, remainder, right_shift, saturate
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.simple_powers import with_simple_powers
from nolibm._runtime.operands import Kind, holds, is_complex, promote, promote_to_complex

ML_DTYPES = frozenset(NARROW_FORMATS) - {FLOAT16}
COMPARISONS: dict[str, Callable[..., Value]] = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}
_LOGIC: dict[str, Callable[..., Value]] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
}
_ON_TRUTH = dict(zip(("logical_and", "logical_or", "logical_xor", "logical_not"), _LOGIC.values(), strict=True))
_ARITHMETIC: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": lambda a: a,
    "square": lambda a: a * a,
    "absolute": lambda a: abs(a) if a.type.kind == "float" else where(a < 0, -a, a),
    "maximum": lambda a, b: where((a > b) | (a != a), a, b),
    "minimum": lambda a, b: where((a < b) | (a != a), a, b),
    "rint": rint,
    "isnan": lambda a: a != a,
}
ON_INTEGERS: dict[str, Callable[..., Value]] = {
    "floor_divide": floor_divide,
    "remainder": remainder,
    "fmod": fmod,
    "left_shift": left_shift,
    "right_shift": right_shift,
}
STEPS = COMPARISONS | _LOGIC | _ON_TRUTH | _ARITHMETIC | ON_INTEGERS
# The products and the quotient of the chain rule. A gradient of 0 stays 0, even beside an infinity or NaN.
_CHAIN_RULE: dict[str, Callable[..., Value]] = {
    "chain": lambda g, d: where(g == 0, 0, g * d),
    "share": lambda g, d: where(g == 0, 0, g / d),
    "times": lambda a, b: where((a == 0) | (b == 0), 0, a * b),
}
_ON_BOOLS = {"add": "bitwise_or", "multiply": "bitwise_and", "maximum": "bitwise_or", "minimum": "bitwise_and"}


def common_type(kinds: Sequence[Kind]) -> Type:
    """The narrowest type that holds the operands. It is NumPy's choice too, as long as none is of ml_dtypes."""
    if any(map(is_complex, kinds)):
        return promote_to_complex(kinds)
    return promote(kinds) if any(kind is float or isinstance(kind, Format) for kind in kinds) else result_type(kinds)


def result_type(kinds: Sequence[Kind]) -> Type:
    """The type that `numpy.where` gives to such operands."""
    return OPERAND_TYPES[np.result_type(*(np.empty(1, k.dtype) if isinstance(k, Type) else k(1) for k in kinds)).name]


def ufunc_type(kinds: Sequence[Kind]) -> Type:
    """The type to which NumPy converts the operands of arithmetic."""
    types = [kind for kind in kinds if isinstance(kind, Type)]
    if any(map(is_complex, kinds)) or len(set(types)) < 2 or ML_DTYPES.isdisjoint(types):
        return common_type(kinds)
    return TYPES[reduce(lambda a, b: np.add.resolve_dtypes((a, b, None))[0], (type.dtype for type in types)).name]


def operand_type(step: str, kinds: Sequence[Kind]) -> Type:
    common = ufunc_type(kinds)
    if step in _ON_TRUTH:
        return BOOL
    if step in _LOGIC and common.kind == "float":
        raise OperandError(f"&, |, ^ and ~ take bools or integers, not {common}; put comparisons in parentheses")
    if step in ON_INTEGERS:
        if common.kind == "float":
            raise OperandError(f"<< and >> take integers, and these operands make {common}")
        return INT8 if common is BOOL else common
    if step in COMPARISONS and common is FLOAT64 and all(isinstance(k, Type) and k.is_integer for k in kinds):
        raise OperandError("uint64 cannot be compared with a signed integer here; convert one with astype")
    if common is BOOL and step in ("subtract", "negative", "positive", "square"):
        raise OperandError(f"{step} takes numbers, not bools; use ^ or ~, or convert with astype")
    if step == "rint":
        return promote(kinds)
    return FLOAT64 if step == "divide" and common.kind != "float" else common


def perform(step: str, operands: Sequence[Value]) -> Value:
    """One step on operands of one type. A narrow format computes in float32 and rounds, as NumPy does."""
    type = operands[0].type
    if type is BOOL:
        if step == "absolute":
            return operands[0]
        step = _ON_BOOLS.get(step, step)
    working = FLOAT32 if type.is_narrow else TYPES["uint8"] if type is BOOL and step in COMPARISONS else type
    result = (STEPS.get(step) or _CHAIN_RULE[step])(*(x.cast(working) for x in operands))
    return result if result.type is BOOL else result.cast(type)


def exact_power(base: Value, exponent: Value, root: Value, power: Value) -> Value:
    """`power`, correctly rounded where the exponent is 2 or -1, and `root` where it is 1/2."""
    x, y, *results = (value.cast(FLOAT32) if value.type.is_narrow else value for value in (base, exponent, power, root))
    return with_simple_powers(x, y, *results).cast(base.type)


def convert(x: Value, type: Type) -> Value:
    """Convert a value as `astype` does."""
    if x.type is type:
        return x
    if x.type.is_narrow:
        return convert(x.cast(FLOAT32), type)
    if type is BOOL:
        return x != 0
    if x.type.kind == "float" and type.is_integer:
        return saturate(x, type)
    if not (isinstance(type, Format) and type.is_narrow):
        return x.cast(type)
    return (x if holds(FLOAT32, x.type) else round_to_odd(x.cast(FLOAT64), type)).cast(FLOAT32).cast(type)
