"""The recipes of sqrt, rsqrt, cbrt and hypot. For rsqrt, the 16-bit formats tune float32's."""

from nolibm._core.formats import FLOAT32
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.blocks.roots import reciprocal_root, reciprocal_root_in_one_step, square_root
from nolibm._math.functions.recipe import ALL, BF16, F8, F16, F32, NARROW, ROUNDED, STORED, STRICT, TUNED, WIDE, row
from nolibm._math.functions.roots.kernels import cbrt, cbrt_plainly, hypot, hypot_in_float64, rsqrt

_TANGENT = Polynomial((FLOAT32.round(5 / 3), FLOAT32.round(-2 / 3)))  # of u**(-2/3) at 1

RECIPES = {
    "sqrt": [row(ROUNDED, WIDE, "", square_root), row(TUNED, NARROW, "", square_root)],
    "rsqrt": [
        row(STRICT, F32, "fma", rsqrt, root=reciprocal_root_in_one_step),
        row(STRICT, WIDE | F8, "", rsqrt, root=reciprocal_root),
    ],
    "cbrt": [
        row(TUNED, F16 | BF16, "avx2", cbrt_plainly, lambda s: _TANGENT),
        row(STRICT, ALL, "", cbrt, result=STORED),
    ],
    "hypot": [
        row(STRICT, F32, "fma", hypot, result=STORED),
        row(STRICT, F32, "float64 sqrt", hypot_in_float64),
        row(STRICT, WIDE, "", hypot, result=STORED),
        row(ROUNDED, NARROW, "", hypot, result=STORED),
    ],
}
