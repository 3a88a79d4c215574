"""The functions that the switch takes over: Numba's names for them, and their graphs."""

from collections.abc import Callable
from functools import cache

from nolibm._core.formats import Format
from nolibm._core.ir import Accuracy, OpSet, Value, trace
from nolibm._frontends.numba.code import Routine, Shortcut
from nolibm._frontends.numpy.flagged import with_flags
from nolibm._math.blocks.simple_powers import SIMPLE_POWERS, with_simple_powers
from nolibm._math.catalog import build
from nolibm._math.functions import ALIASES, FUNCTIONS
from nolibm._runtime.mode import default_mode

# Numba has formulas of its own for these ufuncs. It calls the C library for the others.
# Exact functions, such as sqrt and fmod, have the same bits everywhere already, and are left to it.
FORMULAS = ("cbrt", "logaddexp")
TAKEN = (
    *"sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p".split(),
    *"pow hypot erf erfc tgamma lgamma".split(),
    *FORMULAS,
)
# The names in `math` and NumPy that are not nolibm's.
_OTHER_NAMES = ALIASES | {"gamma": "tgamma", "float_power": "pow"}
KNOWN_NAMES = {name: [name] for name in TAKEN} | {name: [own] for name, own in _OTHER_NAMES.items() if own in TAKEN}

# LLVM spares stock Numba the call for each of these exponents, so the switch must spare it too.
_CONSTANT_POWERS: dict[float, Callable[[Value], Value]] = {**SIMPLE_POWERS, 0: lambda x: x.const(1), 1: lambda x: x}


def function_behind(symbol: str) -> str | None:
    """The function that a symbol such as `llvm.sin.f64`, `tanhf` or `numba_gammaf` computes, if it is taken."""
    stem = symbol.split(".")[1] if symbol.startswith("llvm.") else symbol.removeprefix("_")
    stem = stem.replace("numba_gamma", "tgamma")
    return next((name for name in (stem, stem.removesuffix("f")) if name in TAKEN), None)


@cache
def routine_of(name: str, fmt: Format, ulp: float) -> Routine:
    """A power is correctly rounded at its shortcuts, so its bits do not depend on whether one is taken."""
    record = FUNCTIONS[name]

    def compute(*inputs: Value) -> Value:
        graph = build(record, fmt, Accuracy(ulp), OpSet.STANDARD)
        (result,) = inputs[0].tracer.inline(graph, inputs)
        return with_simple_powers(inputs[0], inputs[1], result) if name == "pow" else result

    def shortcut(exponent: float) -> Shortcut:
        return Shortcut(exponent, trace(name, lambda x, y: _CONSTANT_POWERS[exponent](x), [fmt, fmt]))

    with default_mode():
        shortcuts = [shortcut(exponent) for exponent in _CONSTANT_POWERS] if name == "pow" else []
        return Routine(trace(name, compute, [fmt] * record.arity), with_flags(compute, record, fmt), shortcuts)
