"""True values, from MPFR and from NumPy. In float64, NumPy's are exact, or round again without harm."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array, Format
from nolibm._math.oracle import Oracle, everywhere, wide_product, wide_sum

_exactly = partial(Oracle, sure=everywhere, smooth=False)
_FAR = 5000  # an exponent that takes every float out of float64's range, and stays inside long double's


def _whole(rounding: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """MPFR calls a whole number inexact if it differs from the argument."""

    def exact(x: Any) -> Any:
        with gmpy2.context(precision=max(x.precision, gmpy2.get_context().precision)):
            return rounding(x)

    return exact


def _fraction(x: Any) -> Any:
    return gmpy2.copy_sign(gmpy2.mpfr(0) if gmpy2.is_infinite(x) else gmpy2.frac(x), x)


def _spacing(x: Array, inward: Array | bool, fmt: Format) -> Array:
    mantissa, exponent = np.frexp(np.clip(x, -(2.0**fmt.emax), 2.0**fmt.emax))
    exponent = np.where(x == 0, fmt.emin, exponent - 1 - (inward & (abs(mantissa) == 0.5) & (abs(x) <= 2.0**fmt.emax)))
    return np.asarray(np.ldexp(1.0, np.maximum(exponent, fmt.emin) - fmt.mantissa_bits))


def _wide_nextafter(x: Array, y: Array, fmt: Format) -> Array:
    inward = np.copysign(np.minimum(abs(x) - _spacing(x, True, fmt), fmt.largest), x)
    outward = np.copysign(abs(x) + _spacing(x, False, fmt), x)
    up, down = (np.where(x == 0, sign * fmt.smallest, np.where(x * sign > 0, outward, inward)) for sign in (1.0, -1.0))
    return np.where(x < y, up, np.where(x > y, down, np.where(x == y, y, np.nan)))


def _nextafter(x: Any, y: Any, fmt: Format) -> Any:
    """Takes a step far shorter than any spacing, and rounds onward in the format."""
    if not (x < y or x > y):
        return y if x == y else gmpy2.nan()
    if gmpy2.is_infinite(x):
        return gmpy2.copy_sign(gmpy2.mpfr(fmt.largest), x)
    limits = {"emin": fmt.emin - fmt.precision + 2, "emax": fmt.emax + 1, "subnormalize": True}
    context = gmpy2.context(precision=fmt.precision, round=gmpy2.RoundUp if x < y else gmpy2.RoundDown, **limits)
    moved = context.add(x, gmpy2.mpq(1 if x < y else -1, 2**1100))
    return gmpy2.copy_sign(moved, x) if x else moved


def _remainder(x: Any, y: Any) -> Any:
    rest = gmpy2.fmod(x, y)
    return gmpy2.copy_sign(rest, y) if rest == 0 else rest + y if (rest < 0) != (y < 0) else rest


def _wide_fmod(x: Array, y: Array) -> Array:
    """The x87 takes 64 bits of the quotient at a step, where glibc's float64 fmod takes one."""
    return np.asarray(np.fmod(x.astype(np.longdouble), y), x.dtype)


def _wide_remainder(x: Array, y: Array) -> Array:
    rest = _wide_fmod(x, y)
    return np.where(rest == 0, np.copysign(0, y), np.where((rest < 0) != (y < 0), rest + y, rest))


def _ldexp(x: Any, n: Any) -> Any:
    return x * gmpy2.exp2(min(max(n, -_FAR), _FAR))


def _wide_ldexp(x: Array, n: Array) -> Array:
    far = _FAR if x.dtype.char == "g" else 500
    return np.asarray(np.ldexp(x, np.clip(n, -far, far).astype(np.int32)))


def _wide_fma(a: Array, b: Array, c: Array) -> Array:
    """In float64 the product is exact, and the sum is rounded to odd, which keeps it off every false tie."""
    product, error = wide_product(a, b)
    total, rest = wide_sum(product, c)
    if a.dtype.char == "g":
        return np.where(error == 0, total, total + (rest + error))
    even = (rest != 0) & (total.view(np.int64) & 1 == 0)
    return np.where(even, np.nextafter(total, np.copysign(math.inf, rest)), total)


floor = _exactly(_whole(gmpy2.rint_floor), np.floor)
ceil = _exactly(_whole(gmpy2.rint_ceil), np.ceil)
trunc = _exactly(_whole(gmpy2.rint_trunc), np.trunc)
rint = _exactly(_whole(gmpy2.rint), np.rint)
copysign = _exactly(gmpy2.copy_sign, np.copysign)
nextafter = _exactly(_nextafter, _wide_nextafter, takes_format=True)
fmod = _exactly(gmpy2.fmod, _wide_fmod, mirrors=(lambda rest, y: -rest, lambda rest: rest))
remainder = _exactly(_remainder, _wide_remainder)
ldexp = _exactly(_ldexp, _wide_ldexp)
mantissa = _exactly(lambda x: gmpy2.frexp(x)[1] if gmpy2.is_regular(x) else x, lambda x: np.frexp(x)[0])
exponent = _exactly(
    lambda x: gmpy2.mpfr(gmpy2.get_exp(x) if gmpy2.is_regular(x) else 0),
    lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0).astype(x.dtype),
)
fraction = _exactly(_fraction, lambda x: np.modf(x)[0])
fma = _exactly(gmpy2.fma, _wide_fma, zero_downward=lambda a, b, c: -(-(a * b) - c))
