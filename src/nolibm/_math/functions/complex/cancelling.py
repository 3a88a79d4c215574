"""The real part of expm1 near the curve e**x cos y = 1, where its two terms cancel.

For each y, some x cancels the terms to the format's precision, and the best y cancels as much again. So the terms are
computed to nearly four times the precision. They come from Taylor's series in loops, which keep the code short.
"""

import math
from collections.abc import Sequence

from nolibm._core.formats import FLOAT64, UINT32
from nolibm._core.ir import Value, lookup, loop, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.circle import reduce_in_words
from nolibm._math.blocks.multiword import Words, add_words, constant_words, distil, multiply_add
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.complex.arithmetic import Arithmetic, Fits, power_of_two

# For 2**-190 and for 2**-90: the terms of e**r for |r| <= log(2) / 2, and of a sine or cosine for |r| <= pi/4.
_TERMS_FOR_FLOAT64, _TERMS_FOR_FLOAT32 = (33, 22), (19, 13)


def cancelled_real_part(m: Arithmetic, x: Value, y: Value) -> Value:
    """Computes e**x cos y - 1 for a y that is not negative. `m` guards its range."""
    return where(y < 2.0**-m.stored.precision, _near_zero(m, x, y), _in_words(m, m.widened(x), m.widened(y)))


def _near_zero(m: Arithmetic, x: Value, y: Value) -> Value:
    """Here the result is x + log(cos y) = (x - y**2 / 2) - y**4 / 12, whose first bracket is exact."""
    square = m.number(y) * m.number(y)
    difference = m.number(x)
    for word in m.words(square):
        difference = difference - word.scaled(0.5)
    return m.rounded(difference - (square * square * numbers().third).scaled(0.25))


def _in_words(m: Arithmetic, x: Value, y: Value) -> Value:
    depth = 4 if x.type is m.stored else 2
    exp_terms, circular_terms = _TERMS_FOR_FLOAT64 if m.stored is FLOAT64 else _TERMS_FOR_FLOAT32
    c, one = Fits.cancelling(x), x.const(1)

    def product(a: Words, b: Words) -> Words:
        return multiply_add(a, b, [], depth)

    n = round_to_step(x, times=x.format.round(1 / math.log(2))).value
    rest = distil(multiply_add([-n], constant_words(x, c.log_two), [x], depth + 1), depth)
    excess = product(rest, _taylor(rest, x.const(1, UINT32), 1, exp_terms))
    power = power_of_two(n)
    expm1 = add_words(depth, add_words(2, [power], [-one]), [word * power for word in excess])

    # On the curve the cosine is positive. It is cos r in the first quadrant of the reduction, and else |sin r|.
    turns, count = reduce_in_words(y, depth=depth)
    r, is_sine = product(turns, constant_words(x, c.turn[:depth])), (count & 1) != 0
    minus_square = [-word for word in product(r, r)]
    sign = where(r[0] < 0, -1.0, 1.0, x.type)
    lead = [where(is_sine, a * sign, b) for a, b in zip(r, minus_square, strict=True)]
    value = product(lead, _taylor(minus_square, where(is_sine, 1, 2, UINT32), 2, circular_terms))  # |sin r|, cos r - 1
    cosine = add_words(depth, [where(is_sine, 0.0, one)], value)
    fall = add_words(depth, [where(is_sine, -one, 0.0)], value)
    return distil(multiply_add(expm1, cosine, fall, depth + 1), 2)[0].cast(m.stored)


def _taylor(v: Words, first: Value, stride: int, terms: int) -> Words:
    """Computes the sum of v**j / (first + stride j)! over so many terms, by Horner's rule."""
    depth = len(v)

    def step(k: Value, *words: Value) -> Sequence[Value]:
        columns = Fits.cancelling(words[0]).inverse_factorials[:depth]
        coefficient = [lookup(column, k, words[0].type) for column in columns]
        return k < stride, k - stride, *multiply_add(words[:depth], words[depth:], coefficient, depth)

    return loop(terms, step, [first + stride * (terms - 1), *[v[0].const(0)] * depth], v)[1:]
