"""The public functions. `python -m nolibm._refresh` writes this file from their records."""

from sys import modules
from typing import Any, Unpack

from numpy import ndarray

from nolibm._arrays.entry import ONE, Door, Rarer, public
from nolibm._ir import OpSet

__all__ = [  # noqa: RUF022 (in the order of the families)
    "sin", "cos", "tan", "sincos", "sinpi", "cospi", "tanpi", "asin", "acos", "asinpi", "acospi", "atan", "atan2",
    "atanpi", "atan2pi", "exp", "exp2", "exp10", "expm1", "exp2m1", "exp10m1", "log", "log2", "log10", "log1p",
    "log2p1", "log10p1", "pow", "sinh", "cosh", "tanh", "sigmoid", "asinh", "acosh", "atanh", "erf", "sqrt", "rsqrt",
    "cbrt", "hypot", "erfc", "ndtr", "logaddexp", "softplus", "silu", "gelu", "gelu_tanh", "erfinv", "ndtri", "lgamma",
    "tgamma", "floor", "ceil", "trunc", "rint", "copysign", "nextafter", "fmod", "remainder", "ldexp", "frexp", "modf",
    "fma", "arcsin", "arccos", "arctan", "arctan2", "power", "arcsinh", "arccosh", "arctanh",
]

_sin = Door("sin")
_cos = Door("cos")
_tan = Door("tan")
_sincos = Door("sincos")
_sinpi = Door("sinpi")
_cospi = Door("cospi")
_tanpi = Door("tanpi")
_asin = Door("asin")
_acos = Door("acos")
_asinpi = Door("asinpi")
_acospi = Door("acospi")
_atan = Door("atan")
_atan2 = Door("atan2")
_atanpi = Door("atanpi")
_atan2pi = Door("atan2pi")
_exp = Door("exp")
_exp2 = Door("exp2")
_exp10 = Door("exp10")
_expm1 = Door("expm1")
_exp2m1 = Door("exp2m1")
_exp10m1 = Door("exp10m1")
_log = Door("log")
_log2 = Door("log2")
_log10 = Door("log10")
_log1p = Door("log1p")
_log2p1 = Door("log2p1")
_log10p1 = Door("log10p1")
_pow = Door("pow")
_sinh = Door("sinh")
_cosh = Door("cosh")
_tanh = Door("tanh")
_sigmoid = Door("sigmoid")
_asinh = Door("asinh")
_acosh = Door("acosh")
_atanh = Door("atanh")
_erf = Door("erf")
_sqrt = Door("sqrt")
_rsqrt = Door("rsqrt")
_cbrt = Door("cbrt")
_hypot = Door("hypot")
_erfc = Door("erfc")
_ndtr = Door("ndtr")
_logaddexp = Door("logaddexp")
_softplus = Door("softplus")
_silu = Door("silu")
_gelu = Door("gelu")
_gelu_tanh = Door("gelu_tanh")
_erfinv = Door("erfinv")
_ndtri = Door("ndtri")
_lgamma = Door("lgamma")
_tgamma = Door("tgamma")
_floor = Door("floor")
_ceil = Door("ceil")
_trunc = Door("trunc")
_rint = Door("rint")
_copysign = Door("copysign")
_nextafter = Door("nextafter")
_fmod = Door("fmod")
_remainder = Door("remainder")
_ldexp = Door("ldexp")
_frexp = Door("frexp")
_modf = Door("modf")
_fma = Door("fma")


@public
def sin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The sine of an angle in radians.

    >>> nolibm.sin(1e+22)
    np.float64(-0.8522008497671888)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sin.quick if plain else _sin.other)(x, out, ulp, ops, threads, rarer)


@public
def cos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The cosine of an angle in radians.

    >>> nolibm.cos([0.0, 100000000.0])
    array([ 1.        , -0.36338509])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_cos.quick if plain else _cos.other)(x, out, ulp, ops, threads, rarer)


@public
def tan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The tangent of an angle in radians.

    >>> nolibm.tan([0.0, 1.0])
    array([0.        , 1.55740772])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_tan.quick if plain else _tan.other)(x, out, ulp, ops, threads, rarer)


@public
def sincos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The pair of sine and cosine, from one range reduction.

    >>> nolibm.sincos(0.0)
    (np.float64(0.0), np.float64(1.0))
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sincos.quick if plain else _sincos.other)(x, out, ulp, ops, threads, rarer)


@public
def sinpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """sin(pi * x), with no rounding of the product.

    >>> nolibm.sinpi([0.5, 1.0])
    array([1., 0.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sinpi.quick if plain else _sinpi.other)(x, out, ulp, ops, threads, rarer)


@public
def cospi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """cos(pi * x), with no rounding of the product.

    >>> nolibm.cospi([0.5, 1.0])
    array([ 0., -1.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_cospi.quick if plain else _cospi.other)(x, out, ulp, ops, threads, rarer)


@public
def tanpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """tan(pi * x), with no rounding of the product.

    >>> nolibm.tanpi([0.25, 0.5])
    array([ 1., inf])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_tanpi.quick if plain else _tanpi.other)(x, out, ulp, ops, threads, rarer)


@public
def asin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse sine, from -pi/2 to pi/2. Also called arcsin.

    >>> nolibm.asin([0.5, 2.0])
    array([0.52359878,        nan])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_asin.quick if plain else _asin.other)(x, out, ulp, ops, threads, rarer)


@public
def acos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse cosine, from 0 to pi. Also called arccos.

    >>> nolibm.acos([1.0, -1.0])
    array([0.        , 3.14159265])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_acos.quick if plain else _acos.other)(x, out, ulp, ops, threads, rarer)


@public
def asinpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """asin(x) / pi, from -1/2 to 1/2.

    >>> nolibm.asinpi([0.5, 1.0])
    array([0.16666667, 0.5       ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_asinpi.quick if plain else _asinpi.other)(x, out, ulp, ops, threads, rarer)


@public
def acospi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """acos(x) / pi, from 0 to 1.

    >>> nolibm.acospi([0.0, -1.0])
    array([0.5, 1. ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_acospi.quick if plain else _acospi.other)(x, out, ulp, ops, threads, rarer)


@public
def atan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse tangent, from -pi/2 to pi/2. Also called arctan.

    >>> nolibm.atan([1.0])
    array([0.78539816])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_atan.quick if plain else _atan.other)(x, out, ulp, ops, threads, rarer)


@public
def atan2(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The angle of the point (x2, x1), from -pi to pi. Also called arctan2.

    >>> nolibm.atan2([0.0, -0.0], -1.0)
    array([ 3.14159265, -3.14159265])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_atan2.quick if plain else _atan2.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def atanpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """atan(x) / pi, from -1/2 to 1/2.

    >>> nolibm.atanpi([1.0])
    array([0.25])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_atanpi.quick if plain else _atanpi.other)(x, out, ulp, ops, threads, rarer)


@public
def atan2pi(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """atan2(x1, x2) / pi, from -1 to 1.

    >>> nolibm.atan2pi([1.0, -0.0], -1.0)
    array([ 0.75, -1.  ])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_atan2pi.quick if plain else _atan2pi.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def exp(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """e to the power x.

    >>> nolibm.exp([0.0, 1.0])
    array([1.        , 2.71828183])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_exp.quick if plain else _exp.other)(x, out, ulp, ops, threads, rarer)


@public
def exp2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """2 to the power x.

    >>> nolibm.exp2([-1.0, 3.0])
    array([0.5, 8. ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_exp2.quick if plain else _exp2.other)(x, out, ulp, ops, threads, rarer)


@public
def exp10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """10 to the power x.

    >>> nolibm.exp10(22.0)
    np.float64(1e+22)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_exp10.quick if plain else _exp10.other)(x, out, ulp, ops, threads, rarer)


@public
def expm1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """exp(x) - 1, accurate near zero.

    >>> nolibm.expm1([1e-20])
    array([1.e-20])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_expm1.quick if plain else _expm1.other)(x, out, ulp, ops, threads, rarer)


@public
def exp2m1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """2**x - 1, accurate near zero.

    >>> nolibm.exp2m1([1e-20, 10.0])
    array([6.93147181e-21, 1.02300000e+03])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_exp2m1.quick if plain else _exp2m1.other)(x, out, ulp, ops, threads, rarer)


@public
def exp10m1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """10**x - 1, accurate near zero.

    >>> nolibm.exp10m1([1e-20, 3.0])
    array([2.30258509e-20, 9.99000000e+02])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_exp10m1.quick if plain else _exp10m1.other)(x, out, ulp, ops, threads, rarer)


@public
def log(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The natural logarithm.

    >>> nolibm.log([1.0, 2.0])
    array([0.        , 0.69314718])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log.quick if plain else _log.other)(x, out, ulp, ops, threads, rarer)


@public
def log2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logarithm to base 2.

    >>> nolibm.log2(5e-324)
    np.float64(-1074.0)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log2.quick if plain else _log2.other)(x, out, ulp, ops, threads, rarer)


@public
def log10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logarithm to base 10.

    >>> nolibm.log10(1000.0)
    np.float64(3.0)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log10.quick if plain else _log10.other)(x, out, ulp, ops, threads, rarer)


@public
def log1p(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log(1 + x), accurate near zero.

    >>> nolibm.log1p([1e-20])
    array([1.e-20])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log1p.quick if plain else _log1p.other)(x, out, ulp, ops, threads, rarer)


@public
def log2p1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log2(1 + x), accurate near zero.

    >>> nolibm.log2p1([1e-20, 7.0])
    array([1.44269504e-20, 3.00000000e+00])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log2p1.quick if plain else _log2p1.other)(x, out, ulp, ops, threads, rarer)


@public
def log10p1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log10(1 + x), accurate near zero.

    >>> nolibm.log10p1([1e-20, 999.0])
    array([4.34294482e-21, 3.00000000e+00])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_log10p1.quick if plain else _log10p1.other)(x, out, ulp, ops, threads, rarer)


@public
def pow(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x1 to the power x2. Integers give floats. Also called power.

    >>> nolibm.pow([-2.0, 3.0], 3)
    array([-8., 27.])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_pow.quick if plain else _pow.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def sinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic sine.

    >>> nolibm.sinh([1.0])
    array([1.17520119])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sinh.quick if plain else _sinh.other)(x, out, ulp, ops, threads, rarer)


@public
def cosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic cosine.

    >>> nolibm.cosh([1.0])
    array([1.54308063])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_cosh.quick if plain else _cosh.other)(x, out, ulp, ops, threads, rarer)


@public
def tanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic tangent.

    >>> nolibm.tanh([0.5, 100.0])
    array([0.46211716, 1.        ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_tanh.quick if plain else _tanh.other)(x, out, ulp, ops, threads, rarer)


@public
def sigmoid(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logistic function, 1 / (1 + exp(-x)).

    >>> nolibm.sigmoid([0.0, 100.0])
    array([0.5, 1. ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sigmoid.quick if plain else _sigmoid.other)(x, out, ulp, ops, threads, rarer)


@public
def asinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic sine. Also called arcsinh.

    >>> nolibm.asinh([1e-20, 1e+300])
    array([1.00000000e-20, 6.91468675e+02])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_asinh.quick if plain else _asinh.other)(x, out, ulp, ops, threads, rarer)


@public
def acosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic cosine, for x from 1 up. Also called arccosh.

    >>> nolibm.acosh([1.0, 2.0])
    array([0.       , 1.3169579])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_acosh.quick if plain else _acosh.other)(x, out, ulp, ops, threads, rarer)


@public
def atanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic tangent, for x from -1 to 1. Also called arctanh.

    >>> nolibm.atanh([0.5, -1.0])
    array([0.54930614,       -inf])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_atanh.quick if plain else _atanh.other)(x, out, ulp, ops, threads, rarer)


@public
def erf(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The error function.

    >>> nolibm.erf([1.0])
    array([0.84270079])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_erf.quick if plain else _erf.other)(x, out, ulp, ops, threads, rarer)


@public
def sqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The square root.

    >>> nolibm.sqrt(2.25)
    np.float64(1.5)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_sqrt.quick if plain else _sqrt.other)(x, out, ulp, ops, threads, rarer)


@public
def rsqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """1 / sqrt(x).

    >>> nolibm.rsqrt(16.0)
    np.float64(0.25)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_rsqrt.quick if plain else _rsqrt.other)(x, out, ulp, ops, threads, rarer)


@public
def cbrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The cube root.

    >>> nolibm.cbrt(-27.0)
    np.float64(-3.0)
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_cbrt.quick if plain else _cbrt.other)(x, out, ulp, ops, threads, rarer)


@public
def hypot(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """sqrt(x1**2 + x2**2), with no overflow or underflow on the way.

    >>> nolibm.hypot([3.0, 3e+300], [4.0, 4e+300])
    array([5.e+000, 5.e+300])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_hypot.quick if plain else _hypot.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def erfc(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """1 - erf(x), accurate far into the tail.

    >>> nolibm.erfc([1.0, 27.0])
    array([1.57299207e-001, 5.23704644e-319])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_erfc.quick if plain else _erfc.other)(x, out, ulp, ops, threads, rarer)


@public
def ndtr(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The standard normal distribution function: the probability of a value below x.

    >>> nolibm.ndtr([0.0, -37.5])
    array([5.00000000e-001, 4.60535301e-308])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_ndtr.quick if plain else _ndtr.other)(x, out, ulp, ops, threads, rarer)


@public
def logaddexp(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log(exp(x1) + exp(x2)).

    >>> nolibm.logaddexp([0.0, -1000.0], -1000.0)
    array([   0.        , -999.30685282])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_logaddexp.quick if plain else _logaddexp.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def softplus(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log(1 + exp(x)).

    >>> nolibm.softplus([0.0, 1000.0])
    array([6.93147181e-01, 1.00000000e+03])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_softplus.quick if plain else _softplus.other)(x, out, ulp, ops, threads, rarer)


@public
def silu(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x * sigmoid(x).

    >>> nolibm.silu([1.0, -1000.0])
    array([ 0.73105858, -0.        ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_silu.quick if plain else _silu.other)(x, out, ulp, ops, threads, rarer)


@public
def gelu(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x * ndtr(x).

    >>> nolibm.gelu([1.0, -6.0])
    array([ 8.41344746e-01, -5.91952587e-09])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_gelu.quick if plain else _gelu.other)(x, out, ulp, ops, threads, rarer)


@public
def gelu_tanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))), with one rounding.

    >>> nolibm.gelu_tanh([1.0, -6.0])
    array([ 8.41191991e-01, -8.43964670e-11])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_gelu_tanh.quick if plain else _gelu_tanh.other)(x, out, ulp, ops, threads, rarer)


@public
def erfinv(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse of erf, for x from -1 to 1.

    >>> nolibm.erfinv([0.5, -1.0])
    array([0.47693628,       -inf])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_erfinv.quick if plain else _erfinv.other)(x, out, ulp, ops, threads, rarer)


@public
def ndtri(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse of ndtr: the standard normal quantile of a probability.

    >>> nolibm.ndtri([0.975, 5e-324])
    array([  1.95996398, -38.46740562])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_ndtri.quick if plain else _ndtri.other)(x, out, ulp, ops, threads, rarer)


@public
def lgamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logarithm of the gamma function's magnitude.

    >>> nolibm.lgamma([2.0, 1000.0, -2.4570247382208006])
    array([0.00000000e+00, 5.90522042e+03, 5.61919236e-17])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_lgamma.quick if plain else _lgamma.other)(x, out, ulp, ops, threads, rarer)


@public
def tgamma(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The gamma function: for a whole x, the factorial of x - 1.

    >>> nolibm.tgamma([0.5, 6.0])
    array([  1.77245385, 120.        ])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_tgamma.quick if plain else _tgamma.other)(x, out, ulp, ops, threads, rarer)


@public
def floor(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The greatest whole number that is not above x.

    >>> nolibm.floor([-0.5, 2.5])
    array([-1.,  2.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_floor.quick if plain else _floor.other)(x, out, ulp, ops, threads, rarer)


@public
def ceil(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The least whole number that is not below x.

    >>> nolibm.ceil([-0.5, 2.5])
    array([-0.,  3.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_ceil.quick if plain else _ceil.other)(x, out, ulp, ops, threads, rarer)


@public
def trunc(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x without its fraction.

    >>> nolibm.trunc([-0.5, 2.5])
    array([-0.,  2.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_trunc.quick if plain else _trunc.other)(x, out, ulp, ops, threads, rarer)


@public
def rint(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The nearest whole number; of two, the even one.

    >>> nolibm.rint([-0.5, 2.5, 3.5])
    array([-0.,  2.,  4.])
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_rint.quick if plain else _rint.other)(x, out, ulp, ops, threads, rarer)


@public
def copysign(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The magnitude of x1 with the sign of x2.

    >>> nolibm.copysign(2.0, [-0.0, 1.0])
    array([-2.,  2.])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_copysign.quick if plain else _copysign.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def nextafter(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The float that follows x1 on the way to x2.

    >>> nolibm.nextafter(0.0, [1.0, -1.0])
    array([ 5.e-324, -5.e-324])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_nextafter.quick if plain else _nextafter.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def fmod(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The remainder of x1 / x2, with the sign of x1.

    >>> nolibm.fmod([1e+300, -9.0], 7.0)
    array([ 1., -2.])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_fmod.quick if plain else _fmod.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def remainder(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The remainder of x1 / x2, with the sign of x2: Python's %, and not C's remainder.

    >>> nolibm.remainder([1e+300, -9.0], 7.0)
    array([1., 5.])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_remainder.quick if plain else _remainder.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def ldexp(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x1 * 2**x2, for integers x2.

    >>> nolibm.ldexp(0.75, [3, -1074])
    array([6.e+000, 5.e-324])
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_ldexp.quick if plain else _ldexp.other)(x1, x2, out, ulp, ops, threads, rarer)


@public
def frexp(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The pair m and e with x = m * 2**e, where 1/2 <= |m| < 1. At 0, infinity and NaN, they are x and 0.

    >>> nolibm.frexp([6.0, 5e-324])
    (array([0.75, 0.5 ]), array([    3, -1073], dtype=int32))
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_frexp.quick if plain else _frexp.other)(x, out, ulp, ops, threads, rarer)


@public
def modf(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The pair of x's fraction and its whole part, each with its sign.

    >>> nolibm.modf(-2.75)
    (np.float64(-0.75), np.float64(-2.0))
    """
    plain = type(x) is ndarray or (type(x) is float and "torch" not in modules)
    return (_modf.quick if plain else _modf.other)(x, out, ulp, ops, threads, rarer)


@public
def fma(x1: Any, x2: Any, x3: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x1 * x2 + x3, rounded once.

    >>> nolibm.fma(0.1, 10.0, -1.0)
    np.float64(5.551115123125783e-17)
    """
    plain = type(x1) is ndarray or (type(x1) is float and "torch" not in modules)
    return (_fma.quick if plain else _fma.other)(x1, x2, x3, out, ulp, ops, threads, rarer)


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
power = pow
arcsinh = asinh
arccosh = acosh
arctanh = atanh
