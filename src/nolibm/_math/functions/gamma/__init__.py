"""The records of lgamma and tgamma."""

from nolibm._math.functions.record import Function, Input, Output, family
from nolibm._math.functions.standard import Reach, Standard

_REACH = Reach((2.0**-28, 2.0**-50), (2.0**28, 2.0**50), floor=0)  # a series in 1 / x is evaluated for every x

lgamma = Function(
    "lgamma",
    "The logarithm of the gamma function's magnitude.",
    ([2.0, 1000.0, -2.4570247382208006],),
    [Input((-4, 8), logarithmic=True)],
    [Output(lambda m, x, y: m.digamma(x), cancels=True)],
    reduced_by="1",
    libm=Standard((_REACH,), traits=("POLES_UP_TO_ZERO", "EXACT_ZEROS")),
    proofs=("standard",),
    large_integers=True,
    called={"mkl": "LGamma", "scipy": "gammaln", "jax": "gammaln"},
)
tgamma = Function(
    "tgamma",
    "The gamma function: for a whole x, the factorial of x - 1.",
    ([0.5, 6.0],),
    [Input((-4, 3), logarithmic=True)],
    [Output(lambda m, x, y: m.times(y, m.digamma(x)))],
    reduced_by="1",
    libm=Standard((_REACH._replace(greatest=(32, 168)),), traits=("POLE_AT_ZERO",)),
    proofs=("standard",),
    outgrows_integers=True,
    called={"mkl": "TGamma", "scipy": "gamma", "jax": "gamma", "torch": ""},
)

FAMILY = family(__name__, "Gamma", 130, [lgamma, tgamma])
