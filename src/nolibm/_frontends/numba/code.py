"""A graph with one result, as LLVM code for Numba.

Numba's code calls an entry that is always inlined. In the inline form the entry is the graph itself, with branches to
the rare paths, which stop LLVM from vectorising a loop. In the SIMD form it calls a scalar kernel that has vector
variants, as SVML's functions had. The loop vectoriser then calls our vector kernel, with its permutes and its any-lane
tests. Kernels are compiled apart from Numba's code, which would otherwise compile them again in every caller.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare, stored_type
from nolibm._codegen.llvm.text import Builder, Module, Register, literal, splat, vector_type
from nolibm._core.formats import BOOL, parse_format
from nolibm._core.ir import Graph
from nolibm._frontends.numba.exceptions import write_with_exceptions

KERNEL = "kernel"
_PURE = "willreturn speculatable memory(none)"  # reading constant tables does not count as using memory


class Shortcut(NamedTuple):
    """A cheaper graph that gives the same bits wherever the last argument has this value, a zero or a power of two."""

    value: float
    graph: Graph


def vector_widths(graph: Graph, machine: Machine) -> list[int]:
    """The lanes of each variant. The first fills a register, and is the vector kernel.

    LLVM takes fewer lanes in a loop that also has wider elements, or if it prefers 256-bit registers.
    """
    bits = max(32, *(type.bits for type in (*graph.input_types, *graph.output_types)))
    fewest, most = min(machine.vector_bits, 256) // 64, machine.vector_bits // bits
    return [lanes for lanes in (16, 8, 4, 2) if fewest <= lanes <= most]


class Routine(NamedTuple):
    """What a pair of kernels computes. `flagged` is the graph with a second result, the exceptions to signal."""

    graph: Graph
    flagged: Graph | None = None
    shortcuts: Sequence[Shortcut] = ()

    @property
    def name(self) -> str:
        return f"nolibm.simd.{(self.flagged or self.graph).digest}"


def kernel_module(routine: Routine, machine: Machine, lanes: int) -> Module:
    module, graph = new_module(machine), routine.graph
    # Aligning the stack on every call would cost more than a short kernel's arithmetic.
    module.attributes = " ".join(word for word in module.attributes.split() if not word.startswith("alignstack"))
    code = module.function(_prototype(graph, KERNEL, lanes))
    _take_shortcuts(code, routine, machine, lanes)
    if routine.flagged is None:
        code.do(f"ret {_evaluate(code, graph, machine, lanes)}")
    else:
        write_with_exceptions(code, graph, routine.flagged, machine, _parameters(graph, lanes))
    return module


def inline_module(graph: Graph, machine: Machine, name: str, linkage: str) -> str:
    module = new_module(machine)
    code = module.function(f"{linkage} {_prototype(graph, name, 0)}", f"alwaysinline {_PURE}")
    code.do(f"ret {_evaluate(code, graph, machine, 0)}")
    return str(module)


def simd_module(routine: Routine, machine: Machine, name: str, linkage: str, *, folds: bool) -> str:
    """The entry and the other variants. They call the kernels, `NAME.v0` and `NAME.vLANES`, which are only declared.

    The kernels look for the shortcuts. So does the entry if it `folds`, which suits a constant argument.
    """
    module, graph, widths = new_module(machine), routine.graph, vector_widths(routine.graph, machine)
    scalar, shape, variants = f"{routine.name}.v0", "v" * len(graph.input_types), {}
    for lanes in (0, widths[0]):
        kernel = f"{routine.name}.v{lanes}"
        module.declarations[kernel] = f"declare {_prototype(graph, kernel, lanes)} nounwind {_PURE}"
    for lanes in widths:
        variants[f"N{lanes}"] = _define_variant(module, routine, lanes, widths[0], masked=False)
        variants[f"M{lanes}"] = _define_variant(module, routine, lanes, widths[0], masked=True)
    code = module.function(f"{linkage} {_prototype(graph, name, 0)}", f"alwaysinline {_PURE}")
    if folds:
        _take_shortcuts(code, routine, machine, 0)
    mappings = ",".join(f"_ZGV_LLVM_{kind}{shape}_{scalar}({variant})" for kind, variant in variants.items())
    result = code.let(f'call {_prototype(graph, scalar, 0)} "vector-function-abi-variant"="{mappings}"')
    code.do(f"ret {stored_type(graph.output_types[0])} {result}")
    # Nothing calls a variant until the vectoriser has run, so each must be kept from being deleted.
    used = f"[{len(variants)} x ptr] [{', '.join(f'ptr @{variant}' for variant in variants.values())}]"
    return f'{module}@llvm.compiler.used = appending global {used}, section "llvm.metadata"\n'


def _define_variant(module: Module, routine: Routine, lanes: int, full: int, *, masked: bool) -> str:
    """Lanes that are missing or masked off repeat a live one, so they take no rare path and signal nothing.

    LLVM calls a masked variant under a condition, as in `log(x) if x > 0 else 0`.
    """
    name, graph = f"{routine.name}.{'m' if masked else 'v'}{lanes}", routine.graph
    if lanes == full and not masked:
        return name
    operands, mask = _parameters(graph, lanes), Register("i1", lanes, "%mask")
    result = Register(stored_type(graph.output_types[0]), lanes, "zeroinitializer")
    parameters = ", ".join(map(str, [*operands, mask] if masked else operands))
    code = module.function(f"weak_odr {result.type} @{name}({parameters})", f"noinline {_PURE}")
    if masked:
        with code.when(_none(code, mask)):
            code.give(result)
        live = code.convert("bitcast", mask, f"i{lanes}", 0)
        first = live._replace(name=code.intrinsic(f"llvm.cttz.i{lanes}", live.type, live, Register("i1", 0, "true")))
        spare = [Register(x.element, 0, code.let(f"extractelement {x}, {first}")) for x in operands]
        operands = [code.select(mask, x, code.spread(other, lanes)) for x, other in zip(operands, spare, strict=True)]
    filled = [code.shuffle(x, x, [k % lanes for k in range(full)]) for x in operands]
    result = result._replace(lanes=full)
    result = result._replace(name=code.call(result.type, f"@{routine.name}.v{full}", *filled))
    code.do(f"ret {code.shuffle(result, result, range(lanes))}")
    return name


def _parameters(graph: Graph, lanes: int) -> list[Register]:
    return [Register(stored_type(type), lanes, f"%x{k}") for k, type in enumerate(graph.input_types)]


def _prototype(graph: Graph, name: str, lanes: int) -> str:
    result = vector_type(stored_type(graph.output_types[0]), lanes)
    return f"{result} @{name}({', '.join(map(str, _parameters(graph, lanes)))})"


def _evaluate(code: Builder, graph: Graph, machine: Machine, lanes: int) -> Register:
    typed = zip(_parameters(graph, lanes), graph.input_types, strict=True)
    inputs = [code.binary("icmp ne", x, 0) if type is BOOL else x for x, type in typed]
    ((result,),) = Evaluator(code, prepare(graph, machine), machine, [inputs]).run_all()
    return code.convert("zext", result, "i8") if graph.output_types[0] is BOOL else result


def _take_shortcuts(code: Builder, routine: Routine, machine: Machine, lanes: int) -> None:
    """Return early if every lane has one shortcut's value. One test first rules out all but zeros and powers of two."""
    graph, _, shortcuts = routine
    if not shortcuts:
        return
    last, fmt = _parameters(graph, lanes)[-1], parse_format(graph.input_types[-1])
    fraction = code.binary("and", code.convert("bitcast", last, f"i{fmt.bits}"), (1 << fmt.mantissa_bits) - 1)
    with code.when(_none(code, code.binary("icmp ne", fraction, 0))):
        for value, shorter in shortcuts:
            wanted = splat(last.element, lanes, literal(fmt, fmt.encode(value)))
            with code.when(_none(code, code.binary("fcmp une", last, wanted))):
                code.give(_evaluate(code, shorter, machine, lanes))


def _none(code: Builder, mask: Register) -> str:
    return code.let(f"xor i1 {code.any([mask])}, true")
