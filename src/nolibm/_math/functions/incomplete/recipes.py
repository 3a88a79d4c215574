"""The recipes of the incomplete functions, and of betaln. One body serves every format."""

from collections.abc import Callable
from functools import partial

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Value, where
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.widening import in_float64
from nolibm._math.functions.incomplete import FAMILY, inverses, logbeta, tails
from nolibm._math.functions.recipe import F32, F64, NARROW, ROUNDED, STORED, STRICT, Row, Ulps, row

_BOUNDS = {function.name: function.bound or 1.0 for function in FAMILY.functions}
_TINY = 2.0**-40  # below this x, the lower tail's first term may be a tie, which only the second term breaks
_DOUBT = 32  # float64 ulps, which is above every bound here


def _narrowed(*inputs: Value, body: Callable[..., Value], result: Format, lean: Callable[..., Value] | None) -> Value:
    """Returns a float32 that rounds to a narrow format as the true value does.

    A value within the body's error of a tie is taken to be that tie, unless `lean` says on which side it must lie.
    """

    def settled(*values: Value) -> Value:
        y, step = body(*values), 1 << (FLOAT64.precision - result.precision - 1)
        short = (y.bits + _DOUBT) & -step
        is_doubtful = (y.bits + _DOUBT - short < 2 * _DOUBT) & (abs(y) > 2.0**-200) & (abs(y) < 2.0**200)
        if lean:
            side = lean(*values, y)
            short = where(side > 0, short + 1, where(side < 0, short - 1, short))
        return where(y == y, round_to_odd(where(is_doubtful, short.bitcast(FLOAT64), y), result), y)

    return in_float64(*inputs, body=settled)


def _rows(name: str, body: Callable[..., Value], lean: Callable[..., Value] | None = None) -> tuple[str, list[Row]]:
    return name, [
        row(Ulps(_BOUNDS[name]), F64, "", body),
        row(STRICT, F32, "", partial(in_float64, body=body)),
        row(ROUNDED, NARROW, "", partial(_narrowed, body=body, lean=lean), result=STORED),
    ]


RECIPES = dict(
    [
        _rows("betaln", logbeta.betaln),
        _rows("gammainc", partial(tails.gammainc, upper=False), lambda a, x, y: where(x < _TINY, -x, 0.0)),
        _rows("gammaincc", partial(tails.gammainc, upper=True)),
        _rows("gammaincinv", partial(inverses.gammaincinv, upper=False)),
        _rows("gammainccinv", partial(inverses.gammaincinv, upper=True)),
        _rows("betainc", partial(tails.betainc, upper=False), lambda a, b, x, y: where(x < _TINY, 1 - b, 0.0)),
        _rows("betaincc", partial(tails.betainc, upper=True)),
        _rows("betaincinv", partial(inverses.betaincinv, upper=False), lambda a, b, p, x: where(x < _TINY, b - 1, 0.0)),
        _rows("betainccinv", partial(inverses.betaincinv, upper=True)),
        _rows("stdtr", tails.stdtr),
        _rows("stdtrit", inverses.stdtrit),
    ]
)
