"""The one series and the one continued fraction, and a way to write a long formula only once in a graph."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, TypeVar, cast

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Graph, OpSet, Value, call, loop, maximum, trace
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.doubleword import Double, fast_two_sum
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.number import FAST, Precise

_LEVELS = 3

Body = TypeVar("Body", bound=Callable[..., Sequence[Value]])
Recurrence = Callable[..., Sequence[Value]]


def subroutine(body: Body) -> Body:
    """Makes a function of float64 values the callee of a `call`. Its other arguments select a variant of it."""

    @cache
    def define(fixed: tuple[Any, ...], ops: OpSet) -> Graph:
        def filled(*inputs: Value) -> Sequence[Value]:
            values = iter(inputs)
            return body(*(next(values) if each is Value else each for each in fixed))

        return trace(body.__name__.lstrip("_"), filled, [FLOAT64] * fixed.count(Value), ops)

    @wraps(body)
    def apply(*arguments: Any) -> Sequence[Value]:
        values = [x for x in arguments if isinstance(x, Value)]
        fixed = tuple(Value if isinstance(x, Value) else x for x in arguments)
        return call(define(fixed, values[0].tracer.ops), *values)

    return cast(Body, apply)


def series(
    numbers: range, step: Recurrence, state: Sequence[Value], given: Sequence[Value], tolerance: Value
) -> tuple[Double, Sequence[Value]]:
    """Sums terms of falling size until one is within the tolerance, and returns the sum and the last state.

    `step` takes the term's number, then the state and what is given. It returns the term and the next state. The
    roundings of the sum are kept in its low word. Each caller's regime reaches the tolerance before the numbers end.
    """

    def add_term(n: Value, hi: Value, lo: Value, *rest: Value) -> Sequence[Value]:
        term, *following = step(n, *rest[:-1])
        total = fast_two_sum(hi, term)
        return ~(abs(term) > rest[-1]), n + 1, total.hi, lo + total.lo, *following

    first, zero = tolerance.const(numbers.start), tolerance.const(0)
    _, hi, lo, *last = loop(len(numbers), add_term, [first, zero, zero, *state], [*given, tolerance])
    return Double(hi, lo), last


def continued_fraction(
    limit: int,
    step: Recurrence,
    state: Sequence[Value],
    given: Sequence[Value],
    tolerance: Value,
    leading: Sequence[Precise] = (),
) -> Precise:
    """Computes a1 / (b1 + a2 / (b2 + ...)). `step` is as for a series, but returns a_n and b_n in place of the term.

    The later terms are summed as the differences of their convergents (Steed), which tell when to stop. The first few
    are then applied from the bottom up, since their differences would cancel. `leading` has the first a_n in two words.
    """

    def difference(n: Value, ratio: Value, weight: Value, *rest: Value) -> Sequence[Value]:
        above, below, *following = step(n, *rest)
        ratio = reciprocal(mul_add(above, ratio, below))  # of the last two convergents' denominators
        term = (above * weight) * ratio
        return term, ratio, -term * ratio, *following

    # The first terms damp an error in the rest by about the product of a_n / b_n**2, and by at least an eighth of that.
    levels, aboves, belows = [], tolerance.const(8), tolerance.const(1)
    for n in range(1, _LEVELS + 1):
        above, below, *state = step(tolerance.const(n), *state, *given)
        levels.append((leading[n - 1] if n <= len(leading) else Precise([above], FAST), below))
        aboves, belows = aboves * above, belows * below
    tolerance = tolerance * maximum(1, divide(belows * belows, maximum(2.0**-200, abs(aboves))))
    start = [tolerance.const(0), tolerance.const(1), *state]
    value = Precise(series(range(_LEVELS + 1, limit), difference, start, given, tolerance)[0], FAST)
    for numerator, below in reversed(levels):
        value = numerator / (value + below)
    return value
