"""The shape of what is printed for calls and loops. Each target's own tests run the probes that have them."""

import ctypes
from dataclasses import replace

import pytest
from emit.cases import assert_same_bits, blank_outputs, inputs, probes
from emit.loaders import call as call_array
from emit.loaders import symbol
from emit.test_c import COMPILERS, NATIVE, build

import nolibm
from nolibm._codegen.routine import Routine
from nolibm._core.formats import FLOAT32, UINT32
from nolibm._core.ir import call, loop, trace, where

TARGETS = [(to, False) for to in ("c", "cuda", "opencl", "rust", "js", "glsl", "wgsl", "mlir", "triton")]
TARGETS += [(to, True) for to in ("c", "glsl", "wgsl")]
each_target = pytest.mark.parametrize(("to", "soft_float"), TARGETS)


@each_target
def test_a_loop_is_not_unrolled(to, soft_float):
    graph = trace("f", lambda n: loop(50, lambda m: (m == 0, m * 201), [n]), [UINT32])
    text = nolibm.emit(graph, to=to, soft_float=soft_float).partition("_vector(")[0]  # MLIR's vectors cannot stop
    assert "while" in text
    assert 1 <= text.partition("\n\n")[2].count("201") <= 2  # NAME_usual has it too


@each_target
def test_a_callee_is_written_once_whatever_its_name(to, soft_float):
    callee = replace(trace("", lambda m: m * 201, [UINT32]), function='*/ "{0}" $x__y')

    def three_calls(n):
        return where(n == 0, call(callee, n + 1)[0], call(callee, *call(callee, n))[0])

    text = nolibm.emit(trace("f", three_calls, [UINT32]), to=to, soft_float=soft_float)
    assert text.count(f"0_x_y_{callee.digest}(") == 4


@pytest.mark.parametrize("compiler", COMPILERS)
def test_headers_share_a_callee_and_the_inline_form_keeps_its_bits(compiler, tmp_path):
    graph = next(graph for graph in probes() if graph.function == "structured")
    (tmp_path / "first.h").write_text(nolibm.emit(graph, to="c", header_only=True))
    other = trace("other", lambda x, n: graph.expand(x * 2, n), [FLOAT32, UINT32])
    (tmp_path / "second.h").write_text(nolibm.emit(other, to="c", header_only=True))
    source = """#include "first.h"
        #include "second.h"
        void each(const float *x, const uint32_t *n, float *a, uint32_t *b, float *c, float *d, size_t count) {
            for (size_t i = 0; i < count; ++i) nolibm_structured_float32_inline(x[i], n[i], a + i, b + i, c + i, d + i);
        }
        int test(void) { return nolibm_structured_float32_self_test() || nolibm_other_float32_self_test(); }\n"""
    library, outputs = ctypes.CDLL(str(build(tmp_path, source, compiler, "-O3", NATIVE))), blank_outputs(graph)
    call_array(symbol(library, "each"), *inputs(graph), *outputs, len(outputs[0]))
    assert_same_bits(Routine("inline", graph), outputs)
    assert library.test() == 0
