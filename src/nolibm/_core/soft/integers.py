"""Shifts by a variable count, leading zeros and whole products.

The IR has none of them. The first subroutines spell them for one word; a language that has its own uses that.
"""

from nolibm._core.formats import UINT32
from nolibm._core.ir import Value, where
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.words import WORD, Long, choose

_STEPS = (16, 8, 4, 2, 1)
_HALF = 0xFFFF


@subroutine
def shift_left(x: Value, count: Value) -> Value:
    """Shift x up by the count modulo 32. Several words that move together share the power of two."""
    power = x.const(1)
    for step in _STEPS:
        power = where((count & step) != 0, power << step, power)
    return x * power


@subroutine
def shift_right(x: Value, count: Value) -> Value:
    """Shift x down by the count modulo 32."""
    for step in _STEPS:
        x = where((count & step) != 0, x >> step, x)
    return x


@subroutine
def leading_zeros(x: Value) -> Value:
    """The number of leading zeros in x. It is at most 31, even for 0."""
    count = x.const(0)
    for step in _STEPS:
        x, count = choose(x >> (WORD - step) == 0, (x << step, count + step), (x, count))
    return count


@subroutine
def high_product(a: Value, b: Value) -> Value:
    """The upper word of a * b. No partial sum overflows, since (2**16 - 1)**2 + 2 (2**16 - 1) < 2**32."""
    first = (a >> 16) * (b & _HALF) + ((a & _HALF) * (b & _HALF) >> 16)
    second = (a & _HALF) * (b >> 16) + (first & _HALF)
    return (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16)


@subroutine
def rough_product(a: Value, b: Value) -> Value:
    """A word that is under 3 short of a * b / 2**32, so `high_product` may stand in for it."""
    return (a >> 16) * (b >> 16) + ((a >> 16) * (b & _HALF) >> 16) + ((a & _HALF) * (b >> 16) >> 16)


def product(a: Long, b: Long, count: int) -> Long:
    """The low `count` words of a * b."""
    zero = a.low.const(0)
    total = [zero] * (len(a) + len(b) + count)
    for i, x in enumerate(a.words):
        carry = zero
        for j, y in enumerate(b.words):
            total[i + j], carry = (Long([x * y, high_product(x, y)]) + total[i + j] + carry).words
        total[i + len(b)] = carry
    return Long(total[:count])


@subroutine
def multiply(a: Long, b: Long) -> Long:
    return product(a, b, len(a))


@subroutine
def upper_product(a: Long, b: Long) -> Long:
    return Long(product(a, b, 2 * len(a)).words[len(a) :])


def divide(x: Long, divisor: int) -> Long:
    """The quotient, rounded down. The reciprocal, rounded up, has one bit more than x (Granlund and Montgomery)."""
    places = (divisor - 1).bit_length()
    if divisor == 1 << places:
        return x >> places
    part = upper_product(x, x.like((1 << (x.bits + places)) // divisor + 1))
    return (part + ((x - part) >> 1)) >> (places - 1)


def _word_steps(x: Long) -> list[int]:
    return [step for step in (2 * WORD, WORD) if step < x.bits]


def shift_up(x: Long, count: Value) -> Long:
    """Shift x up by the count modulo its size."""
    for step in _word_steps(x):
        x = choose((count & step) != 0, x << step, x)
    return _shift_up_within_words(x, count)


def _shift_up_within_words(x: Long, count: Value) -> Long:
    spills = [x.low.const(0), *(shift_right(word >> 1, ~count) for word in x.words[:-1])]
    return Long(shift_left(word, count) | spill for word, spill in zip(x.words, spills, strict=True))


def shift_down(x: Long, count: Value, *, sticky: bool = False) -> Long:
    """Shift x down by the count modulo its size.

    With `sticky` any count is allowed, and the last bit is set if a bit was lost.
    """
    count = where(count < x.bits, count, x.bits - 1) if sticky else count
    lost = x.low.const(0)
    for step in _word_steps(x):
        x, lost = choose((count & step) != 0, (x >> step, lost | x.resized(step // WORD).folded), (x, lost))
    spills = [shift_left(word << 1, ~count) for word in x.words[1:]]
    moved = [shift_right(word, count) for word in x.words]
    result = Long(moved) | Long([*spills, x.low.const(0)])
    return result | ((lost | (shift_left(moved[0], count) ^ x.low)) != 0).cast(UINT32) if sticky else result


def normalise(x: Long) -> tuple[Long, Value]:
    """Shift x up until its top bit is set, and return it with the count."""
    count = x.low.const(0)
    for step in _word_steps(x):
        x, count = choose(x >> (x.bits - step) == 0, (x << step, count + step), (x, count))
    zeros = leading_zeros(x.high)
    return _shift_up_within_words(x, zeros), (count + zeros).signed_bits
