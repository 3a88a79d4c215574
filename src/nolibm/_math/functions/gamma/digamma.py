"""The derivative of lgamma. It serves only gradients, so it is a formula, which can be differentiated again."""

import math
from typing import Any, NamedTuple

from nolibm._math.constants import Stored


class Asymptotic(NamedTuple):
    shift: int  # the series holds from here on
    terms: tuple[float, ...]  # B_2k / 2k


class Fits:
    series = Stored(Asymptotic)


def digamma(m: Any, x: Any) -> Any:
    """psi(y) = psi(y + n) - 1 / y - ... - 1 / (y + n - 1), and psi(x) = psi(1 - x) - pi cot(pi x) for a negative x."""
    c, negative = Fits.series(x.kind), x < 0
    y = m.where(negative, 1 - x, x)
    inverse = 1 / (y + c.shift)
    total = 0
    for term in reversed(c.terms):
        total = (total + term) * (inverse * inverse)
    total = total + 0.5 * inverse
    for k in reversed(range(1, c.shift)):
        total = total + 1 / (y + k)
    turn = m.where(negative, x, 0.5)
    return (m.log(y + c.shift) - total) - 1 / y - m.where(negative, math.pi * m.cospi(turn) / m.sinpi(turn), 0)
