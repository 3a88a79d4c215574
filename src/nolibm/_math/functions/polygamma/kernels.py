"""digamma and trigamma. For t = |x|, a table gives the function at t, or at 1 + t where t < 1. The rest follows from

    psi(1 + t) = psi(t) + 1 / t,    psi(-t) = psi(1 + t) + pi cot(pi t),

and from their derivatives. A negative x takes a rare path, and one beside a zero of digamma takes a further one.
"""

import math

from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._math.blocks import table_log
from nolibm._math.blocks.bits import flip_sign, is_outside, round_to_step, sign_of
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, two_product
from nolibm._math.blocks.long_rows import Grid, LongRows, evaluate, evaluate_in_words
from nolibm._math.blocks.multiword import cancelled_sum, collect, long_division, multiply_add
from nolibm._math.constants import Stored
from nolibm._math.functions.regions import Rounder, add, either, inverse, log, moderated, negated

GRID = Grid(1.0, 8.0, split_bits=2)
WINDOW = 1 / 16  # a smaller digamma of a negative x has cancelled too far for double-words
ZEROS = 16  # so many negative zeros have rows of their own


class Fits:
    rows = Stored(LongRows)  # for each function
    poles = Stored(LongRows)  # for each function, in r**2: pi r cot(pi r), and (pi r / sin(pi r))**2
    zeros = Stored(LongRows)
    long_pole = Stored(LongRows)  # these three are for three words
    long_series = Stored(LongRows)  # t**2 (psi(t) - log t + 1 / 2t), in 1 / t**2
    long_log = Stored(LongRows)  # log(1 + r) / r


def digamma(x: Value, rounded: Rounder) -> Value:
    fmt = x.format
    t, scale = moderated(abs(x), -1)
    w, small = inverse(minimum(4.0**fmt.precision, t)), t < 1
    table, far = _from_table(t, w, Fits.rows(x, "digamma")), t >= GRID.last
    positive = add(table, either(far, log(t, normal=True), either(small, negated(w), (0, 0))))

    def reflected() -> Value:
        r = t - rint(t)
        cotangent = multiply(evaluate(Fits.poles(x, "digamma"), two_product(r, r)), inverse(r))
        y = add(either(small, table, add(positive, w)), cotangent)
        y = rare((x < 0) & (abs(y.hi) < WINDOW), y, lambda: _near_zero(t, r))
        edge = where(x == 0, flip_sign(x.const(-math.inf), sign_of(x)), where(x > 0, x, math.nan))
        return where(abs(r) > 0, rounded(y) * scale, edge)

    return rare(is_outside(x, fmt.smallest, fmt.largest), rounded(positive) * scale, reflected)


def trigamma(x: Value, rounded: Rounder) -> Value:
    fmt = x.format
    t, up = moderated(abs(x), -2)
    t, down = moderated(t, -1, large=True)
    w, small = inverse(t), t < 1
    table = multiply(_from_table(t, w, Fits.rows(x, "trigamma")), either(t >= GRID.last, w, (1, 0)))
    square = multiply(w, w)

    def reflected() -> Value:
        r = t - rint(t)
        pole = multiply(evaluate(Fits.poles(x, "trigamma"), two_product(r, r)), multiply(inverse(r), inverse(r)))
        y = add(pole, add(negated(table), either(small, (0, 0), square)))
        return where(abs(r) > 0, rounded(y) * up, where(x == math.inf, 0.0, where(x == x, math.inf, x)))

    positive = rounded(add(table, either(small, square, (0, 0)))) * (up * down)
    return rare(is_outside(x, fmt.smallest, fmt.largest), positive, reflected)


def _from_table(t: Value, w: Double, c: LongRows) -> Double:
    """Evaluates the rows at t or at 1 + t, and the last one at w = 1 / t."""
    shifted = either(t < 1, fast_two_sum(t.const(1), t), (t, 0))
    return evaluate(c, either(t >= GRID.last, w, shifted), GRID.row(shifted.hi) - 1)


def _near_zero(t: Value, r: Value) -> Double:
    """Computes psi(-t) within the window: from the row of its zero, or as a sum in three words."""
    _, row = round_to_step(t - 0.5)
    return either(t < ZEROS, evaluate(Fits.zeros(t), t, row), _long_sum(maximum(ZEROS, t), r))


def _long_sum(t: Value, r: Value) -> Double:
    """Computes log t + 1 / 2t + S(1 / t**2) / t**2 + pi cot(pi r), to an absolute error of about 2**-10 u**2."""
    c = table_log.Fits.table(t)
    cell = table_log.find_cell(t, c)
    exact = [*cell.log, *(cell.k * piece for piece in c.log_two)]  # but for the last product, which is tiny
    w = long_division([t.const(1)], [t], 3)
    square = multiply_add(w, w, [], 2)
    terms = [
        multiply_add(evaluate_in_words(Fits.long_log(t), [cell.r]), [cell.r], []),
        [word * 0.5 for word in w],
        multiply_add(evaluate_in_words(Fits.long_series(t), square), square, [], 2),
        long_division(evaluate_in_words(Fits.long_pole(t), two_product(r, r)), [r], 3),
    ]
    first, second, third = ([words[k] for words in terms if k < len(words)] for k in range(3))
    return cancelled_sum(collect([[*first, *exact[:2], *exact[3:5]], [*second, exact[2], *exact[5:]], third]))
