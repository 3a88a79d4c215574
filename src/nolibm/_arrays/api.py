"""The public functions. `python -m nolibm._refresh` writes this file from their records."""

from typing import Any, Unpack

from nolibm._arrays.entry import ONE, Door, Rarer, public
from nolibm._ir import OpSet

__all__ = [  # noqa: RUF022 (in the order of the families)
    "sin", "cos", "tan", "sincos", "sinpi", "cospi", "asin", "acos", "atan", "atan2", "exp", "exp2", "exp10", "expm1",
    "log", "log2", "log10", "log1p", "pow", "sinh", "cosh", "tanh", "sigmoid", "asinh", "acosh", "atanh", "erf", "sqrt",
    "rsqrt", "cbrt", "arcsin", "arccos", "arctan", "arctan2", "power", "arcsinh", "arccosh", "arctanh",
]

_sin = Door("sin")
_cos = Door("cos")
_tan = Door("tan")
_sincos = Door("sincos")
_sinpi = Door("sinpi")
_cospi = Door("cospi")
_asin = Door("asin")
_acos = Door("acos")
_atan = Door("atan")
_atan2 = Door("atan2")
_exp = Door("exp")
_exp2 = Door("exp2")
_exp10 = Door("exp10")
_expm1 = Door("expm1")
_log = Door("log")
_log2 = Door("log2")
_log10 = Door("log10")
_log1p = Door("log1p")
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


@public
def sin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The sine of an angle in radians.

    >>> nolibm.sin(1e+22)
    np.float64(-0.8522008497671888)
    """
    return _sin.unary(x, out, ulp, ops, threads, rarer)


@public
def cos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The cosine of an angle in radians.

    >>> nolibm.cos([0.0, 100000000.0])
    array([ 1.        , -0.36338509])
    """
    return _cos.unary(x, out, ulp, ops, threads, rarer)


@public
def tan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The tangent of an angle in radians.

    >>> nolibm.tan([0.0, 1.0])
    array([0.        , 1.55740772])
    """
    return _tan.unary(x, out, ulp, ops, threads, rarer)


@public
def sincos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The pair of sine and cosine, from one range reduction.

    >>> nolibm.sincos(0.0)
    (np.float64(0.0), np.float64(1.0))
    """
    return _sincos.unary_with_several_results(x, out, ulp, ops, threads, rarer)


@public
def sinpi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """sin(pi * x), with no rounding of the product.

    >>> nolibm.sinpi([0.5, 1.0])
    array([1., 0.])
    """
    return _sinpi.unary(x, out, ulp, ops, threads, rarer)


@public
def cospi(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """cos(pi * x), with no rounding of the product.

    >>> nolibm.cospi([0.5, 1.0])
    array([ 0., -1.])
    """
    return _cospi.unary(x, out, ulp, ops, threads, rarer)


@public
def asin(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse sine, from -pi/2 to pi/2. Also called arcsin.

    >>> nolibm.asin([0.5, 2.0])
    array([0.52359878,        nan])
    """
    return _asin.unary(x, out, ulp, ops, threads, rarer)


@public
def acos(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse cosine, from 0 to pi. Also called arccos.

    >>> nolibm.acos([1.0, -1.0])
    array([0.        , 3.14159265])
    """
    return _acos.unary(x, out, ulp, ops, threads, rarer)


@public
def atan(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse tangent, from -pi/2 to pi/2. Also called arctan.

    >>> nolibm.atan([1.0])
    array([0.78539816])
    """
    return _atan.unary(x, out, ulp, ops, threads, rarer)


@public
def atan2(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The angle of the point (x2, x1), from -pi to pi. Also called arctan2.

    >>> nolibm.atan2([0.0, -0.0], -1.0)
    array([ 3.14159265, -3.14159265])
    """
    return _atan2.binary(x1, x2, out, ulp, ops, threads, rarer)


@public
def exp(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """e to the power x.

    >>> nolibm.exp([0.0, 1.0])
    array([1.        , 2.71828183])
    """
    return _exp.unary(x, out, ulp, ops, threads, rarer)


@public
def exp2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """2 to the power x.

    >>> nolibm.exp2([-1.0, 3.0])
    array([0.5, 8. ])
    """
    return _exp2.unary(x, out, ulp, ops, threads, rarer)


@public
def exp10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """10 to the power x.

    >>> nolibm.exp10(22.0)
    np.float64(1e+22)
    """
    return _exp10.unary(x, out, ulp, ops, threads, rarer)


@public
def expm1(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """exp(x) - 1, accurate near zero.

    >>> nolibm.expm1([1e-20])
    array([1.e-20])
    """
    return _expm1.unary(x, out, ulp, ops, threads, rarer)


@public
def log(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The natural logarithm.

    >>> nolibm.log([1.0, 2.0])
    array([0.        , 0.69314718])
    """
    return _log.unary(x, out, ulp, ops, threads, rarer)


@public
def log2(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logarithm to base 2.

    >>> nolibm.log2(5e-324)
    np.float64(-1074.0)
    """
    return _log2.unary(x, out, ulp, ops, threads, rarer)


@public
def log10(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logarithm to base 10.

    >>> nolibm.log10(1000.0)
    np.float64(3.0)
    """
    return _log10.unary(x, out, ulp, ops, threads, rarer)


@public
def log1p(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """log(1 + x), accurate near zero.

    >>> nolibm.log1p([1e-20])
    array([1.e-20])
    """
    return _log1p.unary(x, out, ulp, ops, threads, rarer)


@public
def pow(x1: Any, x2: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """x1 to the power x2. Integers give floats. Also called power.

    >>> nolibm.pow([-2.0, 3.0], 3)
    array([-8., 27.])
    """
    return _pow.binary(x1, x2, out, ulp, ops, threads, rarer)


@public
def sinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic sine.

    >>> nolibm.sinh([1.0])
    array([1.17520119])
    """
    return _sinh.unary(x, out, ulp, ops, threads, rarer)


@public
def cosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic cosine.

    >>> nolibm.cosh([1.0])
    array([1.54308063])
    """
    return _cosh.unary(x, out, ulp, ops, threads, rarer)


@public
def tanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The hyperbolic tangent.

    >>> nolibm.tanh([0.5, 100.0])
    array([0.46211716, 1.        ])
    """
    return _tanh.unary(x, out, ulp, ops, threads, rarer)


@public
def sigmoid(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The logistic function, 1 / (1 + exp(-x)).

    >>> nolibm.sigmoid([0.0, 100.0])
    array([0.5, 1. ])
    """
    return _sigmoid.unary(x, out, ulp, ops, threads, rarer)


@public
def asinh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic sine. Also called arcsinh.

    >>> nolibm.asinh([1e-20, 1e+300])
    array([1.00000000e-20, 6.91468675e+02])
    """
    return _asinh.unary(x, out, ulp, ops, threads, rarer)


@public
def acosh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic cosine, for x from 1 up. Also called arccosh.

    >>> nolibm.acosh([1.0, 2.0])
    array([0.       , 1.3169579])
    """
    return _acosh.unary(x, out, ulp, ops, threads, rarer)


@public
def atanh(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The inverse hyperbolic tangent, for x from -1 to 1. Also called arctanh.

    >>> nolibm.atanh([0.5, -1.0])
    array([0.54930614,       -inf])
    """
    return _atanh.unary(x, out, ulp, ops, threads, rarer)


@public
def erf(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The error function.

    >>> nolibm.erf([1.0])
    array([0.84270079])
    """
    return _erf.unary(x, out, ulp, ops, threads, rarer)


@public
def sqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The square root.

    >>> nolibm.sqrt(2.25)
    np.float64(1.5)
    """
    return _sqrt.unary(x, out, ulp, ops, threads, rarer)


@public
def rsqrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """1 / sqrt(x).

    >>> nolibm.rsqrt(16.0)
    np.float64(0.25)
    """
    return _rsqrt.unary(x, out, ulp, ops, threads, rarer)


@public
def cbrt(x: Any, out: Any = None, *,
    ulp: float = ONE, ops: str | OpSet = "standard", threads: int | None = None, **rarer: Unpack[Rarer]) -> Any:
    """The cube root.

    >>> nolibm.cbrt(-27.0)
    np.float64(-3.0)
    """
    return _cbrt.unary(x, out, ulp, ops, threads, rarer)


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
power = pow
arcsinh = asinh
arccosh = acosh
arctanh = atanh
