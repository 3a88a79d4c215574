"""On Intel's cores, the loops keep subnormal arguments out of their arithmetic."""

import ctypes
from dataclasses import replace

import numpy as np
import pytest
from array_checks import assert_same_bits
from selection import slow

import nolibm
from nolibm._codegen.llvm import subnormals
from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import native
from nolibm._core.formats import parse_format
from nolibm._core.ir.interpreter import interpret
from nolibm._math.constants import read
from nolibm._runtime.kernels import Kernel
from tools.tuning.subnormals import arguments, graphs, on_subnormals

FLAGS = """
define i32 @flags(ptr %x, ptr %y, i64 %n) {
  %word = alloca i32
  store i32 8064, ptr %word
  call void @llvm.x86.sse.ldmxcsr(ptr %word)
  call void @array(ptr %x, ptr %y, i64 %n)
  call void @llvm.x86.sse.stmxcsr(ptr %word)
  %flags = load i32, ptr %word
  ret i32 %flags
}
"""


def run(graph, x, cpu):
    """Returns the results, and whether the processor saw a subnormal operand."""
    machine, y = replace(native(), cpu=cpu), np.empty_like(x)
    kernel = Kernel.of_text(str(array_module(graph, machine, "array")) + FLAGS, "flags", machine)
    return y, bool(kernel.function(ctypes.c_int, *[ctypes.c_size_t] * 3)(x.ctypes.data, y.ctypes.data, x.size) & 2)


@pytest.mark.skipif(native().arch != "x86_64", reason="reads the flags of x86-64")
@pytest.mark.parametrize(
    ("function", "format", "ulp"),
    [("sin", "float32", 1), ("exp", "float64", 1), ("tanh", "float64", 3.5), ("cos", "float32", 0.5)],
)
def test_an_array_with_many_subnormals_puts_none_into_arithmetic(function, format, ulp):
    graph, rng = nolibm.graph(function, format, ulp=ulp), np.random.default_rng(0)
    tiny = rng.choice(arguments(parse_format(format), 1024), 20_003)
    for share in (1, 0.5):
        x = np.where(rng.random(tiny.size) < share, tiny, rng.uniform(-3, 3, tiny.size).astype(format))
        y, saw_one = run(graph, x, "x86-64")
        assert_same_bits(y, interpret(graph, x)[0])
        assert not saw_one
    assert run(graph, tiny, "znver1")[1]


@slow
def test_what_is_stored_is_what_the_shipped_graphs_give():
    """After a recipe changes, run `python -m tools.tuning subnormals`."""
    assert {g.digest: result for g in graphs() if (result := on_subnormals(g, 64))} == read(subnormals.KNOWN)
