"""The recipes of the complex functions. A row's formats are those of the parts.

A row's `kernel` names a real function, and the body gets that function's graph at the bound that was asked for. With
`real`, the body gets every real function under 1 ULP, by name.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Value, rare
from nolibm._math.functions.complex import COMPLEX, algebra, exponentials, inverses, loose, power
from nolibm._math.functions.complex.arithmetic import FINER, SPARE_BITS, Formula, Pair, Precision
from nolibm._math.functions.complex.exponentials import mirrored
from nolibm._math.functions.complex.ranged import RangedArithmetic, evaluate
from nolibm._math.functions.recipe import F32, LOOSE, ROUNDED, STRICT, WIDE, Row, Ulps, row


def in_float64(fmt: Format, more: int = 0) -> Precision:
    return Precision(FLOAT64, 1, fmt.precision + SPARE_BITS + more)


def in_two_words(fmt: Format, more: int = 0) -> Precision:
    return Precision(fmt, 2, fmt.precision + SPARE_BITS + more)


def _traced(formula: Formula, precision: Callable[..., Precision], more: int, *parts: Value, **options: Any) -> Pair:
    return evaluate(partial(formula, **options), parts, precision(parts[0].format, more))


def _strict(formula: Formula, more: int = 0, bound: Ulps = STRICT, **options: Any) -> list[Row]:
    """One word of float64 holds the products of two float32, and their whole range."""
    return [
        row(bound, F32, "float64 int64", partial(_traced, formula, in_float64, more), **options),
        row(bound, WIDE, "", partial(_traced, formula, in_two_words, more), **options),
    ]


def _loose(usual: Callable[..., tuple[Pair, Value]], formula: Formula, needs: str = "fma div") -> Row:
    """The strict formula serves what the usual path leaves."""

    def body(x: Value, y: Value, real: loose.Real) -> Pair:
        parts, is_beyond = usual(real, x, y)
        return rare(is_beyond, parts, lambda: formula(RangedArithmetic(x, in_two_words(x.format)), x, y))

    return row(LOOSE, WIDE, needs, body, real=True)


def _both(usual: Callable[..., tuple[Pair, Value]], formula: Formula) -> list[Row]:
    return [_loose(usual, formula), *_strict(formula)]


def _own(name: str) -> Ulps:
    return Ulps(COMPLEX[name].bound or 1.0)


def _exp_rows() -> list[Row]:
    strict = _strict(exponentials.exp, real=True)
    with_cis = (each._replace(body=partial(exponentials.exp_with_cis, each.body)) for each in strict)
    return [_loose(loose.exp, exponentials.exp), *with_cis]


def _power_rows() -> list[Row]:
    """A negative whole power is a quotient, which comes from the matching row of `divide`."""
    rows = zip(_strict(power.by_logarithm, FINER, _own("pow")), _strict(algebra.divide), strict=True)
    return [each._replace(body=partial(power.power, each.body, divide=quotient.body)) for each, quotient in rows]


RECIPES = {
    "exp": _exp_rows(),
    "exp2": _strict(exponentials.exp, unit="2"),
    "expm1": _strict(exponentials.expm1, FINER),
    "log": _strict(inverses.log, kernel="atan2"),
    "log2": _strict(inverses.log_in_base, base=2),
    "log10": _strict(inverses.log_in_base, base=10),
    "log1p": _strict(inverses.log1p),
    "sqrt": [
        _loose(loose.square_root, inverses.sqrt, "fma div sqrt"),
        row(STRICT, WIDE, "fma", partial(_traced, inverses.sqrt, in_two_words, 0)),  # float32's divider is far quicker
        *_strict(inverses.sqrt),
    ],
    "sin": _both(loose.sin, mirrored(exponentials.sinh)),
    "cos": _both(loose.cos, exponentials.cos),
    "tan": _strict(mirrored(exponentials.tanh)),
    "sinh": _both(loose.sinh, exponentials.sinh),
    "cosh": _both(loose.cosh, exponentials.cosh),
    "tanh": _strict(exponentials.tanh),
    "asin": _strict(inverses.asin),
    "acos": _strict(inverses.acos),
    "atan": _strict(mirrored(inverses.atanh)),
    "asinh": _strict(mirrored(inverses.asin)),
    "acosh": _strict(inverses.acosh),
    "atanh": _strict(inverses.atanh),
    "absolute": [
        row(STRICT, WIDE, "fma", algebra.absolute, kernel="hypot"),
        row(ROUNDED, WIDE, "", lambda x, y, kernel: kernel(x, y), kernel="hypot"),
    ],
    "angle": [row(ROUNDED, WIDE, "", lambda x, y, kernel: kernel(y, x), kernel="atan2")],
    "cis": [row(ROUNDED, WIDE, "", lambda x, kernel: kernel(x)[::-1], kernel="sincos")],
    "multiply": [row(_own("multiply"), WIDE, "", algebra.multiply)],
    "divide": _strict(algebra.divide, bound=_own("divide")),
    "pow": _power_rows(),
}
