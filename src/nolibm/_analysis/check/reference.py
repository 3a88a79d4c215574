"""True values from MPFR, and their rounding to a format. Nothing here shares code with a kernel."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import FLOAT64, Array, Format, Type, parse_format
from nolibm._core.ir.accuracy import Direction
from nolibm._math.functions import parse_function
from nolibm._math.functions.record import Output
from nolibm._math.oracle import FORMULA_PRECISION

Exact = Callable[..., Any]
"""A function of `mpfr` arguments that computes in the active gmpy2 context."""

# A result that MPFR rounds toward zero, with a sticky bit added, rounds rightly to any shorter format.
PRECISION = 120
_UNDER_ONE = math.nextafter(1, 0)


@dataclass(frozen=True)
class Truth:
    """True values, each `right + offset * ulp`. The fields are arrays of one length."""

    right: Array
    """The correctly rounded value, as float64."""
    offset: Array
    """The offset lies between -1/2 and 1/2, and where `right` is not finite it is 0, or else points back from an
    overflow."""
    ulp: Array
    """The unit in the last place of the true value."""
    doubt: Array
    """A bound on the error of `offset`. It is 0 where MPFR gave the value."""

    def __getitem__(self, index: Any) -> Truth:
        return Truth(*(getattr(self, field.name)[index] for field in fields(self)))

    def __setitem__(self, index: Any, other: Truth) -> None:
        for field in fields(self):
            getattr(self, field.name)[index] = getattr(other, field.name)

    def toward(self, direction: Direction, fmt: Format) -> Truth:
        """Returns the same values rounded in a direction. The sign of each offset must be certain."""
        overflowed = ~np.isfinite(self.right) & (self.offset != 0)
        negative = np.where(overflowed, self.offset > 0, np.signbit(self.right))
        step = {"up": 1.0, "down": -1.0, "zero": np.where(negative, 1.0, -1.0)}[direction]
        moves = self.offset * step > 0
        with np.errstate(all="ignore"):
            size = np.where(overflowed, fmt.largest, abs(self.right + step * self.ulp))
            size[size > fmt.largest] = np.inf if fmt.has_infinity else np.nan
        right = np.where(moves, np.where(negative, -size, size), self.right)
        offset = np.clip(self.offset - moves * step, -_UNDER_ONE, _UNDER_ONE)
        return Truth(right, offset, self.ulp, np.zeros(len(right)))


def widen(array: Array) -> Array:
    """Converts an array to float64, without the warning that a signalling NaN raises."""
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64, copy=False)


def round_parts(fmt: Format, high: Array, low: Array | float, exponent: Array) -> Truth:
    """Round `(high + low) * 2**exponent` once, where `high` is the nearest float64 to a value in [1/2, 1)."""
    with np.errstate(all="ignore"):
        exponent = np.clip(exponent, fmt.emin - 200, fmt.emax + 2).astype(np.int32)
        place = np.maximum(np.where(high == 0, fmt.emin, exponent - 1), fmt.emin) - fmt.mantissa_bits
        high, low = np.ldexp(high, exponent - place), np.ldexp(low, exponent - place)
        units = np.rint(high)
        rest = high - units
        # Where `high` alone is a tie, `low` decides.
        units = np.copysign(np.where((abs(rest) == 0.5) & (rest * low > 0), units + 2 * rest, units), high)
        right = np.ldexp(units, place)
        beyond = np.copysign(np.inf, right) if fmt.has_infinity else np.nan
        right = np.where(abs(right) > fmt.largest, beyond, right)
        offset = np.where(np.isfinite(right), (high - units) + low, np.where(np.isfinite(high), -np.sign(high) / 4, 0))
        return Truth(right, offset, np.ldexp(1.0, place), np.zeros(len(right)))


def exact_truth(exact: Exact, fmt: Format, arguments: Sequence[Array], precision: int = PRECISION) -> Truth:
    """Ask MPFR for every value. It takes 5 to 20 microseconds for each."""
    parts = []
    roomy = gmpy2.context(precision=4 * FORMULA_PRECISION)
    sticky = roomy.add(1, roomy.exp2(-FORMULA_PRECISION - 8))
    with gmpy2.context(precision=precision, round=gmpy2.RoundToZero):
        context = gmpy2.get_context()
        for case in zip(*(widen(argument).tolist() for argument in arguments), strict=True):
            context.inexact = False
            value = exact(*map(_as_mpfr, case))
            if not isinstance(value, gmpy2.mpfr):
                value = gmpy2.mpfr(value)
            if gmpy2.is_regular(value):
                exponent, mantissa = roomy.frexp(roomy.mul(value, sticky) if context.inexact else value)
                high = _nearest_float(mantissa)
                parts.append((high, float(roomy.sub(mantissa, high)), exponent))
            elif value == 0 and context.inexact:  # below even MPFR's range
                parts.append((math.copysign(0.5, float(value)), 0.0, -(2**20)))
            else:
                parts.append((float(value), 0.0, 0))
    highs, lows, exponents = np.array(parts, dtype=np.float64).reshape(-1, 3).T
    return round_parts(fmt, highs, lows, exponents)


def _as_mpfr(x: float) -> Any:
    """Converts a float to an `mpfr`. A NaN keeps its sign, which `copysign` reads."""
    return gmpy2.mpfr(x) if x == x else gmpy2.set_sign(gmpy2.nan(), math.copysign(1, x) < 0)


def _nearest_float(value: Any) -> float:
    """Rounds to the nearest float64. `float(value)` would round as the active context does."""
    return float(_FLOAT64.plus(value))


_FLOAT64 = gmpy2.context(precision=53)


def correctly_rounded(function: str, fmt: object, *arrays: Any) -> Any:
    """Returns the correctly rounded values of a function, as an array of the format; for several results, a tuple.

    The arguments are converted to the format first, and broadcast.
    """
    fmt, record = parse_format(fmt), parse_function(function)

    def rounded(y: Output, type: Type) -> Array:
        oracle = y.truth()
        exact = partial(oracle.exact, fmt=fmt) if oracle.takes_format else oracle.exact
        truth = exact_truth(exact, FLOAT64 if y.type else fmt, [argument.ravel() for argument in arguments])
        return truth.right.astype(type.dtype).reshape(arguments[0].shape)

    inputs, outputs = record.types(fmt)
    with np.errstate(all="ignore"):
        arguments = np.broadcast_arrays(*(np.asarray(x).astype(t.dtype) for x, t in zip(arrays, inputs, strict=True)))
        results = tuple(map(rounded, record.outputs, outputs))
    return results if len(results) > 1 else results[0]
