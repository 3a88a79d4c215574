"""z**w = exp(w log z). The phase is found in quarter turns, so that whole powers of i are exact."""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, call, maximum, rare, rint, trace, where
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.complex import MOST_FACTORS
from nolibm._math.functions.complex.algebra import multiply
from nolibm._math.functions.complex.arithmetic import Arithmetic, Pair, is_finite, overriding
from nolibm._math.functions.complex.elementary import angle, constant, exponential, of_quarter_turns
from nolibm._math.functions.complex.exponentials import signed
from nolibm._math.functions.complex.inverses import log_of_size
from nolibm._math.functions.complex.ranged import INFINITE


def by_logarithm(m: Arithmetic, x: Value, y: Value, c: Value, d: Value) -> Pair:
    """With log z = L + i t, the result has the size exp(cL - dt) and the phase ct + dL."""
    p, q = m.number(c), m.number(signed(d, y))  # the lower half plane is the mirror image of the upper
    log, turn = log_of_size(m, x, y), angle(m, m.number(abs(y)), m.number(abs(x)), x.signed_bits < 0)
    size = exponential(m, p * log - q * turn.radians()).exp()
    phase = (p * m.of(turn.eighths)).scaled(0.5) + (p * turn.rest + q * log) * constant(numbers().inverse_pi, 2)
    circular = of_quarter_turns(m, phase)
    real, imag = m.rounded(size * circular.cos), m.rounded(size * circular.sin)
    if m.guards_range:
        has_nan, is_zero = (x != x) | (y != y) | (c != c) | (d != d), (x == 0) & (y == 0)
        has_no_phase = (phase.exponent > INFINITE / 2) & (m.rounded(size) != 0)
        cases = (has_no_phase, math.nan), (is_zero, where(c > 0, 0.0, math.nan, x.type)), (has_nan, math.nan)
        real, imag = overriding(real, *cases), overriding(imag, *cases)
    return real + 0.0, signed(imag + 0.0, y)  # the quadrant would give an exact zero either sign


def power(general: Callable[..., Pair], x: Value, y: Value, c: Value, d: Value, divide: Callable[..., Pair]) -> Pair:
    """Whole powers up to the fourth are products, unless a product on the way could leave the range.

    Each side is the other's rare path, so a constant exponent leaves only the one that it needs on the usual path.
    """
    size, reach = maximum(abs(x), abs(y)), 2.0 ** (x.format.bias // (MOST_FACTORS + 1))
    is_small = (d == 0) & (rint(c) == c) & (abs(c) <= MOST_FACTORS)

    def where_small() -> Pair:
        is_moderate = (size < reach) & (size > 1 / reach)
        serves = is_moderate | ((c >= 0) & ((c <= 2) | ~is_finite(x) | ~is_finite(y)))
        return rare(~serves, _by_products(x, y, c, divide), lambda: usual)

    usual = general(x, y, c, d)
    return rare(is_small, usual, where_small)


def _by_products(x: Value, y: Value, n: Value, divide: Callable[..., Pair]) -> Pair:
    product = trace("multiply", multiply, [x.type] * 4, x.tracer.ops)
    square = call(product, x, y, x, y)
    powers = (x.const(1), x.const(0)), (x, y), square, call(product, *square, x, y), call(product, *square, *square)
    real, imag = (overriding(x, *((abs(n) == k, parts[side]) for k, parts in enumerate(powers))) for side in (0, 1))
    inverse = divide(x.const(1), x.const(0), real, imag)
    return where(n < 0, inverse[0], real), where(n < 0, inverse[1], imag)
