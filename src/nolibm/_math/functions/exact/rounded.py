"""fmod, remainder and fma of operands in two words, as integers of 64 bits are. Only the last step rounds."""

import math

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, rare, rint, where
from nolibm._math.blocks.bits import copy_sign
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.doubleword import two_product
from nolibm._math.blocks.multiword import Words, add_words, cancelled_sum, collect, distil, product_levels, round_sum
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.functions.exact import directed, remainders

_STEPS = 20  # each takes 50 bits or more off the quotient, which has at most 971
_HUGE, _ROOM = 2.0**900, 2.0**-128


def fmod(ordinary: Value, x: Precise, y: Precise) -> Value:
    return _unless_special(ordinary, y, copy_sign(abs(_modulo(abs(x), abs(y))[0]), x.hi))


def remainder(ordinary: Value, x: Precise, y: Precise) -> Value:
    rest = _modulo(abs(x), abs(y))
    opposed = ((x.hi.signed_bits ^ y.hi.signed_bits) < 0) & (rest[0] > 0)
    size = where(opposed, round_sum([*abs(y).words, -rest[0], -rest[1]]), rest[0])
    return _unless_special(ordinary, y, copy_sign(abs(size), y.hi))


def _unless_special(ordinary: Value, y: Precise, result: Value) -> Value:
    return where((ordinary != ordinary) | (abs(y.hi) == math.inf), ordinary, result)


def _modulo(x: Precise, y: Precise) -> Words:
    """Computes x mod y, for x, y >= 0, as a rounded word and the rest.

    A divisor of one word divides each word of x in turn.
    """
    divisor = y.double

    def by_long_division() -> tuple[Value, ...]:
        """The divisor is above 2**53. Everything is halved, so that no product overflows."""
        rest, half = x.scaled(0.5).double, y.scaled(0.5).double
        inverse = reciprocal(half.hi)
        for _ in range(_STEPS if len(x.words) == 1 else 1):
            quotient = -rint(rest.hi * inverse)
            high, low = (two_product(quotient, word) for word in half)
            rest = cancelled_sum(collect([[rest.hi + high.hi], [rest.lo, high.lo, low.hi], [low.lo]]))
        return tuple(where(x.hi < y.hi, own, word * 2) for own, word in zip(x.double, rest, strict=True))

    parts = tuple(remainders.fmod(word, y.hi) for word in x.double)
    rest = _sum(rare(divisor.lo != 0, parts, by_long_division) if len(y.words) > 1 else parts)
    less, more = _sum(rest, [-word for word in divisor]), _sum(rest, divisor)  # the rest is between -y and 2 y
    return _choose(rest[0] < 0, more, _choose(less[0] >= 0, less, rest))


def _choose(condition: Value, then: Words, otherwise: Words) -> Words:
    return [where(condition, a, b) for a, b in zip(then, otherwise, strict=True)]


def _sum(*numbers: Words) -> Words:
    """The sum is exact wherever it fits in two words."""
    return distil(add_words(3, *numbers), 2)


def fma(ordinary: Value, a: Precise, b: Precise, c: Precise) -> Value:
    """A product with an integer cannot underflow. Beside overflow the larger factor and the addend are scaled down."""
    huge = (abs(a.hi * b.hi) > _HUGE) | (abs(c.hi) > _HUGE)
    scale, first = where(huge, _ROOM, 1.0, FLOAT64), abs(a.hi) > abs(b.hi)
    a, b = a.scaled(where(first, scale, 1.0)), b.scaled(where(first, 1.0, scale))
    terms = [*c.scaled(scale).words, *(term for level in product_levels(a.words, b.words, 4) for term in level)]
    exact = round_sum(distil(terms, 4)) * where(huge, 1 / _ROOM, 1.0, FLOAT64)
    finite = (abs(a.hi * b.hi) < math.inf) & (abs(c.hi) < math.inf)
    return where(finite & (a.hi * b.hi != 0), exact, ordinary)


LARGE_INTEGERS = {"fmod": fmod, "remainder": remainder, "fma": fma}
DIRECTED = {
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "copysign", "nextafter", "fmod", "frexp", "modf")),
    "ldexp": directed.ldexp,
    "remainder": directed.remainder,
    "fma": directed.multiply_add,
}
