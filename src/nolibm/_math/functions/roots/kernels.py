"""sqrt, rsqrt, cbrt and hypot."""

import math
from collections.abc import Callable

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Value, maximum, minimum, rare, sqrt, where
from nolibm._core.ir.claims import Overflows, state
from nolibm._math.blocks.bits import is_outside
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import Double, fast_two_sum, two_product
from nolibm._math.blocks.estimates import inverse_root_estimate
from nolibm._math.blocks.multiword import add_words, cancelled_sum, constant_words
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import Polynomial, horner, mul_add
from nolibm._math.blocks.roots import square_root

_ROUGH_HALF = 15 / 32  # a quotient of bit patterns errs upward by up to an eighth, so this centres it on 1/2


def is_extreme(size: Value) -> Value:
    """Says whether a value is so near the ends of the range that the low words of its products could leave it."""
    reach = 2.0 ** (size.format.emax - 2 * size.format.precision - 4)
    return is_outside(size, 1 / reach, reach)


def moderate(x: Value, n: int) -> tuple[Value, Value]:
    """Returns an extreme x as m / s**n, with s a power of two. m is 1 where x is zero or not finite."""
    fmt, size = x.format, abs(x)
    shift = -(-(3 * fmt.precision + 6) // n)
    scaled = x * where(size < 1, 2.0 ** (n * shift), 2.0 ** (-n * shift), fmt)
    m = where(is_outside(size, fmt.smallest, fmt.largest), 1.0, scaled)
    return m, where(size < 1, 2.0**shift, 2.0**-shift, fmt)


def rsqrt(x: Value, root: Callable[[Value], Value]) -> Value:
    def repair() -> tuple[Value, Value]:
        m, scale = moderate(x, 2)
        pole = (x.bits | x.format.overflow_bits).bitcast(x.type)  # at a zero, the infinity of its sign
        return abs(m), where(x > 0, where(x < math.inf, scale, 0.0), where(x != 0, math.nan, pole))

    m, scale = rare(is_extreme(x), (x, x.const(1.0)), repair)
    return root(m) * scale


def _moderate_cube(x: Value) -> tuple[Value, Value]:
    """Returns an m that is not extreme, and the factor that turns its cube root into that of x."""
    fmt = x.format

    def repair() -> tuple[Value, Value]:
        m, scale = moderate(x, 3)
        inverse = (2 * fmt.encode(1.0) - scale.bits).bitcast(fmt)
        return m, where(is_outside(abs(x), fmt.smallest, fmt.largest), x, inverse)

    m, scale = rare(is_extreme(abs(x)), (x, x.const(1.0)), repair)
    return m, scale


def cbrt_plainly(x: Value, c: Polynomial) -> Value:
    """With y near |x|**(-1/3), t = x y**2 is near the root, which is t u**(-2/3) for u = |t| y."""
    m, scale = _moderate_cube(x)
    y = inverse_root_estimate(abs(m), 3)
    t = m * (y * y)
    return t * horner(abs(t) * y, c.polynomial) * scale


def cbrt(x: Value, result: Format) -> Value:
    """With w near |x|**(-2/3), t = x w is near the root, and Newton's step adds (x - t**3) w / 3."""
    fmt, (m, scale) = x.format, _moderate_cube(x)
    y = inverse_root_estimate(abs(m), 3)
    w = y * y
    t = m * w
    square = two_product(t, t)
    if x.can("fma") and not result.is_narrow:  # the bound has room for the square's rounding, 0.24 ULP
        rest = remainder(m, t, square.hi)
    else:
        rest = mul_add(-t, square.lo, remainder(m, t, square.hi))
    third = w * fmt.round(1 / 3)
    if result.is_narrow:  # one near miss would recur in every third binade
        return round_to_odd(fast_two_sum(t, rest * third), result) * scale
    return mul_add(rest, third, t) * scale


def hypot(x: Value, y: Value, result: Format) -> Value:
    """The bit patterns give the order, so that a NaN counts as the larger."""
    fmt, (first, second) = x.format, (abs(x).signed_bits, abs(y).signed_bits)
    large, small = maximum(first, second).bitcast(fmt), minimum(first, second).bitcast(fmt)
    reach = 2.0 ** (fmt.emax // 2 - fmt.precision)

    def rounded(root: Double) -> Value:
        return round_to_odd(root, result) if result.is_narrow else root.hi + root.lo

    def rescaled() -> Value:
        far = 2.0 ** (fmt.emax * 3 // 4)
        inward, outward = where(large < 1, far, 1 / far, fmt), where(large < 1, 1 / far, far, fmt)
        root = rounded(_root_of_squares(large * inward, small * inward)) * outward
        if not result.is_narrow:
            plain, finite = root, minimum(fmt.largest, root)
            root = rare(root >= fmt.largest, root, lambda: where(_overflows(large, small, 1 / far), math.inf, finite))
            state(Overflows(root, plain))
        infinite = (large == math.inf) | (small == math.inf)
        return where(infinite, math.inf, where(large > 0, root, large))

    return rare(is_outside(large, 1 / reach, reach), rounded(_root_of_squares(large, small)), rescaled)


def hypot_in_float64(x: Value, y: Value) -> Value:
    """The squares of float32 numbers are exact in float64, so the error is under 0.5 + 2**-28 ULP.

    `hypot` settles the few results that may overflow, and the arguments that are not finite.
    """
    a, b = x.cast(FLOAT64), y.cast(FLOAT64)
    root = sqrt(a * a + b * b)
    return rare(~(root < FLOAT32.largest), root.cast(FLOAT32), lambda: hypot(x, y, FLOAT32))


def _overflows(large: Value, small: Value, scale: float) -> Value:
    """Says whether the root reaches P - h, a power of two less half the last place below it. Every step is exact."""
    fmt = large.format
    power = 2.0**fmt.emax * scale * 2
    half = power * 2.0 ** -(fmt.precision + 1)
    limit = constant_words(large, (-power * power, 2 * power * half, -half * half))
    squares = (two_product(x, x) for x in (large * scale, small * scale))
    return cancelled_sum(add_words(5, limit, *squares)).hi >= 0


def _root_of_squares(large: Value, small: Value) -> Double:
    """The low word is the remainder over twice the root. The bit pattern gives that divisor's reciprocal to 6%."""
    fmt, lesser = large.format, small * small
    root = square_root(mul_add(large, large, lesser))
    square = two_product(root, root)
    rest = (lesser - remainder(square.hi, large, large)) - square.lo
    return Double(root, rest * (fmt.encode(_ROUGH_HALF) + fmt.encode(1.0) - root.bits).bitcast(fmt))
