"""A graph as LLVM functions that Numba links into its own code.

`NAME.K(inputs)` gives result K, and is always inlined. In the scalar form it is the graph itself, with branches to the
rare paths, which stop LLVM from vectorising a loop. In the SIMD form it calls a function that has vector variants, as
SVML's functions had: the loop vectoriser then calls our own vector code, with its permutes and its any-lane tests.
"""

from dataclasses import replace

from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare, stored_type
from nolibm._codegen.llvm.text import Module, Register, vector_type
from nolibm._core.formats import BOOL
from nolibm._core.ir import Graph

_PURE = "willreturn memory(none)"  # reading constant tables does not count as using memory


def linkable_module(graph: Graph, machine: Machine, name: str, *, simd: bool) -> str:
    module, graph, variants = new_module(machine), prepare(graph, machine), []
    for k, output in enumerate(graph.outputs):
        single, entry = replace(graph, outputs=(output,)), f"{name}.{k}"
        if simd:
            variants += _define_with_variants(module, single, machine, entry)
        else:
            _define(module, single, machine, entry, 0, "alwaysinline")
    if not variants:
        return str(module)
    # Nothing calls a variant until the vectoriser has run, so each must be kept from being deleted.
    used = f"[{len(variants)} x ptr] [{', '.join(f'ptr @{variant}' for variant in variants)}]"
    return f'{module}@llvm.compiler.used = appending global {used}, section "llvm.metadata"\n'


def _parameters(graph: Graph, lanes: int) -> list[Register]:
    return [Register(stored_type(type), lanes, f"%x{k}") for k, type in enumerate(graph.input_types)]


def _prototype(graph: Graph, name: str, lanes: int) -> str:
    result = vector_type(stored_type(graph.output_types[0]), lanes)
    return f"{result} @{name}({', '.join(map(str, _parameters(graph, lanes)))})"


def _define(module: Module, graph: Graph, machine: Machine, name: str, lanes: int, inlining: str) -> None:
    code = module.function(f"weak_odr {_prototype(graph, name, lanes)}", f"{inlining} {_PURE}")
    typed = zip(_parameters(graph, lanes), graph.input_types, strict=True)
    inputs = [code.binary("icmp ne", x, 0) if type is BOOL else x for x, type in typed]
    ((result,),) = Evaluator(code, graph, machine, [inputs]).run_all()
    code.do(f"ret {code.convert('zext', result, 'i8') if graph.output_types[0] is BOOL else result}")


def _define_with_variants(module: Module, graph: Graph, machine: Machine, name: str) -> list[str]:
    """Define a variant for a full register of each width of element that the rest of the loop may have.

    On most processors with AVX-512, LLVM prefers 256-bit registers.
    """
    registers = {machine.vector_bits, min(machine.vector_bits, 256)}
    widths = {lanes for size in registers for bits in (32, 64) if (lanes := size // bits) >= 2}
    variants = {lanes: f"{name}.v{lanes}" for lanes in sorted(widths)}
    for lanes, variant in {0: f"{name}.scalar", **variants}.items():
        _define(module, graph, machine, variant, lanes, "noinline")
    shape = "v" * len(graph.input_types)
    mappings = ",".join(f"_ZGV_LLVM_N{lanes}{shape}_{name}.scalar({variant})" for lanes, variant in variants.items())
    code = module.function(f"weak_odr {_prototype(graph, name, 0)}", f"alwaysinline {_PURE}")
    result = code.let(f'call {_prototype(graph, f"{name}.scalar", 0)} "vector-function-abi-variant"="{mappings}"')
    code.do(f"ret {stored_type(graph.output_types[0])} {result}")
    return list(variants.values())
