"""NumPy's functions, as a fused function may call them. Each takes the steps that NumPy itself does."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, Complex, Format, Type
from nolibm._frontends.fuse.scipy_vocabulary import apply_special
from nolibm._frontends.fuse.steps import ML_DTYPES, ON_INTEGERS, STEPS, common_type, result_type, ufunc_type
from nolibm._math.functions import ALIASES, FUNCTIONS
from nolibm._runtime.operands import promote

if TYPE_CHECKING:
    from nolibm._frontends.fuse.trace import Trace

_MIXING = frozenset(
    ("cumsum", "cumprod", "prod", "dot", "inner", "outer", "einsum", "sort", "argsort", "argmax", "argmin", "median")
) | {"diff", "gradient", "roll", "flip", "convolve", "concatenate", "stack", "transpose", "any", "all"}


def apply_ufunc(t: Trace, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
    name = ufunc.__name__
    if ufunc.signature:
        raise OperandError(f"a fused function cannot use {name}, since it mixes elements")
    if getattr(np, name, None) is ufunc:
        return from_numpy(t, name, *operands)
    if getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is not ufunc:
        raise OperandError(f"a fused function cannot use the ufunc {name}, since nolibm does not have it")
    return apply_special(t, ufunc, operands)


def from_numpy(t: Trace, name: str, *operands: Any) -> Any:
    """What NumPy's ufunc of this name gives."""
    if t.complex.involves(*operands) and not name.startswith("logical_"):
        return t.complex.ufunc(name, *operands)
    if name in _FORMULAS:
        return _FORMULAS[name](t, *operands)
    own = ALIASES.get(name, name)
    if name in STEPS and not (own in FUNCTIONS and name in ON_INTEGERS and _type(t, *operands).kind == "float"):
        return t.step(name, *operands)
    if own not in FUNCTIONS:
        raise OperandError(f"a fused function cannot use numpy.{name}, since nolibm does not have it")
    if name in ("floor", "ceil", "trunc") and _keeps_integers() and _type(t, *operands).kind != "float":
        return t.element(operands[0], _type(t, *operands)).fresh()
    if FUNCTIONS[own].integers:
        return t.call(own, *_floats(t, operands[0]), *operands[1:])
    return t.call(own, *_floats(t, *operands))


def _keeps_integers() -> bool:
    """NumPy's floor does, from release 2.1 on."""
    return bool(np.floor.resolve_dtypes((np.dtype("i8"), None))[-1].kind == "i")


def _type(t: Trace, *operands: Any) -> Type:
    return ufunc_type([t.kind(x) for x in operands])


def _floats(t: Trace, *operands: Any) -> list[Any]:
    return t.as_numpy_does(operands, promote([t.kind(x) for x in operands]))


def _in_float32(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a formula that NumPy computes in float32, and rounds to a narrow format only at its end."""

    def rounded(t: Trace, *operands: Any) -> Any:
        elements = _floats(t, *operands)
        own = elements[0].kind
        return t.element(formula(t, *(t.element(x, FLOAT32 if own.is_narrow else own) for x in elements)), own)

    return rounded


def _scaled(factor: Callable[[Any], Any]) -> Callable[..., Any]:
    """A multiplication by a factor that is itself computed from pi in the format."""
    return _in_float32(lambda t, x: x * factor(x.dtype.type(math.pi)))


def _floor_of_quotient(t: Trace, a: Any, b: Any) -> Any:
    """The floor of a / b, taken from the exact remainder so that it agrees with %."""
    rest, plain = t.call("fmod", a, b), a / b
    quotient = (a - rest) / b
    quotient = t.select((rest != 0) & ((b < 0) != (rest < 0)), quotient - 1, quotient)
    below = t.call("floor", quotient)
    whole = t.select(quotient != 0, t.select(quotient - below > 0.5, below + 1, below), t.call("copysign", 0, plain))
    return t.add("held", a.kind, [t.select(b == 0, plain, whole)])


def _floor_divide(t: Trace, a: Any, b: Any) -> Any:
    return _in_float32(_floor_of_quotient)(t, a, b) if _type(t, a, b).kind == "float" else t.step("floor_divide", a, b)


def _sign(t: Trace, x: Any) -> Any:
    if (type := _type(t, x)) is BOOL:
        raise OperandError("sign takes numbers, not bools")
    x = t.element(x, type)
    rest = t.select(x == 0, 0, x)
    return t.select(x > 0, 1, rest if type.kind == "uint" else t.select(x < 0, -1, rest))


def _size_test(compare: str) -> Callable[..., Any]:
    def test(t: Trace, x: Any) -> Any:
        (x,) = _floats(t, x)
        return t.step(compare, abs(x), x.kind.largest)

    return test


def _ignoring_nan(step: str) -> Callable[..., Any]:
    def choose(t: Trace, a: Any, b: Any) -> Any:
        a, b = t.as_numpy_does((a, b), _type(t, a, b))
        return t.select(a != a, b, t.select(b != b, a, t.step(step, a, b)))

    return choose


def _reciprocal(t: Trace, x: Any) -> Any:
    if _type(t, x).kind != "float":
        raise OperandError("reciprocal of an integer is 0 nearly everywhere; write 1 / x")
    return t.step("divide", 1, x)


def _heaviside(t: Trace, x: Any, at_zero: Any) -> Any:
    x, at_zero = _floats(t, x, at_zero)
    return t.select(x == 0, at_zero, t.select(x < 0, 0, t.select(x > 0, 1, x)))


_FORMULAS: dict[str, Callable[..., Any]] = {
    "power": lambda t, a, b: t.power(a, b),
    "float_power": lambda t, a, b: t.call("pow", t.element(a, FLOAT64), t.element(b, FLOAT64)),
    "conjugate": lambda t, x: _own(t, x).fresh(),
    "floor_divide": _floor_divide,
    "divmod": lambda t, a, b: (_floor_divide(t, a, b), from_numpy(t, "remainder", a, b)),
    "sign": _sign,
    "signbit": lambda t, x: t.call("copysign", 1, *_floats(t, x)) < 0,
    "fabs": lambda t, x: abs(*_floats(t, x)),
    "isfinite": _size_test("less_equal"),
    "isinf": _size_test("greater"),
    "fmax": _ignoring_nan("maximum"),
    "fmin": _ignoring_nan("minimum"),
    "reciprocal": _reciprocal,
    "heaviside": _heaviside,
    **dict.fromkeys(("radians", "deg2rad"), _scaled(lambda pi: pi / 180)),
    **dict.fromkeys(("degrees", "rad2deg"), _scaled(lambda pi: 180 / pi)),
}


def apply_function(t: Trace, function: Any, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """Apply one of NumPy's functions that is no ufunc."""
    name = function.__name__
    if name in _MIXING:
        raise OperandError(f"a fused function cannot use numpy.{name}, since it mixes elements")
    if name not in _FUNCTIONS or getattr(np, name, None) is not function:
        raise OperandError(
            f"a fused function cannot use {function.__module__}.{name}; besides ufuncs it has {', '.join(_FUNCTIONS)}"
        )
    return apply_named(t, name, arguments, options)


def apply_named(t: Trace, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    options = {key: value for key, value in options.items() if not (key == "out" and value is None)}
    return apply_checked(t, name, _FUNCTIONS[name], arguments, options)


def apply_checked(t: Trace, name: str, body: Callable[..., Any], arguments: Sequence[Any], options: Any) -> Any:
    """Call the body of a function, with an error under the function's own name if it does not take such arguments."""
    try:
        signature(body).bind(t, *arguments, **options)
    except TypeError as error:
        raise OperandError(f"inside a fused function, {name} {error}") from None
    return body(t, *arguments, **options)


def _own(t: Trace, x: Any) -> Any:
    return t.element(x, common_type([t.kind(x)]))


def _where(t: Trace, condition: Any, x: Any = ..., y: Any = ..., /) -> Any:
    if y is ...:
        raise OperandError("where with only a condition gives positions, not elements; give it two values too")
    return t.select(condition, x, y, result_type).as_array()


def _clip(t: Trace, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    return t.clip(a, min if a_min is None else a_min, max if a_max is None else a_max)


def _round(t: Trace, a: Any, decimals: int = 0) -> Any:
    """Round to some decimals as NumPy does: scale, round and scale back, each in the format."""
    if type(decimals) is not int:
        raise OperandError("inside a fused function, round needs a constant number of decimals")
    x, factor = _own(t, a), math.prod([10.0] * min(abs(decimals), 400))
    if isinstance(x.kind, Complex):
        return t.complex.join(*(_round(t, part, decimals) for part in t.complex.parts(x)))
    if x.kind.is_integer:
        return x.fresh() if decimals >= 0 else t.element(t.step("rint", x / factor) * factor, x.kind)
    if decimals == 0:
        return t.step("rint", x)
    return t.step("rint", x * factor) / factor if decimals > 0 else t.step("rint", x / factor) * factor


def _select(t: Trace, condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or any(t.kind(condition) is not BOOL for condition in condlist):
        raise OperandError("select takes as many conditions as choices, and each condition must be a bool")
    type = result_type([t.kind(x) for x in (*choicelist, default)])
    *choices, chosen = t.as_numpy_does((*choicelist, default), type)
    for condition, choice in zip(reversed(condlist), reversed(choices), strict=True):
        chosen = t.select(condition, choice, chosen)
    return chosen.as_array()


def _nan_to_num(t: Trace, x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    own = _own(t, x)
    if isinstance(own.kind, Complex):
        mended = t.complex.join(*(_nan_to_num(t, part, True, nan, posinf, neginf) for part in t.complex.parts(own)))
        return mended if copy else own.assign(mended)
    if not isinstance(own.kind, Format) or own.kind in ML_DTYPES:  # NumPy leaves those as they are
        return own.fresh()
    most = own.kind.largest
    nan, high, low = (
        t.element(v, own.kind) for v in (nan, most if posinf is None else posinf, -most if neginf is None else neginf)
    )
    mended = t.select(own != own, nan, t.select(own > most, high, t.select(own < -most, low, own)))
    return mended if copy else own.assign(mended)


def _polyval(t: Trace, p: Any, x: Any) -> Any:
    """NumPy makes an array of the coefficients, so Python's floats count as float64."""
    terms, x = list(p), _own(t, x)
    type = result_type([common_type([t.kind(term)]) for term in terms] or [FLOAT64])
    total = _full_like(t, x, 0)
    for term in terms:
        total = total * x + t.element(term, type)
    return total


def _full_like(t: Trace, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    model = _own(t, a)
    type = model.kind if dtype is None else model.astype(dtype).kind
    return t.add("like", type, [model, t.element(_own(t, fill_value), type)]).as_array()


def _axes(t: Trace, name: str, axis: Any) -> list[Any] | None:
    """Each axis is a constant or a Python integer among the arguments."""
    if axis is None:
        return None
    axes = [int(k) if issubclass(type(k), np.integer) else k for k in (axis if type(axis) is tuple else [axis])]
    if not all(isinstance(k, int) and t.kind(k) is int for k in axes):
        raise OperandError(f"{name}'s axis must be None, a Python integer or a tuple of those, not {axis!r}")
    return axes


def _reduce(how: Any, t: Trace, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    x = _own(t, a) if dtype is None else _own(t, a).astype(dtype)
    result = t.reduce(x, how, _axes(t, how, axis), bool(keepdims))
    return t.element(result, x.kind) if x.kind.kind in ("float", "complex") or dtype is not None else result


def _spread(
    name: str, t: Trace, a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: bool = False
) -> Any:
    """The variance or the standard deviation, by NumPy's two passes. Every step is in float64."""
    x, axes = _own(t, a) if dtype is None else _own(t, a).astype(dtype), _axes(t, name, axis)
    t.refuse_if_redefined(name, [x])
    if t.kind(ddof) not in (int, float):
        raise OperandError(f"{name}'s ddof must be a Python number, not {ddof!r}")
    deviation = x - t.reduce(x, "mean", axes, True)
    parts = t.complex.parts(deviation) if isinstance(x.kind, Complex) else [deviation]
    squares = [part * part for part in parts]
    variance = t.reduce(sum(squares[1:], squares[0]), "mean", axes, bool(keepdims), ddof=ddof)
    result = t.call("sqrt", variance) if name == "std" else variance
    if isinstance(x.kind, Complex):
        return t.element(result, x.kind.part)
    return t.element(result, x.kind) if x.kind.kind == "float" or dtype is not None else result


def _of_float(name: str, t: Trace, x: Any) -> Any:
    """Unlike a ufunc, such a function takes every integer to float64."""
    return t.call(name, x if _type(t, x).kind in ("float", "complex") else t.element(x, FLOAT64))


def _angle(t: Trace, z: Any, deg: bool = False) -> Any:
    radians = t.call("angle", _own(t, z))
    return radians * (180 / math.pi) if deg else radians


def _asarray(t: Trace, a: Any, dtype: Any = None, *, copy: bool | None = None) -> Any:
    x = _own(t, a).as_array()
    same = dtype is None or x.astype(dtype).kind is x.kind
    return x if same and not copy else x.astype(dtype or x.dtype)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": _where,
    "clip": _clip,
    "round": _round,
    "around": _round,
    "real": lambda t, val: val.real,
    "imag": lambda t, val: val.imag,
    "angle": _angle,
    "iscomplexobj": lambda t, x: t.complex.involves(x),
    "isrealobj": lambda t, x: not t.complex.involves(x),
    "iscomplex": lambda t, x: _own(t, x).imag != 0,
    "isreal": lambda t, x: _own(t, x).imag == 0,
    "fix": lambda t, x: from_numpy(t, "trunc", x),
    **{name: partial(_of_float, name) for name in ("sinc", "i0")},
    "select": _select,
    "nan_to_num": _nan_to_num,
    "polyval": _polyval,
    "isposinf": lambda t, x: from_numpy(t, "isinf", x) & (x > 0),
    "isneginf": lambda t, x: from_numpy(t, "isinf", x) & (x < 0),
    "zeros_like": lambda t, a, dtype=None: _full_like(t, a, 0, dtype),
    "ones_like": lambda t, a, dtype=None: _full_like(t, a, 1, dtype),
    "full_like": _full_like,
    "asarray": _asarray,
    "copy": lambda t, a: _asarray(t, a, copy=True),
    "astype": lambda t, x, dtype, /, *, copy=True: _asarray(t, x, dtype, copy=copy),
    **{name: partial(_reduce, name.removeprefix("a")) for name in ("sum", "mean", "max", "min", "amax", "amin")},
    **{name: partial(_spread, name) for name in ("var", "std")},
}
