"""The public functions, as an editor sees them. `public` gives each its body.

`python -m tools.refresh` writes this file from their records.
"""

from typing import Any, Unpack

from nolibm._core.ir import OpSet
from nolibm._frontends.api.library import ONE, MoreOptions, public

__all__ = [  # noqa: RUF022 (in the order of the families)
    "sin", "cos", "tan", "sincos", "sinpi", "cospi", "tanpi", "asin", "acos", "asinpi", "acospi", "atan", "atan2",
    "atanpi", "atan2pi", "exp", "exp2", "exp10", "expm1", "exp2m1", "exp10m1", "log", "log2", "log10", "log1p",
    "log2p1", "log10p1", "pow", "sinh", "cosh", "tanh", "sigmoid", "asinh", "acosh", "atanh", "erf", "sqrt", "rsqrt",
    "cbrt", "hypot", "erfc", "ndtr", "logaddexp", "softplus", "silu", "gelu", "gelu_tanh", "erfinv", "ndtri", "erfcinv",
    "lgamma", "tgamma", "floor", "ceil", "trunc", "rint", "copysign", "nextafter", "fmod", "remainder", "ldexp",
    "frexp", "modf", "fma", "digamma", "trigamma", "erfcx", "log_ndtr", "logit", "log_expit", "j0", "j1", "y0", "y1",
    "sinc", "i0", "i1", "i0e", "i1e", "k0", "k1", "k0e", "k1e", "exp1", "expi", "ellipk", "ellipe", "xlogy", "xlog1py",
    "betaln", "gammainc", "gammaincc", "gammaincinv", "gammainccinv", "betainc", "betaincc", "betaincinv",
    "betainccinv", "stdtr", "stdtrit", "absolute", "angle", "cis", "multiply", "divide", "arcsin", "arccos", "arctan",
    "arctan2", "power", "arcsinh", "arccosh", "arctanh",
]


@public
def sin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The sine of an angle in radians.

    >>> nolibm.sin(1e+22)
    np.float64(-0.8522008497671888)
    """


@public
def cos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The cosine of an angle in radians.

    >>> nolibm.cos([0.0, 100000000.0])
    array([ 1.        , -0.36338509])
    """


@public
def tan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The tangent of an angle in radians.

    >>> nolibm.tan([0.0, 1.0])
    array([0.        , 1.55740772])
    """


@public
def sincos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The pair of sine and cosine, from one range reduction.

    >>> nolibm.sincos(0.0)
    (np.float64(0.0), np.float64(1.0))
    """


@public
def sinpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """sin(pi * x), with no rounding of the product.

    >>> nolibm.sinpi([0.5, 1.0])
    array([1., 0.])
    """


@public
def cospi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """cos(pi * x), with no rounding of the product.

    >>> nolibm.cospi([0.5, 1.0])
    array([ 0., -1.])
    """


@public
def tanpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """tan(pi * x), with no rounding of the product.

    >>> nolibm.tanpi([0.25, 0.5])
    array([ 1., inf])
    """


@public
def asin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse sine, from -pi/2 to pi/2. Also called arcsin.

    >>> nolibm.asin([0.5, 2.0])
    array([0.52359878,        nan])
    """


@public
def acos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse cosine, from 0 to pi. Also called arccos.

    >>> nolibm.acos([1.0, -1.0])
    array([0.        , 3.14159265])
    """


@public
def asinpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """asin(x) / pi, from -1/2 to 1/2.

    >>> nolibm.asinpi([0.5, 1.0])
    array([0.16666667, 0.5       ])
    """


@public
def acospi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """acos(x) / pi, from 0 to 1.

    >>> nolibm.acospi([0.0, -1.0])
    array([0.5, 1. ])
    """


@public
def atan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse tangent, from -pi/2 to pi/2. Also called arctan.

    >>> nolibm.atan([1.0])
    array([0.78539816])
    """


@public
def atan2(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The angle of the point (x2, x1), from -pi to pi. Also called arctan2.

    >>> nolibm.atan2([0.0, -0.0], -1.0)
    array([ 3.14159265, -3.14159265])
    """


@public
def atanpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """atan(x) / pi, from -1/2 to 1/2.

    >>> nolibm.atanpi([1.0])
    array([0.25])
    """


@public
def atan2pi(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """atan2(x1, x2) / pi, from -1 to 1.

    >>> nolibm.atan2pi([1.0, -0.0], -1.0)
    array([ 0.75, -1.  ])
    """


@public
def exp(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """e to the power x.

    >>> nolibm.exp([0.0, 1.0])
    array([1.        , 2.71828183])
    """


@public
def exp2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """2 to the power x.

    >>> nolibm.exp2([-1.0, 3.0])
    array([0.5, 8. ])
    """


@public
def exp10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """10 to the power x.

    >>> nolibm.exp10(22.0)
    np.float64(1e+22)
    """


@public
def expm1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """exp(x) - 1, accurate near zero.

    >>> nolibm.expm1([1e-20])
    array([1.e-20])
    """


@public
def exp2m1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """2**x - 1, accurate near zero.

    >>> nolibm.exp2m1([1e-20, 10.0])
    array([6.93147181e-21, 1.02300000e+03])
    """


@public
def exp10m1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """10**x - 1, accurate near zero.

    >>> nolibm.exp10m1([1e-20, 3.0])
    array([2.30258509e-20, 9.99000000e+02])
    """


@public
def log(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The natural logarithm.

    >>> nolibm.log([1.0, 2.0])
    array([0.        , 0.69314718])
    """


@public
def log2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm to base 2.

    >>> nolibm.log2(5e-324)
    np.float64(-1074.0)
    """


@public
def log10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm to base 10.

    >>> nolibm.log10(1000.0)
    np.float64(3.0)
    """


@public
def log1p(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log(1 + x), accurate near zero.

    >>> nolibm.log1p([1e-20])
    array([1.e-20])
    """


@public
def log2p1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log2(1 + x), accurate near zero.

    >>> nolibm.log2p1([1e-20, 7.0])
    array([1.44269504e-20, 3.00000000e+00])
    """


@public
def log10p1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log10(1 + x), accurate near zero.

    >>> nolibm.log10p1([1e-20, 999.0])
    array([4.34294482e-21, 3.00000000e+00])
    """


@public
def pow(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x1 to the power x2. Integers give floats. Also called power.

    >>> nolibm.pow([-2.0, 3.0], 3)
    array([-8., 27.])
    """


@public
def sinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The hyperbolic sine.

    >>> nolibm.sinh([1.0])
    array([1.17520119])
    """


@public
def cosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The hyperbolic cosine.

    >>> nolibm.cosh([1.0])
    array([1.54308063])
    """


@public
def tanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The hyperbolic tangent.

    >>> nolibm.tanh([0.5, 100.0])
    array([0.46211716, 1.        ])
    """


@public
def sigmoid(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logistic function, 1 / (1 + exp(-x)).

    >>> nolibm.sigmoid([0.0, 100.0])
    array([0.5, 1. ])
    """


@public
def asinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse hyperbolic sine. Also called arcsinh.

    >>> nolibm.asinh([1e-20, 1e+300])
    array([1.00000000e-20, 6.91468675e+02])
    """


@public
def acosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse hyperbolic cosine, for x from 1 up. Also called arccosh.

    >>> nolibm.acosh([1.0, 2.0])
    array([0.       , 1.3169579])
    """


@public
def atanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse hyperbolic tangent, for x from -1 to 1. Also called arctanh.

    >>> nolibm.atanh([0.5, -1.0])
    array([0.54930614,       -inf])
    """


@public
def erf(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The error function.

    >>> nolibm.erf([1.0])
    array([0.84270079])
    """


@public
def sqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The square root.

    >>> nolibm.sqrt(2.25)
    np.float64(1.5)
    """


@public
def rsqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """1 / sqrt(x).

    >>> nolibm.rsqrt(16.0)
    np.float64(0.25)
    """


@public
def cbrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The cube root.

    >>> nolibm.cbrt(-27.0)
    np.float64(-3.0)
    """


@public
def hypot(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """sqrt(x1**2 + x2**2), with no overflow or underflow on the way.

    >>> nolibm.hypot([3.0, 3e+300], [4.0, 4e+300])
    array([5.e+000, 5.e+300])
    """


@public
def erfc(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """1 - erf(x), accurate far into the tail.

    >>> nolibm.erfc([1.0, 27.0])
    array([1.57299207e-001, 5.23704644e-319])
    """


@public
def ndtr(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The standard normal distribution function: the probability of a value below x.

    >>> nolibm.ndtr([0.0, -37.5])
    array([5.00000000e-001, 4.60535301e-308])
    """


@public
def logaddexp(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log(exp(x1) + exp(x2)).

    >>> nolibm.logaddexp([0.0, -1000.0], -1000.0)
    array([   0.        , -999.30685282])
    """


@public
def softplus(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log(1 + exp(x)).

    >>> nolibm.softplus([0.0, 1000.0])
    array([6.93147181e-01, 1.00000000e+03])
    """


@public
def silu(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x * sigmoid(x).

    >>> nolibm.silu([1.0, -1000.0])
    array([ 0.73105858, -0.        ])
    """


@public
def gelu(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x * ndtr(x).

    >>> nolibm.gelu([1.0, -6.0])
    array([ 8.41344746e-01, -5.91952587e-09])
    """


@public
def gelu_tanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))), with one rounding.

    >>> nolibm.gelu_tanh([1.0, -6.0])
    array([ 8.41191991e-01, -8.43964670e-11])
    """


@public
def erfinv(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse of erf, for x from -1 to 1.

    >>> nolibm.erfinv([0.5, -1.0])
    array([0.47693628,       -inf])
    """


@public
def ndtri(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse of ndtr: the standard normal quantile of a probability.

    >>> nolibm.ndtri([0.975, 5e-324])
    array([  1.95996398, -38.46740562])
    """


@public
def erfcinv(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The inverse of erfc.

    >>> nolibm.erfcinv([0.5, 1e-300])
    array([ 0.47693628, 26.20946996])
    """


@public
def lgamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm of the gamma function's magnitude.

    >>> nolibm.lgamma([2.0, 1000.0, -2.4570247382208006])
    array([0.00000000e+00, 5.90522042e+03, 5.61919236e-17])
    """


@public
def tgamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The gamma function: for a whole x, the factorial of x - 1.

    >>> nolibm.tgamma([0.5, 6.0])
    array([  1.77245385, 120.        ])
    """


@public
def floor(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The greatest whole number that is not above x.

    >>> nolibm.floor([-0.5, 2.5])
    array([-1.,  2.])
    """


@public
def ceil(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The least whole number that is not below x.

    >>> nolibm.ceil([-0.5, 2.5])
    array([-0.,  3.])
    """


@public
def trunc(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x without its fraction.

    >>> nolibm.trunc([-0.5, 2.5])
    array([-0.,  2.])
    """


@public
def rint(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The nearest whole number; of two, the even one.

    >>> nolibm.rint([-0.5, 2.5, 3.5])
    array([-0.,  2.,  4.])
    """


@public
def copysign(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The magnitude of x1 with the sign of x2.

    >>> nolibm.copysign(2.0, [-0.0, 1.0])
    array([-2.,  2.])
    """


@public
def nextafter(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The float that follows x1 on the way to x2.

    >>> nolibm.nextafter(0.0, [1.0, -1.0])
    array([ 5.e-324, -5.e-324])
    """


@public
def fmod(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The remainder of x1 / x2, with the sign of x1.

    >>> nolibm.fmod([1e+300, -9.0], 7.0)
    array([ 1., -2.])
    """


@public
def remainder(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The remainder of x1 / x2, with the sign of x2: Python's %, and not C's remainder.

    >>> nolibm.remainder([1e+300, -9.0], 7.0)
    array([1., 5.])
    """


@public
def ldexp(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x1 * 2**x2, for integers x2.

    >>> nolibm.ldexp(0.75, [3, -1074])
    array([6.e+000, 5.e-324])
    """


@public
def frexp(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The pair m and e with x = m * 2**e, where 1/2 <= |m| < 1. At 0, infinity and NaN, they are x and 0.

    >>> nolibm.frexp([6.0, 5e-324])
    (array([0.75, 0.5 ]), array([    3, -1073], dtype=int32))
    """


@public
def modf(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The pair of x's fraction and its whole part, each with its sign.

    >>> nolibm.modf(-2.75)
    (np.float64(-0.75), np.float64(-2.0))
    """


@public
def fma(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x1 * x2 + x3, rounded once.

    >>> nolibm.fma(0.1, 10.0, -1.0)
    np.float64(5.551115123125783e-17)
    """


@public
def digamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The derivative of lgamma.

    >>> nolibm.digamma([1.0, -0.5040830082644554])
    array([-5.77215665e-01,  7.28976390e-17])
    """


@public
def trigamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The derivative of digamma, which SciPy calls polygamma(1, x).

    >>> nolibm.trigamma([1.0, -0.5])
    array([1.64493407, 8.9348022 ])
    """


@public
def erfcx(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """exp(x**2) * erfc(x), which does not underflow.

    >>> nolibm.erfcx([1.0, 1e+300])
    array([4.27583576e-001, 5.64189584e-301])
    """


@public
def log_ndtr(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm of ndtr, accurate in both tails.

    >>> nolibm.log_ndtr([-100.0, 10.0])
    array([-5.00552421e+03, -7.61985302e-24])
    """


@public
def logit(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """log(x / (1 - x)), the inverse of sigmoid.

    >>> nolibm.logit([0.25, 0.5])
    array([-1.09861229,  0.        ])
    """


@public
def log_expit(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm of sigmoid, which is -softplus(-x).

    >>> nolibm.log_expit([-1000.0, 100.0])
    array([-1.00000000e+03, -3.72007598e-44])
    """


@public
def j0(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The Bessel function of the first kind and order 0.

    >>> nolibm.j0([1.0, 36.917175397041404])
    array([7.65197687e-01, 1.01176822e-05])
    """


@public
def j1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The Bessel function of the first kind and order 1.

    >>> nolibm.j1([1.0, 36.917175397041404])
    array([ 0.44005059, -0.13132435])
    """


@public
def y0(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The Bessel function of the second kind and order 0.

    >>> nolibm.y0([1.0, 36.917175397041404])
    array([ 0.08825696, -0.13131246])
    """


@public
def y1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The Bessel function of the second kind and order 1.

    >>> nolibm.y1([1.0, 36.917175397041404])
    array([-0.78121282, -0.00178827])
    """


@public
def sinc(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """sin(pi x) / (pi x), which is 1 at 0.

    >>> nolibm.sinc([0.0, 0.5, 3.0])
    array([1.        , 0.63661977, 0.        ])
    """


@public
def i0(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the first kind and order 0.

    >>> nolibm.i0([1.0, 713.0])
    array([1.26606588e+000, 6.70512826e+307])
    """


@public
def i1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the first kind and order 1.

    >>> nolibm.i1([1.0, 713.0])
    array([5.65159104e-001, 6.70042456e+307])
    """


@public
def i0e(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the first kind and order 0, times exp(-|x|).

    >>> nolibm.i0e([1.0, 713.0])
    array([0.46575961, 0.01494313])
    """


@public
def i1e(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the first kind and order 1, times exp(-|x|).

    >>> nolibm.i1e([1.0, 713.0])
    array([0.20791042, 0.01493264])
    """


@public
def k0(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the second kind and order 0.

    >>> nolibm.k0([1.0, 700.0])
    array([4.21024438e-001, 4.66977643e-306])
    """


@public
def k1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the second kind and order 1.

    >>> nolibm.k1([1.0, 700.0])
    array([6.0190723e-001, 4.6731108e-306])
    """


@public
def k0e(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the second kind and order 0, times exp(x).

    >>> nolibm.k0e([1.0, 700.0])
    array([1.14446308, 0.04736237])
    """


@public
def k1e(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The modified Bessel function of the second kind and order 1, times exp(x).

    >>> nolibm.k1e([1.0, 700.0])
    array([1.63615349, 0.04739619])
    """


@public
def exp1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The exponential integral E1: that of exp(-t) / t from x to infinity.

    >>> nolibm.exp1([1.0, 700.0])
    array([2.19383934e-001, 1.40651877e-307])
    """


@public
def expi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The exponential integral Ei: the principal value of that of exp(t) / t up to x.

    >>> nolibm.expi([-1.0, 0.3725074107813666])
    array([-2.19383934e-01, -5.11969894e-17])
    """


@public
def ellipk(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The complete elliptic integral of the first kind, where x is the square of the modulus.

    >>> nolibm.ellipk([0.5, -1.0])
    array([1.85407468, 1.31102878])
    """


@public
def ellipe(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The complete elliptic integral of the second kind, where x is the square of the modulus.

    >>> nolibm.ellipe([0.5, 1.0])
    array([1.35064388, 1.        ])
    """


@public
def xlogy(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x log(y), which is 0 where x is 0, unless y is NaN.

    >>> nolibm.xlogy([0.0, 3.0], [0.0, 2.0])
    array([0.        , 2.07944154])
    """


@public
def xlog1py(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """x log(1 + y), which is 0 where x is 0, unless y is NaN.

    >>> nolibm.xlog1py([0.0, 3.0], [-1.0, 1e-20])
    array([0.e+00, 3.e-20])
    """


@public
def betaln(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The logarithm of the beta function's magnitude.

    >>> nolibm.betaln(2.0, 1.0)
    np.float64(-0.6931471805599453)
    """


@public
def gammainc(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The regularised lower incomplete gamma function P(a, x), for the shape a and then x.

    >>> nolibm.gammainc(1.0, 1.0)
    np.float64(0.6321205588285577)
    """


@public
def gammaincc(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The regularised upper incomplete gamma function Q(a, x), which is 1 - P(a, x).

    >>> nolibm.gammaincc(1.0, 100.0)
    np.float64(3.720075976020836e-44)
    """


@public
def gammaincinv(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The x at which gammainc(a, x) is p, for a and then p.

    >>> nolibm.gammaincinv(1.0, 0.5)
    np.float64(0.6931471805599453)
    """


@public
def gammainccinv(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The x at which gammaincc(a, x) is q, for a and then q.

    >>> nolibm.gammainccinv(1.0, 1e-100)
    np.float64(230.25850929940458)
    """


@public
def betainc(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The regularised incomplete beta function I(a, b, x), for the shapes a and b and then x.

    >>> nolibm.betainc(2.0, 3.0, 0.5)
    np.float64(0.6875)
    """


@public
def betaincc(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The complement of the regularised incomplete beta function, 1 - betainc(a, b, x).

    >>> nolibm.betaincc(1.0, 100.0, 0.5)
    np.float64(7.888609052210118e-31)
    """


@public
def betaincinv(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The x at which betainc(a, b, x) is p, for a, b and then p.

    >>> nolibm.betaincinv(2.0, 1.0, 0.25)
    np.float64(0.5)
    """


@public
def betainccinv(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The x at which betaincc(a, b, x) is q, for a, b and then q.

    >>> nolibm.betainccinv(1.0, 2.0, 0.0625)
    np.float64(0.75)
    """


@public
def stdtr(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The distribution function of Student's t, for the degrees of freedom and then t.

    >>> nolibm.stdtr(1.0, 1.0)
    np.float64(0.75)
    """


@public
def stdtrit(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The t at which stdtr(df, t) is p, for df and then p.

    >>> nolibm.stdtrit(1.0, 0.75)
    np.float64(1.0)
    """


@public
def absolute(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The magnitude of a complex number, with no overflow or underflow on the way.

    >>> nolibm.absolute((3+4j))
    np.float64(5.0)
    """


@public
def angle(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The angle of a complex number, from -pi to pi.

    >>> nolibm.angle(1j)
    np.float64(1.5707963267948966)
    """


@public
def cis(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """cos(x) + i sin(x), for a real x.

    >>> nolibm.cis(0.0)
    np.complex128(1+0j)
    """


@public
def multiply(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The product, within 2.25 ULP of its magnitude if it is complex.

    >>> nolibm.multiply((1+2j), (3-1j))
    np.complex128(5+5j)
    """


@public
def divide(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **more: Unpack[MoreOptions]) -> Any:
    """The quotient, within 1 ULP of its magnitude, with no overflow or underflow on the way.

    >>> nolibm.divide((5+5j), (3-1j))
    np.complex128(1+2j)
    """


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
power = pow
arcsinh = asinh
arccosh = acosh
arctanh = atanh
