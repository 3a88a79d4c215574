"""What a function's true values are. A family's truth.py may import this, and nothing that a kernel is made of."""

import ctypes
import math
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from nolibm._core.errors import RequestError
from nolibm._core.formats import Array
from nolibm._core.ufunc import from_c_function

# A formula of several steps needs more bits than one MPFR call does: twice those that any known hard case needs.
FORMULA_PRECISION = 320
_ARB_LIMIT = 1 << 16  # of the working precision
_ARB_LOCK = threading.RLock()  # all threads share that precision


class Oracle(NamedTuple):
    exact: Callable[..., Any]
    """This takes `mpfr` arguments, and works in the active gmpy2 context. It sets that context's `inexact` unless its
    result is exact."""
    wide: Any
    """This is the same function on float64 or long double arrays, in the type of its arguments, or else None."""
    from_angle: Callable[[Callable[[], Array], Callable[[], Array]], Array] | None = None
    """This gives the function from x's sine and cosine. A sweep gets those by angle addition."""
    amplitudes: Callable[[Array], tuple[Array, Array]] | None = None
    """For |x| >= 4, this gives a and b that vary slowly, where the function is a sin x + b cos x. It needs `scale`."""
    mirrors: tuple[Callable[[Array, Array], Array], Callable[[Array], Array]] | None = None
    """With two arguments and a finite a > 0, these give f(-a, b) from f(a, b) and b; and f(a, -b) from f(a, b), where b
    >= 0."""
    sure: Callable[..., Array | bool] | None = None
    """This marks the arguments at which `wide`, in float64, rounds to a narrower format as the true value does, even at
    a tie."""
    smooth: bool = True
    """This says whether a sweep may interpolate between values of `wide`."""
    scale: Callable[..., Array] | None = None
    """For a sum that may cancel, this gives the size of its first term, with which the error of `wide` grows."""
    takes_format: bool = False
    """This says whether `exact` and `wide` need the format, as their keyword `fmt`."""
    draw: Callable[..., tuple[Array, ...]] | None = None
    """This takes a format, a count and a random generator, and draws float64 arguments. It is for a function of
    several arguments that is 0, 1 or NaN at nearly all that a check would draw by itself."""
    zero_downward: Callable[..., Array] | None = None
    """This gives the exact zeros when the rounding is down, if their signs are then others."""


def formula_context(rounding: int = gmpy2.RoundToZero) -> Any:
    """Returns the context for the steps of a formula, whose last result is then marked by `inexact`."""
    return gmpy2.context(precision=max(FORMULA_PRECISION, gmpy2.get_context().precision), round=rounding)


def inexact(value: Any) -> Any:
    """Marks the value of a formula as truncated, whatever its last step did."""
    gmpy2.get_context().inexact = True
    return value


def by_arb(formula: Callable[..., Any], *arguments: Any) -> Any:
    """Evaluates a formula of Arb's balls at finite `mpfr` arguments, to the precision of the active context.

    The working precision doubles until the ball is narrow enough. Edge values are the caller's to settle first.
    """
    try:
        from flint import arb, ctx
    except ImportError:
        raise RequestError("the true values of special functions come from Arb: pip install python-flint") from None
    wanted = gmpy2.get_context().precision
    precision = wanted + 32
    with _ARB_LOCK:
        while precision <= _ARB_LIMIT:
            with ctx.workprec(precision):
                ball = formula(*(arb(tuple(map(int, gmpy2.mpfr(x, 0).as_mantissa_exp()))) for x in arguments))
                if ball.is_finite() and ball.rel_accuracy_bits() >= wanted:
                    mantissa, exponent = map(int, ball.mid().man_exp())
                    break
            precision *= 2
        else:
            raise ArithmeticError(f"{_ARB_LIMIT} bits of Arb do not settle the value at {arguments}")
    # Far outside every format's range, only the sign and the direction count.
    exponent = max(-_ARB_LIMIT * 16, min(_ARB_LIMIT * 16, exponent))
    value = gmpy2.mpfr(mantissa) * gmpy2.exp2(exponent)
    return value if ball.is_exact() else inexact(value)


def erf(x: Any) -> Any:
    tail = _far_tail(x)
    return gmpy2.erf(x) if tail is None else gmpy2.sign(x) - gmpy2.copy_sign(tail, x)


def erfc(x: Any) -> Any:
    tail = _far_tail(x) if x < 0 else None
    return gmpy2.erfc(x) if tail is None else 2 - tail


def _far_tail(x: Any) -> Any:
    """Returns erfc |x| to just the bits that count beside 1, by its asymptotic series; or None where that is not worth
    it.

    A formula that cancels asks for thousands of bits, and MPFR then takes a tenth of a second over a value near 1.
    """
    precision = gmpy2.get_context().precision
    if precision < 2 * FORMULA_PRECISION or not 4 < abs(x) < 100:
        return None
    lost = int(x * x * 1.44)  # the tail is under 2**-lost, and so is the series' least term
    if (bits := max(precision - lost, 0) + 32) > lost:
        return None
    with gmpy2.context(precision=bits + 32):
        step, total, term, k = -1 / (2 * x * x), gmpy2.mpfr(0), gmpy2.mpfr(1), 1
        while gmpy2.get_exp(term) > -bits:
            total, term, k = total + term, term * step * k, k + 2
        return total * gmpy2.exp(-x * x) / (abs(x) * gmpy2.sqrt(gmpy2.const_pi()))


def everywhere(*arguments: Array) -> bool:
    return True


def c_library(name: str, x: Array) -> Array:
    """Computes a function that NumPy lacks, from this system's own math library, in the type of x."""
    values: Array = _c_function(name, x.dtype)(x)
    return values


@cache
def _c_function(name: str, dtype: np.dtype[Any]) -> Callable[[Array], Any]:
    """Where the library is hidden, MPFR stands in."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    if function := getattr(library, f"{name}l" if dtype.char == "g" else name, None):
        return from_c_function(function, dtype)
    exact = {"tgamma": gmpy2.gamma, "lgamma": lambda x: gmpy2.lgamma(x)[0]}.get(name) or getattr(gmpy2, name)
    return np.vectorize(lambda x: float(exact(float(x))), [dtype])


def wide_constant(value: Callable[[], Any], like: Array) -> tuple[Array, Array]:
    """Returns what an MPFR formula gives, as two words of the type of `like`."""
    with gmpy2.context(precision=FORMULA_PRECISION):
        rest, words = value(), []
        for _ in range(4):
            words.append(np.asarray(float(rest), like.dtype))
            rest -= float(rest)
    high, low = wide_sum(words[0], words[1])
    return high, low + words[2] + words[3]


def wide_pi(like: Array) -> Any:
    """Returns pi in the type of `like`."""
    return 4 * np.arctan(like.dtype.type(1))


def wide_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Returns a + b, and its rounding error; that is 0 where the sum is not finite."""
    total = a + b
    part = total - a
    return total, np.where(np.isfinite(total), (a - (total - part)) + (b - part), 0)


def wide_product(a: Array, b: Array) -> tuple[Array, Array]:
    """Returns a * b, and its rounding error, by Veltkamp's and Dekker's method; that is 0 where it is not finite."""
    factor = 2.0 ** math.ceil((np.finfo(a.dtype).nmant + 1) / 2) + 1
    ah, bh = (x * factor - (x * factor - x) for x in (a, b))
    product, al, bl = a * b, a - ah, b - bh
    error = (ah * bh - product) + ah * bl + al * bh + al * bl
    return product, np.where(np.isfinite(error), error, 0)


def in_half_turns(radians: Oracle) -> Oracle:
    """Divides an inverse trigonometric function by pi.

    Its only exact values are multiples of 1/4, at simple arguments.
    """

    def exact(*arguments: Any) -> Any:
        # The result may lie as near to 1/2 or 1 as the arguments are unlike.
        exponents = [gmpy2.get_exp(x) for x in (*arguments, gmpy2.mpfr(1))[:2] if gmpy2.is_regular(x)]
        with formula_context(gmpy2.RoundToNearest) as context:
            context.precision += max(exponents, default=0) - min(exponents, default=0)
            turns = radians.exact(*arguments) / gmpy2.const_pi()
            nearest = gmpy2.rint(4 * turns) / 4
            simple = not all(map(gmpy2.is_regular, arguments)) or abs(arguments[0]) == abs([*arguments, 1][1])
        return nearest if simple or not gmpy2.is_regular(turns) else inexact(+turns)

    return Oracle(exact, lambda *x: radians.wide(*x) / wide_pi(x[0]))
