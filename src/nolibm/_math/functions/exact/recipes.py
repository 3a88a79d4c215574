"""The recipes of the exact functions.

In float32 each is exact for narrow arguments, or rounds so that the cast which follows does no harm.
"""

from nolibm._core.ir import fma, rint
from nolibm._math.functions.exact import fused, kernels
from nolibm._math.functions.exact.remainders import fmod, remainder
from nolibm._math.functions.recipe import ALL, F32, NARROW, ROUNDED, STORED, WIDE, row

_BODIES = (
    kernels.floor,
    kernels.ceil,
    kernels.trunc,
    rint,
    kernels.ldexp,
    kernels.frexp,
    kernels.modf,
    fmod,
    remainder,
)

RECIPES = {
    **{body.__name__: [row(ROUNDED, ALL, "", body)] for body in _BODIES},
    "copysign": [row(ROUNDED, ALL, "", kernels.copysign, working=STORED)],
    "nextafter": [row(ROUNDED, ALL, "", kernels.nextafter, working=STORED)],
    "fma": [
        row(ROUNDED, WIDE, "fma", fma),
        row(ROUNDED, NARROW | F32, "float64 int64", fused.in_float64, result=STORED),
        row(ROUNDED, ALL, "", fused.from_parts, result=STORED),
    ],
}
