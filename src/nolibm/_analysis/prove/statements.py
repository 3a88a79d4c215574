"""What is to be proved of each function: its true value, and how its inputs are first laid out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from flint import arb

from nolibm._analysis.prove import truths
from nolibm._analysis.prove.balls import ONE
from nolibm._analysis.prove.plans import (
    Statement,
    all_octaves,
    bell,
    half_turns,
    octaves,
    periods,
    powers,
    ratios,
    turns,
)
from nolibm._analysis.prove.truths import in_base, over

_FINE = 118  # bits, for a margin that only holds the roundings of low words
_DROPS_ONE = 288, 289  # the period from which a fast path takes 1 as nothing


def _ln(base: int) -> Callable[[], arb]:
    return lambda: arb(base).log()


def _exponentials() -> Iterator[tuple[str, Statement]]:
    yield "exp", Statement([truths.exp], periods(_ln(2)))
    yield "expm1", Statement([truths.expm1], periods(_ln(2)))
    for base, period in ((2, lambda: ONE), (10, lambda: arb(2).log() / arb(10).log())):
        yield f"exp{base}", Statement([in_base(truths.exp, base)], periods(period))
        yield f"exp{base}m1", Statement([in_base(truths.expm1, base)], periods(period))


def _logarithms() -> Iterator[tuple[str, Statement]]:
    yield "log", Statement([truths.log], all_octaves, low=0)
    yield "log1p", Statement([truths.log1p], octaves(small=False), low=-1)
    for base in (2, 10):
        yield f"log{base}", Statement([over(truths.log, _ln(base))], all_octaves, low=0)
        yield f"log{base}p1", Statement([over(truths.log1p, _ln(base))], octaves(small=False), low=-1)


def _arcs() -> Iterator[tuple[str, Statement]]:
    for name, truth, limit in (("asin", truths.asin, 1), ("acos", truths.acos, 1), ("atan", truths.atan, math.inf)):
        yield name, Statement([truth], low=-limit, high=limit)
        yield f"{name}pi", Statement([over(truth, arb.pi)], low=-limit, high=limit)


STATEMENTS: dict[str, Statement] = {
    **dict(_exponentials()),
    **dict(_logarithms()),
    "sin": Statement([truths.sin], turns),
    "cos": Statement([truths.cos], turns),
    "sincos": Statement([truths.sin, truths.cos], turns),
    "tan": Statement([truths.tan], turns),
    "sinpi": Statement([truths.sinpi], half_turns),
    "cospi": Statement([truths.cospi], half_turns),
    "tanpi": Statement([truths.tanpi], half_turns),
    **dict(_arcs()),
    "atan2": Statement([truths.atan2], pairs=ratios),
    "atan2pi": Statement([over(truths.atan2, arb.pi)], pairs=ratios),
    "sinh": Statement([truths.sinh], periods(_ln(2), 40, *_DROPS_ONE, 1009, 1010)),
    "cosh": Statement([truths.cosh], periods(_ln(2))),
    "tanh": Statement([truths.tanh], periods(lambda: arb(2).log() / 2, ends=(2, 60))),
    "sigmoid": Statement([truths.sigmoid], periods(_ln(2))),
    "asinh": Statement([truths.asinh], octaves(small=False, negative=True, quick=500)),
    "acosh": Statement([truths.acosh], octaves(small=False, quick=500), low=1),
    "atanh": Statement([truths.atanh], low=-1, high=1),
    "sqrt": Statement([truths.sqrt], octaves(2), low=0),
    "rsqrt": Statement([truths.rsqrt], octaves(2, quick=400), low=0, bits=_FINE),
    "cbrt": Statement([truths.cbrt], octaves(3, negative=True, quick=400), smooth=False, bits=_FINE),
    "hypot": Statement([truths.hypot], pairs=ratios, bits=_FINE),
    "pow": Statement([truths.pow], pairs=powers, leaves_power=True),
    "erf": Statement([truths.erf]),
    "erfc": Statement([truths.erfc], bell),
    "lgamma": Statement([truths.lgamma], smooth=False, bits=105),
    "tgamma": Statement([truths.tgamma], smooth=False, bits=105, leaves_power=True),
}

ONLY_ROUNDED = ("tan", "sinpi", "cospi", "tanpi", "atan2", "atan2pi", "hypot", "pow", "lgamma", "tgamma")
OF_BLOCKS = {
    "exp": Statement([truths.exp], periods(_ln(2), ends=(1, 1586))),
    "expm1": Statement([truths.expm1], periods(_ln(2), *_DROPS_ONE, ends=(1, 1038))),
    **{name: STATEMENTS[name] for name in ("log", "sinpi")},
}
