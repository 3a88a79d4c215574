"""Complex values in a formula, and how they become the pairs of reals that a graph has.

Only an input and the step "complex" have a complex type, and the steps "real" and "imag" take it apart. A complex
function is called on parts, under a name such as "complex exp", or "complex pow 3" for a constant exponent.
"""

from collections.abc import Sequence
from dataclasses import replace

from nolibm._core.formats import Complex, Type, complex_of, parts_of
from nolibm._core.ir import Accuracy, Graph, OpSet, Tracer, Value, trace
from nolibm._core.ir.graph import Pairs, split_types
from nolibm._frontends.fuse.steps import convert
from nolibm._math.catalog.complex import build_complex, with_constant_exponent
from nolibm._math.functions import COMPLEX, ComplexFunction

SIDES = ("real", "imag")


def call_name(function: ComplexFunction, exponent: int | None = None) -> str:
    return f"complex {function.name}" + ("" if exponent is None else f" {exponent}")


def called(function: str | Graph) -> ComplexFunction | None:
    """The complex function that a call applies, if it applies one."""
    return COMPLEX[function.split()[1]] if isinstance(function, str) and function.startswith("complex ") else None


def graph_of_call(name: str, part: Type, accuracy: Accuracy, ops: OpSet) -> Graph:
    _, function, *exponent = name.split()
    graph = build_complex(COMPLEX[function], complex_of(part), accuracy, ops)
    return with_constant_exponent(graph, int(exponent[0])) if exponent else graph


def in_parts(formula: Graph) -> Graph:
    """The same formula on real values alone."""
    if not any(isinstance(node.type, Complex) for node in formula.nodes):
        return formula
    tracer, positions = Tracer(), iter(range(len(split_types(formula.input_types))))
    inputs = [[tracer.input(part, next(positions)) for part in parts_of(type)] for type in formula.input_types]
    values: list[list[Value]] = []
    for node in formula.nodes:
        args, name = [values[arg] for arg in node.args], getattr(node.callee, "name", node.op)
        if name == "input":
            values.append(inputs[node.position])
        elif name in SIDES:
            values.append([args[0][SIDES.index(name)]])
        elif name in ("complex", "like"):  # the first operand of "like" gives only a shape
            values.append([arg[0] for arg in args[-len(parts_of(node.type)) :]])
        else:
            values.append([tracer.copy(node, [arg[0] for arg in args])])
    split = tracer.finish(formula.function, [part for output in formula.outputs for part in values[output]])
    return replace(split, pairs=Pairs.of(formula.input_types, formula.output_types))


def converting(graph: Graph, operands: Sequence[Type], results: Sequence[Type]) -> Graph:
    """The graph for operands and results of other types. A complex one cannot become real."""

    def converted(values: Sequence[Value], old: Sequence[Type], new: Sequence[Type]) -> list[Value]:
        given, parts = iter(values), []
        for source, target in zip(old, new, strict=True):
            parts += [convert(next(given), parts_of(target)[0]) for _ in parts_of(source)]
            if isinstance(target, Complex) and not isinstance(source, Complex):
                parts.append(parts[-1].const(0))
        return parts

    def body(*inputs: Value) -> list[Value]:
        return converted(graph.expand(*converted(inputs, operands, graph.operand_types)), graph.result_types, results)

    return replace(trace(graph.function, body, split_types(operands)), pairs=Pairs.of(operands, results))
