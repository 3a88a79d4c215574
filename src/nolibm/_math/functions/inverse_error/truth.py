"""True values. No library at hand has these inverses, so Newton's and Halley's methods solve erf z = x.

Each solver takes both x and 1 - |x|, and uses whichever is the smaller, since only that one is exact.
"""

import math
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, c_library, inexact

_WIDE_STEPS = 4  # from within 2%, each doubles the digits
_SHAPE = 0.147  # of Winitzki's closed form, which is the first guess


def _guess(log_one_less_square: Any) -> Any:
    half = 2 / (math.pi * _SHAPE) + log_one_less_square / 2
    return np.sqrt(np.sqrt(half * half - log_one_less_square / _SHAPE) - half)


def solve(size: Any, rest: Any) -> Any:
    """The z > 0 with erf z = size = 1 - rest. Each step triples the digits, so a short one is the last."""
    precision = gmpy2.get_context().precision
    with gmpy2.context(precision=precision + 40):
        central, root = size < 0.5, gmpy2.sqrt(gmpy2.const_pi()) / 2
        z = (
            size * root
            if size < 0.01
            else gmpy2.mpfr(_polished(float(size), float(rest), float(gmpy2.log(rest * (1 + size)))))
        )
        while True:
            slope = gmpy2.exp(-z * z) / root
            if central:
                step = (size - gmpy2.erf(z)) / slope
                step /= 1 - z * step
            else:  # on log erfc, which is nearly straight
                ratio = slope / (tail := gmpy2.erfc(z))
                step = gmpy2.log(tail / rest) / ratio
                step /= 1 + (ratio / 2 - z) * step
            z += step
            if abs(step) < gmpy2.div_2exp(z, precision // 3 + 6):
                return z


def _polished(size: float, rest: float, log_one_less_square: float) -> float:
    """Returns a start in float64, which spares MPFR all but one step."""
    z = float(_guess(log_one_less_square))
    for _ in range(_WIDE_STEPS if rest > 1e-300 else 0):
        slope, tail = math.exp(-z * z) * 2 / math.sqrt(math.pi), math.erfc(z)
        z += (size - math.erf(z)) / slope if size < 0.5 else math.log(tail / rest) * tail / slope
    return z


def _signed(x: Any, rest: Any) -> Any:
    if not rest > 0:
        return gmpy2.copy_sign(gmpy2.inf(), x) if rest == 0 else gmpy2.nan()
    return x if x == 0 else inexact(gmpy2.copy_sign(solve(gmpy2.set_sign(x, False), rest), x))


def _erfinv(x: Any) -> Any:
    return _signed(x, _roomy().sub(1, gmpy2.set_sign(x, False)))


def _ndtri(p: Any) -> Any:
    roomy = _roomy()
    z = _signed(roomy.fms(p, 2, 1), roomy.mul(2, min(p, roomy.sub(1, p))))
    return roomy.mul(z, roomy.sqrt(2))


def _erfcinv(x: Any) -> Any:
    return _signed(_roomy().minus(_roomy().sub(x, 1)), min(x, _roomy().sub(2, x)))


def _roomy() -> Any:
    return gmpy2.context(precision=gmpy2.get_context().precision + 40)


def _wide(x: Array, rest: Array) -> Array:
    z = np.where(rest == 0, np.inf, np.nan).astype(x.dtype)
    for central in (True, False):
        chosen = (abs(x) < 0.5) if central else (abs(x) >= 0.5) & (rest > 0)
        size, tail = abs(x[chosen]), rest[chosen]
        part = size * (0.886 + 0.27 * size * size) if central else _guess(np.log(tail * (1 + size)))
        for _ in range(_WIDE_STEPS):
            inverse_slope = np.exp(part * part) * (math.sqrt(math.pi) / 2)
            found = c_library("erf" if central else "erfc", part)
            part = part + (size - found if central else np.log(found / tail) * found) * inverse_slope
        z[chosen] = part
    return np.asarray(np.copysign(z, x))


erfinv = Oracle(_erfinv, lambda x: _wide(x, 1 - abs(x)))
ndtri = Oracle(_ndtri, lambda p: np.sqrt(p.dtype.type(2)) * _wide(2 * p - 1, 2 * np.minimum(p, 1 - p)))
erfcinv = Oracle(_erfcinv, lambda x: _wide(-(x - 1), np.minimum(x, 2 - x)))
