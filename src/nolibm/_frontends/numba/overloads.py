"""nolibm's functions inside Numba's compiled code. Numba calls `register` through an entry point."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.errors import TypingError
from numba.extending import intrinsic, overload, typeof_impl

from nolibm._core.errors import NolibmError, OperandError
from nolibm._core.formats import FLOAT64, TYPES, Type
from nolibm._core.ir import Accuracy, Graph
from nolibm._frontends.api import functions as api
from nolibm._frontends.api.dispatch import run
from nolibm._frontends.api.fused import Fused, where
from nolibm._frontends.fuse.function import SELECT
from nolibm._frontends.numba.code import Routine
from nolibm._frontends.numba.linking import inline_entry, simd_entry
from nolibm._frontends.numba.types import function_type
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.call import Call
from nolibm._runtime.elementwise import CatalogFunction, Elementwise, GraphFunction, is_stated, library_call


@cache
def register() -> None:
    """Teach Numba the public functions, and fused and fitted ones."""
    for name in FUNCTIONS:
        _overload(getattr(api, name), library_call(name, 1.0))
    _overload(where, Call(SELECT, "standard", None, None))
    for kind in (Elementwise, Graph):
        typeof_impl.register(kind)(lambda function, context: _numba_type(function))


def specialise(function: Any, ops: object, accuracy: dict[str, Any], *, simd: bool) -> Callable[..., Any]:
    """A function with its options fixed, which works both inside Numba's code and outside it."""
    if isinstance(function, Graph):
        function = GraphFunction(function)
    if not isinstance(function, Elementwise):
        name = getattr(function, "__name__", "")
        if name not in FUNCTIONS or function is not getattr(api, name):
            raise OperandError(f"expected one of nolibm's functions, or a fused or fitted one, not {function!r}")
        function = CatalogFunction(name, Accuracy.parse(**accuracy), is_stated(name, accuracy))
    elif any(value is not None for value in accuracy.values()):
        raise OperandError(f"{function.name} has its accuracy fixed already, so it takes only ops")
    call = Call(function, ops, None, None)

    def specialised(*operands: Any) -> Any:
        return function(*operands, ops=ops) if isinstance(function, Fused) else run(call, operands)

    _overload(specialised, call, simd=simd)
    return specialised


def _numba_type(function: Elementwise | Graph) -> Any:
    """A fused function has another type once something that it reads has changed."""
    return _type_at(function, function.variant() if isinstance(function, Elementwise) else None)


@lru_cache(maxsize=256)
def _type_at(function: Elementwise | Graph, moment: object) -> Any:
    def overloaded() -> Any:
        from numba.core.registry import cpu_target

        specialised = specialise(function, "standard", {}, simd=False)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(specialised)

    return function_type(function, overloaded)


def _overload(function: Callable[..., Any], call: Call, *, simd: bool = False) -> None:
    scalar = _intrinsic(call, simd)

    @overload(function, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
    def implement(*operands: Any, **options: Any) -> Any:
        if options:
            raise TypingError(f"inside Numba, options come from nolibm.numba.inline({call.function.name}, ...) or simd")
        if any(isinstance(x, types.Array) for x in operands):
            ufunc = _ufunc(call, len(operands))
            return lambda *operands: ufunc(*operands)
        return lambda *operands: scalar(operands)


@cache
def _ufunc(call: Call, count: int) -> Any:
    """Numba's own ufunc machinery broadcasts arrays, around the SIMD form."""
    scalar = _intrinsic(call, True)
    bodies = {1: lambda a: scalar((a,)), 2: lambda a, b: scalar((a, b)), 3: lambda a, b, c: scalar((a, b, c))}
    if count not in bodies or call.function.count_results((FLOAT64,) * count) > 1:
        raise TypingError(f"inside Numba, {call.function.name} takes numbers, not arrays; call it in a loop")
    return numba.vectorize(bodies[count])


def _intrinsic(call: Call, simd: bool) -> Any:
    def evaluate(typing_context: Any, operands: Any) -> Any:
        try:
            graph = call.program([_kind(call.function.name, x) for x in operands]).graph
            inputs, results = ([_numba_scalar(t) for t in ts] for ts in (graph.input_types, graph.output_types))
        except NolibmError as error:
            raise TypingError(str(error)) from None

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, arguments[0]), operands, inputs, strict=True)
            values = [context.get_value_as_data(builder, t, context.cast(builder, x, own, t)) for x, own, t in given]
            names = [_link(context, replace(graph, outputs=(output,)), simd) for output in graph.outputs]
            outputs = [_call(context, builder, name, values, t) for name, t in zip(names, results, strict=True)]
            return context.make_tuple(builder, signature.return_type, outputs) if len(outputs) > 1 else outputs[0]

        return (types.Tuple(results) if len(results) > 1 else results[0])(operands), generate

    return intrinsic(evaluate)


def _kind(name: str, operand: Any) -> Type:
    plain = types.unliteral(operand)
    if str(plain) not in TYPES:
        raise OperandError(f"{name} takes real numbers, not {plain}")
    return TYPES[str(plain)]


def _numba_scalar(type: Type) -> Any:
    if type.is_narrow:
        raise OperandError(f"these operands are computed in {type}, which Numba lacks; convert them to float32")
    return numba.from_dtype(type.dtype)


def _link(context: Any, graph: Graph, simd: bool) -> str:
    """Code that is compiled ahead of time will run without this process's kernels, so it takes the inline form."""
    library = context.active_code_library
    entry = simd_entry(Routine(graph), library) if simd and not context.aot_mode else inline_entry(graph, library)
    entry.add_to(library, "weak_odr")
    return entry.name


def _call(context: Any, builder: Any, name: str, values: Sequence[Any], result: Any) -> Any:
    prototype = ir.FunctionType(context.get_data_type(result), [x.type for x in values])
    function = cgutils.get_or_insert_function(builder.module, prototype, name)
    return context.get_data_as_value(builder, result, builder.call(function, values))
