"""From a request for a complex function to a legal graph over pairs of reals."""

from dataclasses import replace
from functools import lru_cache

from nolibm._core.errors import RequestError
from nolibm._core.formats import Complex
from nolibm._core.ir import Accuracy, Graph, OpSet, trace
from nolibm._core.ir.graph import Pairs, split_types
from nolibm._core.locking import COMPILE_LOCK
from nolibm._math.catalog.selector import choose
from nolibm._math.emulation import legalize
from nolibm._math.functions import COMPLEX, FUNCTIONS, ComplexFunction
from nolibm._math.functions.recipe import Row, Setting


def complex_function(name: str) -> ComplexFunction:
    if name not in COMPLEX:
        raise RequestError(f"{name} takes no complex numbers; these do: {', '.join(COMPLEX)}")
    return COMPLEX[name]


def _rows(function: ComplexFunction) -> list[Row]:
    with COMPILE_LOCK:
        from nolibm._math.functions.complex.recipes import RECIPES

    return RECIPES[function.name]


def least_bound(function: ComplexFunction) -> float:
    return min(row.bound.ulp for row in _rows(function))


@lru_cache(maxsize=128)
def build_complex(function: ComplexFunction, type: Complex, accuracy: Accuracy, ops: OpSet) -> Graph:
    """A tolerance or a domain is refused, since neither says what it means for two parts."""
    if accuracy.ulp is None or accuracy.domain:
        raise RequestError(f"{function.name} in {type} takes no atol, rtol or domain; give it ulp")
    s = Setting.of(type.part, ops)
    if not (rows := [row for row in _rows(function) if row.bound.ulp <= accuracy.ulp and row.serves(s)]):
        bound = least_bound(function)
        raise RequestError(f"{function.name} has no {type} recipe at ulp={accuracy.ulp:g}; its bound is {bound:g} ULP")
    row, (operands, results) = rows[0], function.types(type)
    with COMPILE_LOCK:
        if "kernel" in row.options:
            real = choose(FUNCTIONS[row.options["kernel"]], s, row.bound.ulp).graph()
            row = row._replace(options={**row.options, "kernel": real.expand})
        traced = trace(function.name, row.recipe(s), split_types(operands), ops)
        return legalize(replace(traced, accuracy=Accuracy(row.bound.ulp), pairs=Pairs.of(operands, results)), ops)
