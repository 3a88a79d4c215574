"""Stand-ins for the few functions that cannot be taught about traced values: `math`'s, and `np.asarray` and its kin.

While a function is traced, they replace those that it and its module's helpers name.
"""

import builtins
import math
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from nolibm._fuse.values import Traced
from nolibm._fuse.vocabulary import apply_named

_CONVERTERS = {"asarray": {}, "asanyarray": {}, "ascontiguousarray": {}, "array": {"copy": True}}
_WHOLE = ("floor", "ceil", "trunc", "factorial", "comb", "perm", "gcd", "lcm", "isqrt")
_RESULTS = {**dict.fromkeys(_WHOLE, int), **dict.fromkeys(("isnan", "isinf", "isfinite", "isclose"), bool)}
_UNSERVED = ("frexp", "modf", "fsum", "prod", "dist", "sumprod")  # they take or give several numbers at once


def _convert(name: str, a: Any, *arguments: Any, **options: Any) -> Any:
    if not isinstance(a, Traced):
        return getattr(np, name)(a, *arguments, **options)
    return apply_named(a.trace, "asarray", (a, *arguments), _CONVERTERS[name] | options)


def _compute(name: str, *operands: Any, **options: Any) -> Any:
    function, traced = getattr(math, name), [x for x in operands if isinstance(x, Traced)]
    if not traced:
        return function(*operands, **options)
    trace = traced[0].trace
    numbers = (
        x.item() if isinstance(x, np.generic) and not isinstance(x, Traced) else trace.as_number(x) for x in operands
    )
    return trace.compute(
        partial(function, **options) if options else function, *numbers, result=_RESULTS.get(name, float)
    )


class _ModuleStandIn(ModuleType):
    def __init__(self, module: ModuleType, functions: dict[str, Callable[..., Any]]) -> None:
        super().__init__(module.__name__)
        vars(self).update(functions, __getattr__=partial(getattr, module))


_IN_MATH = [name for name, value in vars(math).items() if callable(value) and name[0] != "_" and name not in _UNSERVED]
_OWN = {np: {name: partial(_convert, name) for name in _CONVERTERS}, math: {n: partial(_compute, n) for n in _IN_MATH}}
_BY_IDENTITY: dict[int, Any] = {id(module): _ModuleStandIn(module, dict(own)) for module, own in _OWN.items()}
_BY_IDENTITY |= {id(getattr(module, name)): each for module, own in _OWN.items() for name, each in own.items()}


def stand_in(value: Any) -> Any:
    return _BY_IDENTITY.get(id(value), value)


def is_needed(values: dict[str, Any], names: set[str]) -> bool:
    """From a function's variables, and all the names and attributes that its code holds."""
    functions = any(stand_in(x) is not x and not isinstance(x, ModuleType) for x in values.values())
    uses_math = "math" in names or any(x is math for x in values.values())
    return functions or not names.isdisjoint(_CONVERTERS) or (uses_math and not names.isdisjoint(_IN_MATH))


BUILTINS = vars(builtins) | {"__import__": lambda *arguments, **options: stand_in(__import__(*arguments, **options))}
