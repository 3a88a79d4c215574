"""Cutting a real constant into floats."""

from collections.abc import Iterable

import gmpy2

from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Real


def expansion(value: Real, fmt: Format, count: int) -> tuple[float, ...]:
    """Returns full-width pieces, each the nearest float to what the earlier ones leave."""
    pieces = []
    for _ in range(count):
        pieces.append(fmt.round(value))
        value -= pieces[-1]
    return tuple(pieces)


def leading_double_words(terms: Iterable[Real], fmt: Format, count: int) -> tuple[tuple[float, ...], ...]:
    """Gives the first `count` terms of a series two words each, and the others one."""
    return tuple(expansion(gmpy2.mpfr(term), fmt, 2 if k < count else 1) for k, term in enumerate(terms))


def cut_at(value: Real, fmt: Format, places: Iterable[int]) -> tuple[float, ...]:
    """Returns pieces that are multiples of 2**place for each place, and then the rounded rest.

    None is negative, so subtracting 0 times each leaves a -0.0 as it is.
    """
    pieces = []
    for place in places:
        pieces.append(exactly(scaled(gmpy2.floor(scaled(value, -place)), place), fmt))
        value -= pieces[-1]
    return *pieces, fmt.round(value)


def scaled(value: Real, exponent: int) -> Real:
    return value * gmpy2.exp2(exponent)


def exactly(value: Real, fmt: Format) -> float:
    if fmt.round(value) != value:
        raise ArithmeticError(f"the piece {value} does not fit {fmt}")
    return fmt.round(value)


def closest_approach(step: Real, fmt: Format, exponent: int) -> Real:
    """Returns a lower bound on how near a float in [2**exponent, 2**(exponent + 1)) comes to a non-zero multiple of
    `step`.

    Such a float is m ulps with m < 2**precision, and the best m are the denominators of the convergents of ulp / step.
    """
    ratio = gmpy2.exp2(exponent - fmt.mantissa_bits) / step
    rest, before, denominator = ratio, 0, 1
    while True:
        rest = 1 / gmpy2.frac(rest)
        following = int(gmpy2.floor(rest)) * denominator + before
        if following >> fmt.precision:
            return abs(denominator * ratio - gmpy2.rint(denominator * ratio)) * step
        before, denominator = denominator, following
