"""Whether a power beside the overflow threshold lies beyond it. No power lies on it; README.md has the argument."""

import math

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, minimum, rare, where
from nolibm._core.ir.claims import Overflows, state
from nolibm._math.blocks import long_exp
from nolibm._math.blocks.bits import scale_by
from nolibm._math.blocks.multiword import add_words, cancelled_sum, constant_words, long_division

_WINDOW = 2.0**-10  # of the exponent; far wider than its error


def with_exact_overflow(size: Value, exponent: Value, log_two: float, x: Value, y: Value) -> Value:
    """`size` is about |x|**y, which is b**exponent for the base b in which the logarithm of 2 is `log_two`."""
    fmt = x.format
    near, far = (fmt.round((fmt.emax + 1) * log_two + side * _WINDOW) for side in (-1, 1))

    def settled() -> Value:
        return where(_overflows(abs(x), y), math.inf, minimum(fmt.largest, size))

    result = rare(exponent > near, size, lambda: rare(exponent < far, size, settled))
    state(Overflows(result, size))
    return result


def _overflows(x: Value, y: Value) -> Value:
    """With T the threshold's logarithm, it compares x with e**(T / y)."""
    fmt = x.format
    threshold, depth = long_exp.Fits.series(fmt, "3").overflow, 3
    if fmt is FLOAT32 and x.can("float64") and x.can("int64"):
        x, y, depth = x.cast(FLOAT64), y.cast(FLOAT64), 2
        head = threshold[0] + threshold[1]  # exact, in float64
        threshold = head, threshold[2]
    n, excess = long_exp.long_exp(long_division(constant_words(x, threshold), [y], depth), depth)
    gap = cancelled_sum(add_words(depth + 1, [1 - scale_by(x, -n)], excess)).hi
    return (gap < 0) == (y > 0)
