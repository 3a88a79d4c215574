"""Rounding to odd, after which a rounding to fewer bits gives what rounding only once would."""

from nolibm._core.formats import Format
from nolibm._core.ir import Value, where
from nolibm._math.blocks.doubleword import Double


def make_odd(x: Double) -> Value:
    """Returns a normalised double-word as one float: itself if it is one, and otherwise the neighbour whose last bit is
    set.
    """
    bits = x.hi.bits
    inward = (x.hi < 0) != (x.lo < 0)
    return where(x.lo != 0, where(inward, bits - 1, bits) | 1, bits).bitcast(x.hi.type)


def round_to_odd(x: Value | Double, narrow: Format) -> Value:
    """Returns a normal x, or a normalised double-word, cut to two bits more than `narrow` has, the last set if any were
    lost.

    So few bits survive a cast to float32, or a scaling by a power of two, down to narrow's smallest number.
    """
    value = make_odd(x) if isinstance(x, Double) else x
    lost = (1 << (value.format.precision - narrow.precision - 2)) - 1
    return ((((value.bits & lost) + lost) | value.bits) & ~lost).bitcast(value.type)
