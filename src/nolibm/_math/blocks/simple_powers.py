"""The powers that take one correctly rounded operation. NumPy's `**` may replace `power` by that operation, or may not,
by its version and the exponent's type. So `power` must round the same way there.
"""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.roots import square_root


def _half_power(x: Value) -> Value:
    """As C's pow, and unlike a square root, it gives +0 for -0 and infinity for -infinity."""
    return where(x == -math.inf, math.inf, square_root(x + 0.0))


SIMPLE_POWERS: dict[float, Callable[[Value], Value]] = {2: lambda x: x * x, 0.5: _half_power, -1: lambda x: 1 / x}


def with_simple_powers(x: Value, y: Value, power: Value, root: Value | None = None) -> Value:
    """Returns `power`, which is x**y in float32 or float64, made correctly rounded wherever y is 2, 1/2 or -1."""

    def simple() -> Value:
        inverse = SIMPLE_POWERS[-1](x) if x.can("div") else power
        return where(y == 2, SIMPLE_POWERS[2](x), where(y == 0.5, _half_power(x) if root is None else root, inverse))

    return rare((y == 2) | (y == 0.5) | (y == -1), power, simple)
