"""The exponential in two to four words of float32 or float64, with no table, so that every op set has it.

It settles the few inputs at which a kernel of two arguments cannot keep its bound by itself.

    e**x = 2**n e**r e**rho,    r + rho = x - n log 2,    |r| <= log(2) / 2

Here r is one float, which halves the cost of each step of Horner's rule, and rho is the rest.
"""

from typing import NamedTuple

from nolibm._core.ir import Value
from nolibm._core.ir.claims import MultiplyAdds, state
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.multiword import Words, collect, constant_terms, horner_words, multiply_add, product_levels
from nolibm._math.constants import Stored


class Series(NamedTuple):
    log_two: tuple[float, ...]  # in one word more than the depth
    terms: tuple[tuple[float, ...], ...]  # of (e**r - 1) / r
    overflow: tuple[float, ...]  # the logarithm of the least number that rounds to infinity


class Fits:
    series = Stored(Series)  # for each depth


class Power(NamedTuple):
    """e**x is 2**n (1 + excess / lift)."""

    n: Value  # a signed integer
    excess: Words


def long_exp(x: Words, depth: int, lift: float = 1.0) -> Power:
    """Computes e**x, for |x| under 1,000.

    Where n is 0 the excess has a small relative error; `fits.py` lists the bits of each depth.

    `lift`, a power of two, keeps the words of a tiny excess from underflowing.
    """
    first, fmt = x[0], x[0].format
    c = Fits.series(first, str(depth))
    steps = Reduction(first, fmt.round(1 / c.log_two[0]))
    n, step = steps.n, [first.const(-word) for word in c.log_two]
    levels = product_levels([n], step, depth + 1)
    whole, second, *lower = collect([[*x[k : k + 1], *level] for k, level in enumerate(levels)])
    state(MultiplyAdds([whole, second, *lower], [n], step, x))
    r, rest = two_sum(whole, second)  # the first level has cancelled
    rho = collect([[rest, lower[0]], *([word] for word in lower[1:])])

    def lifted(word: Value) -> Value:
        return word if lift == 1 else word * lift

    terms = constant_terms(first, c.terms)
    main = multiply_add(horner_words([r], terms), [lifted(r)], [], depth)
    slope = horner_words(rho, [words[: depth - 1 - k] for k, words in enumerate(terms[: depth - 1])])
    small = multiply_add(slope, rho, [], depth - 1) if depth > 2 else rho  # e**rho - 1
    below = multiply_add(main, small, list(map(lifted, small)), depth - 1)
    excess = collect([main[:1], *zip(main[1:], below, strict=True)])
    return Power((steps.count - fmt.encode(1.5 * 2.0**fmt.mantissa_bits)).bitcast(fmt.signed), excess)
