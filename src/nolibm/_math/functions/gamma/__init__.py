"""lgamma and tgamma."""

from typing import TYPE_CHECKING

from nolibm._math.functions.record import Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.gamma import digamma as _digamma
    from nolibm._math.functions.gamma import kernels as _kernels
    from nolibm._math.functions.gamma import rounded as _rounded
    from nolibm._math.functions.gamma import truth as _truth
else:
    _digamma, _kernels, _rounded, _truth = late(__name__, "digamma", "kernels", "rounded", "truth")

lgamma = Function(
    "lgamma",
    "The logarithm of the gamma function's magnitude.",
    ([2.0, 1000.0, -2.4570247382208006],),
    [Input((-4, 8), logarithmic=True)],
    [Output(lambda: _truth.lgamma, lambda m, x, y: _digamma.digamma(m, x), cancels=True)],
    [lambda s: _kernels.recipes(s, _kernels.lgamma)],
    reduced_by="1",
    formula=lambda: _rounded.lgamma,
    large_integers=lambda: _rounded.lgamma_of_integers,
    called={"mkl": "LGamma", "scipy": "gammaln", "jax": "gammaln"},
)
tgamma = Function(
    "tgamma",
    "The gamma function: for a whole x, the factorial of x - 1.",
    ([0.5, 6.0],),
    [Input((-4, 3), logarithmic=True)],
    [Output(lambda: _truth.tgamma, lambda m, x, y: m.times(y, _digamma.digamma(m, x)))],
    [lambda s: _kernels.recipes(s, _kernels.tgamma)],
    reduced_by="1",
    formula=lambda: _rounded.tgamma,
    outgrows_integers=True,
    called={"mkl": "TGamma", "scipy": "gamma", "jax": "gamma"},
)

FAMILY = Family("Gamma", 130, [lgamma, tgamma])
