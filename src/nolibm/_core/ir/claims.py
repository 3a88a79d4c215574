"""What blocks say of the values that they trace. `nolibm prove` checks each claim, and trusts none.

A claim names nodes that exist already, so it changes neither the graph nor its digest. It speaks of the inputs whose
result depends on those nodes.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nolibm._core.ir.tracer import Value


class Exact(NamedTuple):
    """This operation does not round."""

    value: Value


class Within(NamedTuple):
    value: Value
    low: float
    high: float


class Counts(NamedTuple):
    """This sum rounds to a whole number of steps, and keeps that number in its last places."""

    value: Value
    step: float


class Angle(NamedTuple):
    """For |x| from `least` up, x is a whole number of turns, `counter - offset` quarter turns, and the words' sum.

    That sum is at most `reach`, and errs by at most `absolute + relative * |sum|`. `lows` bound each later word in
    the same way. `wholes` are the turns that were taken away.
    """

    x: Value
    words: Sequence[Value]
    counter: Value
    offset: int
    wholes: tuple[Value, Value]  # an integer, and a multiple of 1/4
    least: float
    reach: float
    absolute: float
    relative: float
    lows: Sequence[tuple[float, float]]
    in_turns: bool = False  # the sum's unit, if that is not the radian


class Allowance(NamedTuple):
    """An error for a true value y: `floor`, plus the lesser of `relative` |y| and `absolute + growth` |y|."""

    relative: float = math.inf
    absolute: float = math.inf
    growth: float = 0.0
    floor: float = 2.0**-1000


class Computes(NamedTuple):
    """While the argument's sum lies in `domain`, the words' sum is `function` of it, within `allowance`.

    The words leave aside the power of two in `field`, and the `sign`. `pole` holds exactly where x is whole, and
    nothing more is claimed there. A "seed" is the ordinary result of the function itself, which a slow path refines.
    A logarithm's argument is first doubled `doublings` times, which is 0 for an argument under 2**100.
    "log sine" is log(|sin(pi x)| / pi). Its `sign` is the sine's, and `regular` holds exactly where x is not whole.
    A long exponential's words also leave aside the leading 1, and its `field` is the plain exponent.
    """

    words: Sequence[Value]
    function: Literal["exp", "expm1", "log", "log size", "sinpi", "log sine", "seed"]
    argument: Sequence[Value]
    domain: tuple[float, float]
    allowance: Allowance
    field: Value | None = None
    sign: Value | None = None
    pole: Value | None = None
    regular: Value | None = None
    doublings: Value | None = None
    is_long: bool = False

    @property
    def results(self) -> list[Value]:
        return [*self.words, *(v for v in (self.field, self.sign, self.pole, self.regular) if v is not None)]

    @property
    def is_slow(self) -> bool:
        """Says whether the block belongs to a slow path."""
        return len(self.words) > 2 and self.function != "log sine"


class MultiplyAdds(NamedTuple):
    """The words' sum is nearly the product of the sums of `left` and `right`, plus the sum of `terms`."""

    words: Sequence[Value]
    left: Sequence[Value]
    right: Sequence[Value]
    terms: Sequence[Value]


class Divides(NamedTuple):
    """The words' sum is nearly the quotient of two sums. If the divisor is the words themselves, it is a root."""

    words: Sequence[Value]
    dividend: Sequence[Value]
    divisor: Sequence[Value]

    @property
    def is_root(self) -> bool:
        return [word.id for word in self.words] == [word.id for word in self.divisor]


class Unpacks(NamedTuple):
    """A positive x is `mantissa`, from 1/2 to 1, times 2**`exponent`."""

    x: Value
    mantissa: Value
    exponent: Value


class Raises(NamedTuple):
    """`result` is e**(high + low), for a high word in `domain`, and that exponent is within `drift` of the true one.

    With `steps`, a count and its step, `high` only estimates the exponent, which is their product plus `low`.
    """

    result: Value
    high: Value
    low: Value
    domain: tuple[float, float]
    drift: float
    steps: tuple[Value, float] | None = None


class Overflows(NamedTuple):
    """`result` is `plain`, except that an exact test decides between infinity and the largest float.

    This alone the prover does not check, and a proof lists it as an assumption.
    """

    result: Value
    plain: Value


class Brackets(NamedTuple):
    """Unless `doubt` holds for another reason than `unsure`, the true value lies between the sums that `low` and
    `high` round, once they are finished as `result` is from `low`.

    For rounding in a direction, the true value is first moved by half an ulp of the signed power of two `binade`. The
    graph then returns `stepped`, which is `result` or the float before it.
    """

    low: Value
    high: Value
    result: Value
    unsure: Value
    doubt: Value
    key: str = ""  # under which the margin's proved width is kept
    binade: Value | None = None
    stepped: Value | None = None


class Approaches(NamedTuple):
    """The words' sum is a slow path's true value, once it is scaled by `field` and finished as `result` is from
    `rounded`.
    """

    words: Sequence[Value]
    field: Value | None
    rounded: Value
    result: Value


Claim: TypeAlias = (
    Exact
    | Within
    | Counts
    | Angle
    | Computes
    | MultiplyAdds
    | Divides
    | Unpacks
    | Raises
    | Overflows
    | Brackets
    | Approaches
)


def state(claim: Claim) -> None:
    first = claim.words[0] if isinstance(claim, Computes | MultiplyAdds | Divides | Approaches) else claim[0]
    first.tracer.claims.append(claim)


def exact(value: Value) -> Value:
    state(Exact(value))
    return value


def within(value: Value, low: float, high: float) -> Value:
    state(Within(value, low, high))
    return value
