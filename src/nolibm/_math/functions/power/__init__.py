"""pow."""

from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.power import kernels as _kernels
    from nolibm._math.functions.power import rounded as _rounded
    from nolibm._math.functions.power import truth as _truth
else:
    _kernels, _rounded, _truth = late(__name__, "kernels", "rounded", "truth")


def _slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    return m.times(b, m.pow(a, b - 1)), m.where((a == 0) & (b == 0), 0, m.times(y, m.log(a)))


pow = Function(
    "pow",
    "x1 to the power x2. Integers give floats.",
    ([-2.0, 3.0], 3),
    [Input((-4, 4), logarithmic=True), Input((-3.5, 3.5))],
    [Output(lambda: _truth.pow, _slopes)],
    [lambda s: _kernels.recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.pow,
    large_integers=lambda: _rounded.pow_of_integers,
    needs_every_digit=(1,),
    outgrows_integers=True,
    aliases=("power",),
    tinygrad="EXP2",
)

FAMILY = Family("Exponential", 70, [pow])
