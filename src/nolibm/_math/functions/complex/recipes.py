"""The recipes of the complex functions. A row's formats are those of the parts.

A row's `kernel` names a real function, and the body gets that function's graph at the same bound.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Value
from nolibm._math.functions.complex import COMPLEX, algebra, exponentials, inverses, power
from nolibm._math.functions.complex.arithmetic import FINER, SPARE_BITS, Formula, Pair, Precision
from nolibm._math.functions.complex.exponentials import mirrored
from nolibm._math.functions.complex.ranged import evaluate
from nolibm._math.functions.recipe import F32, LOOSE, ROUNDED, STRICT, WIDE, Row, Ulps, row


def in_float64(fmt: Format, more: int = 0) -> Precision:
    return Precision(FLOAT64, 1, fmt.precision + SPARE_BITS + more)


def in_two_words(fmt: Format, more: int = 0) -> Precision:
    return Precision(fmt, 2, fmt.precision + SPARE_BITS + more)


def in_one_word(fmt: Format, more: int = 0) -> Precision:
    return Precision(fmt, 1, fmt.precision + 3)


def _traced(formula: Formula, usual: Callable[..., Precision], more: int, *parts: Value, **options: Any) -> Pair:
    """The rare path has bits to spare at any bound."""
    fmt = parts[0].format
    beyond = in_float64 if usual is in_float64 else in_two_words
    return evaluate(partial(formula, **options), parts, usual(fmt, more), beyond(fmt, more))


def _strict(formula: Formula, more: int = 0, bound: Ulps = STRICT, **options: Any) -> list[Row]:
    """One word of float64 holds the products of two float32, and their whole range."""
    return [
        row(bound, F32, "float64 int64", partial(_traced, formula, in_float64, more), **options),
        row(bound, WIDE, "", partial(_traced, formula, in_two_words, more), **options),
    ]


def _loose(formula: Formula, **options: Any) -> list[Row]:
    return [row(LOOSE, WIDE, "fma div", partial(_traced, formula, in_one_word, 0), **options)]


def _wrapped(outer: Callable[..., Pair], rows: list[Row], **options: Any) -> list[Row]:
    return [each._replace(body=partial(outer, each.body), options=options) for each in rows]


def _as_real(body: Callable[..., Any], kernel: str) -> list[Row]:
    return [row(bound, WIDE, "", body, kernel=kernel) for bound in (LOOSE, STRICT, ROUNDED)]


def _own(name: str) -> Ulps:
    return Ulps(COMPLEX[name].bound or 1.0)


def _power_rows() -> list[Row]:
    """A negative whole power is a quotient, which comes from the matching row of `divide`."""
    rows = zip(_strict(power.by_logarithm, FINER, _own("pow")), _strict(algebra.divide), strict=True)
    return [each._replace(body=partial(power.power, each.body, divide=quotient.body)) for each, quotient in rows]


_exp2 = partial(exponentials.exp, unit="2")

RECIPES = {
    "exp": _wrapped(
        exponentials.exp_with_cis, [*_loose(exponentials.exp), *_strict(exponentials.exp)], kernel="sincos"
    ),
    "exp2": [*_loose(_exp2), *_strict(_exp2)],
    "expm1": _strict(exponentials.expm1, FINER),
    "log": _strict(inverses.log, kernel="atan2"),
    "log2": _strict(inverses.log_in_base, base=2),
    "log10": _strict(inverses.log_in_base, base=10),
    "log1p": _strict(inverses.log1p),
    "sqrt": [
        *_loose(inverses.sqrt),
        row(STRICT, WIDE, "fma", partial(_traced, inverses.sqrt, in_two_words, 0)),  # float32's divider is far quicker
        *_strict(inverses.sqrt),
    ],
    "sin": [*_loose(mirrored(exponentials.sinh)), *_strict(mirrored(exponentials.sinh))],
    "cos": [*_loose(exponentials.cos), *_strict(exponentials.cos)],
    "tan": _strict(mirrored(exponentials.tanh)),
    "sinh": [*_loose(exponentials.sinh), *_strict(exponentials.sinh)],
    "cosh": [*_loose(exponentials.cosh), *_strict(exponentials.cosh)],
    "tanh": _strict(exponentials.tanh),
    "asin": _strict(inverses.asin),
    "acos": _strict(inverses.acos),
    "atan": _strict(mirrored(inverses.atanh)),
    "asinh": _strict(mirrored(inverses.asin)),
    "acosh": _strict(inverses.acosh),
    "atanh": _strict(inverses.atanh),
    "absolute": [
        row(STRICT, WIDE, "fma", algebra.absolute, kernel="hypot"),
        *_as_real(lambda x, y, kernel: kernel(x, y), "hypot")[1:],
    ],
    "angle": _as_real(lambda x, y, kernel: kernel(y, x), "atan2"),
    "cis": _as_real(exponentials.cis, "sincos"),
    "multiply": [row(_own("multiply"), WIDE, "", algebra.multiply)],
    "divide": _strict(algebra.divide, bound=_own("divide")),
    "pow": _power_rows(),
}
