"""True values, from MPFR and from NumPy in a wider type."""

import math
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, formula_context, inexact, wide_pi


def _in_half_turns(x: Any, function: str, at_halves: Any) -> Any:
    """`at_halves` gives the exact values, from the x in [-1, 1] that is a whole number of turns away."""
    if not gmpy2.is_finite(x):
        return gmpy2.nan()
    context = formula_context()
    turn = context.remainder(x, 2)
    if gmpy2.is_integer(context.mul(turn, 2)):
        return gmpy2.mpfr(at_halves(float(turn)))
    return inexact(getattr(context, function)(context.mul(context.const_pi(), turn)))


def _sinpi(x: Any) -> Any:
    return _in_half_turns(x, "sin", lambda turn: 2 * turn if turn % 1 else math.copysign(0.0, x))


def _cospi(x: Any) -> Any:
    return _in_half_turns(x, "cos", lambda turn: 1 - 2 * abs(turn))


def _tanpi(x: Any) -> Any:
    """As the quotient of the two, it has C23's signs at its zeros and poles."""
    if gmpy2.is_finite(x) and gmpy2.is_integer(formula_context().mul(x, 4)):
        with formula_context():
            quotient = _sinpi(x) / _cospi(x)
        return quotient if gmpy2.is_integer(formula_context().mul(x, 2)) else gmpy2.copy_sign(gmpy2.mpfr(1), quotient)
    return _in_half_turns(x, "tan", None)


def _wide_sinpi(x: Array) -> Array:
    turn = x - 2 * np.rint(x / 2)
    turn = np.where(abs(turn) > 0.5, np.copysign(1, turn) - turn, turn)
    return np.where(turn == 0, np.copysign(0, x), np.sin(turn * wide_pi(x)))


def _wide_cospi(x: Array) -> Array:
    return np.asarray(np.sin((0.5 - abs(x - 2 * np.rint(x / 2))) * wide_pi(x)))


sinpi = Oracle(_sinpi, _wide_sinpi)
cospi = Oracle(_cospi, _wide_cospi)
tanpi = Oracle(_tanpi, lambda x: _wide_sinpi(x) / _wide_cospi(x))
