"""From a request for a complex function to a legal graph over pairs of reals."""

from dataclasses import replace
from functools import lru_cache, partial

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, Complex, Format
from nolibm._core.ir import Accuracy, Graph, OpSet, Value, flatten, trace
from nolibm._core.ir.graph import Pairs, split_types
from nolibm._core.ir.interpreter import fold_constants
from nolibm._core.locking import COMPILE_LOCK
from nolibm._math.blocks.directed_casts import through_float32
from nolibm._math.catalog.selector import choose
from nolibm._math.emulation import legalize
from nolibm._math.functions import COMPLEX, FUNCTIONS, ComplexFunction
from nolibm._math.functions.recipe import Row, Setting, Ulps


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


def _bound_of(accuracy: Accuracy, function: ComplexFunction, type: Format | Complex) -> float:
    """A tolerance or a domain is refused, since neither says what it means for two parts."""
    if accuracy.rounding:
        raise RequestError(f"{function.name} in {type} cannot be rounded up, down or toward zero; leave out rounding")
    if accuracy.ulp is None or accuracy.domain:
        raise RequestError(f"{function.name} in {type} takes no atol, rtol or domain; give it ulp")
    return accuracy.ulp


def _real_function(s: Setting, name: str, *arguments: Value) -> tuple[Value, ...]:
    return choose(FUNCTIONS[name], s, 1.0).graph().expand(*arguments)


def build_on_reals(function: ComplexFunction, fmt: Format, accuracy: Accuracy, ops: OpSet) -> Graph:
    """Returns the correctly rounded graph of a function that is real wherever its arguments are.

    float32 has over twice the digits of a narrow format, so rounding a product or a quotient twice does no harm.
    """
    _bound_of(replace(accuracy, rounding=None), function, fmt)
    if (formula := function.on_reals) is None:
        raise RequestError(f"{function.name} has a complex result, so its formats are complex64 and complex128")

    def body(*inputs: Value) -> Value:
        if not accuracy.rounding:
            return formula(*(x.cast(FLOAT32) if fmt.is_narrow else x for x in inputs)).cast(fmt)
        from nolibm._math.functions.complex.directed import DIRECTED

        return through_float32(DIRECTED[function.name])(accuracy.rounding, *inputs)

    with COMPILE_LOCK:
        traced = trace(function.name, body, [fmt] * function.arity, ops)
        return legalize(replace(traced, accuracy=Accuracy(0.5, rounding=accuracy.rounding)), ops)


@lru_cache(maxsize=128)
def build_complex(function: ComplexFunction, type: Complex, accuracy: Accuracy, ops: OpSet) -> Graph:
    s, ulp = Setting.of(type.part, ops), _bound_of(accuracy, function, type)
    if not (rows := [row for row in _rows(function) if row.bound.ulp <= ulp and row.serves(s)]):
        bound = least_bound(function)
        raise RequestError(f"{function.name} has no {type} recipe at ulp={ulp:g}; its bound is {bound:g} ULP")
    row, (operands, results) = rows[0], function.types(type)
    with COMPILE_LOCK:
        if "kernel" in row.options:
            real = choose(FUNCTIONS[row.options["kernel"]], s, ulp)
            assert isinstance(real.recipe.bound, Ulps)
            options = {**row.options, "kernel": real.graph().expand}
            row = row._replace(bound=max(row.bound, real.recipe.bound), options=options)
        if "real" in row.options:
            row = row._replace(options={**row.options, "real": partial(_real_function, s)})
        traced = trace(function.name, row.recipe(s).body, split_types(operands), ops)
        return legalize(replace(traced, accuracy=Accuracy(row.bound.ulp), pairs=Pairs.of(operands, results)), ops)


@lru_cache(maxsize=32)
def with_constant_exponent(power: Graph, exponent: float) -> Graph:
    """Returns a graph of complex pow for one real exponent, which it then ignores. It keeps every bit.

    A small whole power loses the logarithm and the exponential from its usual path.
    """

    def body(x: Value, y: Value, *ignored: Value) -> tuple[Value, ...]:
        return x.tracer.inline(flatten(power), [x, y, x.const(exponent), x.const(0.0)], fold_constants)

    return power.with_nodes_of(trace(power.function, body, power.input_types))
