"""Computing in float64 for any op set. One that lacks the 64-bit types gets the same bits from 32-bit integers."""

from collections.abc import Callable

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, trace
from nolibm._core.legalize import lower


def in_float64(*inputs: Value, body: Callable[..., Value]) -> Value:
    """Applies a float64 body to float32 or float64 inputs, and rounds its result to their format."""
    fmt = inputs[0].format

    def widened(*values: Value) -> Value:
        return body(*(x.cast(FLOAT64) for x in values)).cast(fmt)

    if fmt is FLOAT64 or (inputs[0].can("float64") and inputs[0].can("int64")):
        return widened(*inputs)
    from nolibm._core.soft import soften, unpair

    graph = lower(trace("", widened, [fmt] * len(inputs)), ["min", "max", "rint", "abs"])
    return unpair(soften(graph)).expand(*(x.bits for x in inputs))[0].bitcast(fmt)
