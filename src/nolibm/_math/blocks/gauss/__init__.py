"""erf and erfc of `Precise` numbers, for correct rounding."""

from nolibm._core.ir import where
from nolibm._math.blocks.precise.gates import Gate, away_from_zero
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.pieces import Pieces, by_pieces
from nolibm._math.blocks.precise.powers import Scaled, exp
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.constants import Stored

FLAT = 5.96875  # from here erf is 1


class Fits:
    erf = Stored(Pieces)  # up to 6
    scaled_erfc = Stored(Pieces)  # erfc(t) exp(t**2), up to 30


def erfc(x: Precise) -> Scaled:
    """Computes erfc x, for x from -26 to 30."""
    bell, negative = exp(-(x * x)), x.hi < 0
    tail = bell.value * by_pieces(abs(x), Fits.scaled_erfc)
    rest = x.of(2).plus(-tail.scaled(bell.power()), ordered=True)
    return Scaled(select(negative, rest, tail), where(negative, 0, bell.field))


def ndtr(x: Precise) -> Gate:
    """Computes the normal distribution function, for x from -42 to 36. A fast path takes |x| up to 30."""
    twice = erfc(-away_from_zero(x) * numbers().root_half)
    return Gate(twice.value.scaled(twice.power() * 0.5)) if x.is_fast else Gate(twice.value.scaled(0.5), twice.field)
