"""The inner loop of a NumPy ufunc around the array function: any strides, under the default floating-point mode."""

from collections.abc import Iterator
from contextlib import contextmanager

from nolibm._codegen.llvm.loops import arguments, array_module, copy_elements
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import stored_size, stored_type
from nolibm._codegen.llvm.text import Builder, Module, Register
from nolibm._core.ir import Graph

_BUFFER = 256  # elements of each strided operand that are staged on the stack
_DEFAULT_MXCSR = 0x1F80  # round to nearest, keep subnormals, mask every exception
LOOP = "ufunc_loop"
LOOP_PARAMETERS = "ptr %pointers, ptr %count, ptr %strides, ptr %data"


def loop_module(graph: Graph, machine: Machine) -> Module:
    """A module in which the function LOOP is the graph as the inner loop of a ufunc."""
    module = array_module(graph, machine, "array")
    add_ufunc_loop(module, graph, machine, "array", LOOP)
    return module


def add_ufunc_loop(module: Module, graph: Graph, machine: Machine, array_function: str, name: str) -> None:
    """Add `void name(char **pointers, intp *count, intp *strides, void *)`."""
    code = module.function(f"void @{name}({LOOP_PARAMETERS})")
    types, arity = (*graph.input_types, *graph.output_types), len(graph.input_types)
    buffers = [code.let(f"alloca [{_BUFFER} x {stored_type(type)}], align 64") for type in types]
    sizes = [str(stored_size(type)) for type in types]
    n = code.let("load i64, ptr %count")
    pointers = [code.let(f"load ptr, ptr {code.offset('%pointers', 'ptr', k)}") for k in range(len(types))]
    strides = [code.let(f"load i64, ptr {code.offset('%strides', 'i64', k)}") for k in range(len(types))]
    staged = [code.let(f"icmp ne i64 {stride}, {size}") for stride, size in zip(strides, sizes, strict=True)]
    chunk = n
    for flag in staged:
        chunk = code.let(f"select i1 {flag}, i64 {_BUFFER}, i64 {chunk}")

    def step(i: str) -> str:
        count = code.smaller(code.let(f"sub i64 {n}, {i}"), chunk)
        arrays = [code.offset(p, "i8", code.let(f"mul i64 {i}, {s}")) for p, s in zip(pointers, strides, strict=True)]
        for k in range(arity):  # a broadcast scalar fills its buffer only once
            filled = f"and i1 {code.let(f'icmp eq i64 {strides[k]}, 0')}, {code.let(f'icmp ne i64 {i}, 0')}"
            with code.when(code.let(f"select i1 {code.let(filled)}, i1 false, i1 {staged[k]}")):
                copy_elements(code, types[k], count, (arrays[k], strides[k]), (buffers[k], sizes[k]))
        used = [code.let(f"select i1 {f}, ptr {b}, ptr {a}") for f, b, a in zip(staged, buffers, arrays, strict=True)]
        code.do(f"call void @{array_function}{arguments(used, count)}")
        for k in range(arity, len(types)):
            with code.when(staged[k]):
                copy_elements(code, types[k], count, (buffers[k], sizes[k]), (arrays[k], strides[k]))
        return count

    with in_default_mode(code, machine):
        code.loop(n, step)
    code.do("ret void")


@contextmanager
def in_default_mode(code: Builder, machine: Machine) -> Iterator[None]:
    """Run the block's code in the default floating-point mode.

    Afterwards the caller's mode and exception flags are restored, so that NumPy finds nothing to warn of.
    """
    if machine.arch == "x86_64":
        saved, default = (Register("ptr", 0, code.let("alloca i32")) for _ in range(2))
        code.do(f"store i32 {_DEFAULT_MXCSR}, {default}")
        code.intrinsic("llvm.x86.sse.stmxcsr", "void", saved)
        code.intrinsic("llvm.x86.sse.ldmxcsr", "void", default)
        yield
        code.intrinsic("llvm.x86.sse.ldmxcsr", "void", saved)
    else:
        kept = {r: Register("i64", 0, code.intrinsic(f"llvm.aarch64.get.{r}", "i64")) for r in ("fpcr", "fpsr")}
        code.intrinsic("llvm.aarch64.set.fpcr", "void", Register("i64", 0, "0"))
        yield
        for register, value in kept.items():
            code.intrinsic(f"llvm.aarch64.set.{register}", "void", value)
