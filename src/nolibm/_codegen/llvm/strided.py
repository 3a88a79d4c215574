"""The inner loop of a NumPy ufunc around the array function: any strides, under the default floating-point mode."""

from nolibm._codegen.llvm.accesses import arguments, copy_elements
from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.gathered import branches, chunk_size, gathered_module
from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import stored_size, stored_type
from nolibm._codegen.llvm.text import Module
from nolibm._core.ir import Graph

_BUFFER = 256  # elements of each strided operand that are staged on the stack
LOOP = "ufunc_loop"
LOOP_PARAMETERS = "ptr %pointers, ptr %count, ptr %strides, ptr %data"


def loop_module(graph: Graph, machine: Machine) -> Module:
    """A module in which the function LOOP is the graph as the inner loop of a ufunc."""
    is_sorted = bool(branches(graph))
    module = (gathered_module if is_sorted else array_module)(graph, machine, "array")
    add_ufunc_loop(module, graph, machine, "array", LOOP, chunk_size(graph) if is_sorted else _BUFFER)
    return module


def add_ufunc_loop(
    module: Module, graph: Graph, machine: Machine, array_function: str, name: str, room: int = _BUFFER
) -> None:
    """Add `void name(char **pointers, intp *count, intp *strides, void *)`."""
    code = module.function(f"void @{name}({LOOP_PARAMETERS})")
    types, arity = (*graph.operand_types, *graph.result_types), len(graph.operand_types)
    buffers = [code.let(f"alloca [{room} x {stored_type(type)}], align 64") for type in types]
    sizes = [str(stored_size(type)) for type in types]
    n = code.let("load i64, ptr %count")
    pointers = [code.word("%pointers", k, "ptr") for k in range(len(types))]
    strides = [code.word("%strides", k) for k in range(len(types))]
    staged = [code.let(f"icmp ne i64 {stride}, {size}") for stride, size in zip(strides, sizes, strict=True)]
    chunk = n
    for flag in staged:
        chunk = code.let(f"select i1 {flag}, i64 {room}, i64 {chunk}")
    with in_default_mode(code, machine), code.chunks(n, chunk) as (i, count):
        arrays = [code.stepped(pointer, i, stride) for pointer, stride in zip(pointers, strides, strict=True)]
        for k in range(arity):  # a broadcast scalar fills its buffer only once
            filled = f"and i1 {code.let(f'icmp eq i64 {strides[k]}, 0')}, {code.let(f'icmp ne i64 {i}, 0')}"
            with code.when(code.let(f"select i1 {code.let(filled)}, i1 false, i1 {staged[k]}")):
                copy_elements(code, types[k], count, (arrays[k], strides[k]), (buffers[k], sizes[k]))
        used = [code.let(f"select i1 {f}, ptr {b}, ptr {a}") for f, b, a in zip(staged, buffers, arrays, strict=True)]
        code.do(f"call void @{array_function}{arguments(used, count)}")
        for k in range(arity, len(types)):
            with code.when(staged[k]):
                copy_elements(code, types[k], count, (buffers[k], sizes[k]), (arrays[k], strides[k]))
    code.do("ret void")
