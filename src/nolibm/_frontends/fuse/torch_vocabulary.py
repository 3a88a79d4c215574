"""PyTorch's functions and Tensor's methods, as a fused function may call them. Types still promote as in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from nolibm._core.errors import OperandError
from nolibm._core.formats import complex_of
from nolibm._frontends.fuse.steps import common_type
from nolibm._frontends.fuse.vocabulary import apply_checked, from_numpy
from nolibm._math.functions import ALIASES, FUNCTIONS

if TYPE_CHECKING:
    from nolibm._frontends.fuse.trace import Trace

_CASTS = {"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16", "bool": "bool"}
_CASTS |= {"int": "int32", "long": "int64", "short": "int16", "cfloat": "complex64", "cdouble": "complex128"}
_RENAMED = {"sub": "subtract", "mul": "multiply", "div": "divide", "true_divide": "divide", "neg": "negative"}
_RENAMED |= {"abs": "absolute", "pow": "power", "round": "rint", "expit": "sigmoid", "gammaln": "lgamma"}
_RENAMED |= {"conj": "conjugate", "conj_physical": "conjugate", "sgn": "sign"}
_RENAMED |= {"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
_RENAMED |= {"psi": "digamma", "modified_bessel_i0": "i0", "modified_bessel_i1": "i1"}
_PATHS = {function.name_in("torch"): name for name, function in FUNCTIONS.items()}
_RENAMED |= {
    path.removeprefix("special."): name for path, name in _PATHS.items() if path and not path.startswith("nn.")
}
_UNARY = """absolute negative conjugate square reciprocal sign signbit isnan isinf isfinite logical_not deg2rad
    rad2deg""".split()
_BINARY = """add subtract multiply divide floor_divide maximum minimum fmax fmin logical_and logical_or logical_xor
    equal not_equal less less_equal greater greater_equal""".split()
_ARITY = {name: f.arity for name, f in FUNCTIONS.items()} | dict.fromkeys(_UNARY, 1) | dict.fromkeys(_BINARY, 2)


def _clamp(t: Trace, input: Any, min: Any = None, max: Any = None) -> Any:
    return t.clip(input, min, max)


def _gelu(t: Trace, input: Any, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        raise OperandError(f"gelu's approximate is 'none' or 'tanh', not {approximate!r}")
    return t.call("gelu_tanh" if approximate == "tanh" else "gelu", input)


def _softplus(t: Trace, input: Any, beta: Any = 1, threshold: Any = 20) -> Any:
    if type(beta) in (int, float) and beta == 1:
        return t.select(input > threshold, input, t.call("softplus", input))
    return t.select(input * beta > threshold, input, t.call("softplus", input * beta) / beta)


def _activation(body: Callable[..., Any]) -> Callable[..., Any]:
    return lambda t, input, inplace=False: input.assign(body(t, input)) if inplace else body(t, input)


def _filled(t: Trace, input: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    type = (input if dtype is None else input.astype(dtype)).kind
    return t.add("like", type, [input, t.element(fill_value, type)])


_FORMULAS: dict[str, Callable[..., Any]] = {
    "where": lambda t, condition, input, other: t.select(condition, input, other),
    "masked_fill": lambda t, input, mask, value: t.select(mask, t.element(value, input.kind), input),
    "clamp": _clamp,
    "clip": _clamp,
    "clamp_min": lambda t, input, min: t.clip(input, min, None),
    "clamp_max": lambda t, input, max: t.clip(input, None, max),
    "gelu": _gelu,
    "softplus": _softplus,
    "silu": _activation(lambda t, x: t.call("silu", x)),
    "relu": _activation(lambda t, x: t.select(x <= 0, 0, x)),
    "real": lambda t, input: input.real,
    "imag": lambda t, input: input.imag,
    "angle": lambda t, input: t.call("angle", input),
    "complex": lambda t, real, imag: t.complex.join(*t.as_numpy_does((real, imag), complex_of(real.kind).part)),
    "polar": lambda t, abs, angle: t.complex.polar(abs, angle),
    "clone": lambda t, input: input.copy(),
    "contiguous": lambda t, input: input,
    "detach": lambda t, input: t.add("held", input.kind, [input]),
    "to": lambda t, input, dtype: input.astype(dtype, copy=False),
    "type_as": lambda t, input, other: t.element(input, common_type([t.kind(other)])),
    "full_like": _filled,
    "zeros_like": partial(_filled, fill_value=0),
    "ones_like": partial(_filled, fill_value=1),
    **{name: lambda t, input, _type=type: input.astype(_type, copy=False) for name, type in _CASTS.items()},
}


def _own_name(name: str) -> str:
    return ALIASES.get(renamed := _RENAMED.get(name, name), renamed)


def is_known(name: str) -> bool:
    """Whether a fused function can use this name of PyTorch's.

    `torch.equal` is none, since it compares whole tensors.
    """
    return name in _FORMULAS or (_own_name(name) in _ARITY and name != "equal")


def apply_method(t: Trace, name: str, x: Any, *arguments: Any, **options: Any) -> Any:
    """Apply one of Tensor's methods. A trailing underscore assigns the result to x."""
    if name.endswith("_"):
        return x.assign(apply_method(t, name[:-1], x, *arguments, **options))
    operands = (*arguments[:1], x, *arguments[1:]) if name == "where" else (x, *arguments)
    return apply_torch(t, name, operands, options)


def apply_torch(t: Trace, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    name = name.removeprefix("special_")
    if not is_known(name):
        raise OperandError(f"a fused function cannot use PyTorch's {name}, since nolibm does not have it")
    if name in _FORMULAS:
        return apply_checked(t, name, _FORMULAS[name], arguments, options)
    own = _own_name(name)
    if options or len(arguments) != _ARITY[own]:
        raise OperandError(f"inside a fused function, {name} takes {_ARITY[own]} positional operands and no options")
    return from_numpy(t, "power" if own == "pow" else own, *arguments)
