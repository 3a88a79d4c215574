"""fmod and remainder by a constant. Their quotient need only be within 1, so a product serves for the division."""

from collections.abc import Callable
from functools import partial

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Value
from nolibm._math.blocks.division import reciprocal
from nolibm._math.functions.exact.remainders import fmod, remainder


def _by_constant(body: Callable[..., Value], x: Value, y: float, library: object, ulp: float) -> Value:
    wide = x.cast(FLOAT32) if x.type.is_narrow else x
    return body(wide, wide.const(y), lambda a, b: a * reciprocal(b)).cast(x.type)


FIXED = {body.__name__: partial(_by_constant, body) for body in (fmod, remainder)}
