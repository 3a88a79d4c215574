"""Cutting a real constant into floats."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import count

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


def on_unit_circle(fmt: Format, angle: Real, bits: int) -> tuple[float, float]:
    """Returns floats near the cosine and sine of an angle, whose squares add up to 1 within 2**-bits (Gal).

    Both are multiples of the ulp below 1. The search steps the smaller, which moves the angle least.
    """
    one, wanted = 1 << fmt.precision, (gmpy2.cos(angle), gmpy2.sin(angle))
    small, large = _nearly_pythagorean(int(min(map(abs, wanted)) * one), one, bits)
    cosine, sine = (small, large) if abs(wanted[0]) < abs(wanted[1]) else (large, small)
    return math.copysign(cosine / one, wanted[0]), math.copysign(sine / one, wanted[1])


@cache
def _nearly_pythagorean(start: int, radius: int, bits: int) -> tuple[int, int]:
    """Where the circle's slope is a simple fraction, its curvature must show, so a large circle takes long steps."""
    stride, square = math.isqrt(math.isqrt(radius)) if radius >> 32 else 1, radius * radius
    for small in (start + side * k for k in count(0, stride) for side in (-1, 1)):
        rest = square - small * small
        large = (math.isqrt(4 * rest) + 1) // 2
        if abs(large * large - rest) <= square >> bits:
            break
    return small, large
