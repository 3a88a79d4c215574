"""A kernel that signals the floating-point exceptions of the C library's function.

NumPy reads them after a ufunc made by `vectorize` has run. A graph computes its usual path on every input, and would
signal, for example, an invalid operation for exp(-inf) and nothing for log(0).
"""

from collections.abc import Sequence

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare
from nolibm._codegen.llvm.text import Builder, Module, Register, vector_type
from nolibm._core.formats import parse_format
from nolibm._core.ir import Graph
from nolibm._frontends.numpy.flagged import raise_flags


def write_with_exceptions(
    code: Builder, graph: Graph, flagged: Graph, machine: Machine, operands: Sequence[Register]
) -> None:
    """Write a function's body. Its usual path leaves for a careful function before it can signal anything.

    That is at a rare condition, and at an argument that is NaN or so large that a sum of squares may overflow.
    """
    fmt = parse_format(graph.input_types[0])
    sizes = [code.binary("and", code.convert("bitcast", x, f"i{fmt.bits}"), fmt.sign_bit - 1) for x in operands]
    too_large = code.any([code.binary("icmp sgt", size, fmt.encode(2.0 ** (fmt.emax // 2))) for size in sizes])
    code.divert(too_large, "leave")
    evaluator = Evaluator(code, prepare(graph, machine), machine, [operands])
    ((result,),) = evaluator.run_usual(lambda test: code.divert(test, "leave"))
    code.do(f"ret {result}")
    code.start("leave")
    code.do(f"ret {result.type} {code.call(result.type, '@careful', *operands)}")
    _define_careful(code.module, flagged, machine, operands)


def _define_careful(module: Module, flagged: Graph, machine: Machine, operands: Sequence[Register]) -> None:
    """The whole graph is a function of its own, since LLVM would move its arithmetic past a change of the flags."""
    shape, parameters = operands[0], ", ".join(map(str, operands))
    pair = f"{{{shape.type}, {vector_type('i8', shape.lanes)}}}"
    code = module.function(f"internal {pair} @whole({parameters})", "noinline")
    ((result, flags),) = Evaluator(code, prepare(flagged, machine), machine, [operands]).run_all()
    half = code.let(f"insertvalue {pair} poison, {result}, 0")
    code.do(f"ret {pair} {code.let(f'insertvalue {pair} {half}, {flags}, 1')}")

    code = module.function(f"internal {shape.type} @careful({parameters})", "noinline")
    code.do("%sink = alloca double")
    with in_default_mode(code, machine):
        both = code.call(pair, "@whole", *operands)
    flags = flags._replace(name=code.let(f"extractvalue {pair} {both}, 1"))
    raise_flags(code, flags if flags.lanes else code.spread(flags, 1))
    code.do(f"ret {shape.type} {code.let(f'extractvalue {pair} {both}, 0')}")
