"""The loops' side roads change no bit: pipelines, rare lanes, streamed results, and choices of instruction."""

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._codegen.llvm import loops
from nolibm._codegen.llvm.machine import native
from nolibm._codegen.llvm.shapes import Interleaving
from nolibm._codegen.llvm.strided import add_ufunc_loop
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import rare, sqrt, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ufunc import make_ufunc
from nolibm._math.blocks.bits import is_not_positive_normal
from nolibm._runtime.kernels import Kernel, compile_graph

MACHINES = {machine.vector_bits: machine for machine in (native().capped("avx2"), native())}
each_machine = pytest.mark.parametrize("machine", MACHINES.values(), ids=map(str, MACHINES))
each_format = pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
each_way = pytest.mark.parametrize("how", ["4", "1 x 3 pinned", "2 x 4 registers", "2 x 3 cache"])


def kernel_of(graph, machine, how):
    module = loops.array_module(graph, machine, "array", Interleaving.parse(how))
    add_ufunc_loop(module, graph, machine, "array", "ufunc_loop")
    code = Kernel.of_text(str(module), "ufunc_loop", machine)
    dtypes = [type.dtype for type in (*graph.input_types, *graph.output_types)]
    return make_ufunc("kernel", code.address, dtypes, len(graph.input_types), code)


def two_conditions(x, y):
    """Every repair differs from the usual result, and depends on both inputs."""
    first = rare(abs(x) > 100, x + y, lambda: x * y)
    return first, rare(y < -100, first - y, lambda: x - y)


@each_machine
@each_format
@each_way
def test_rare_lanes_at_every_density_even_in_place(machine, fmt, how):
    """From no marks, through batches of gathered lanes, to pages that the general loop takes whole."""
    graph, rng = trace("two", two_conditions, [fmt, fmt]), np.random.default_rng(0)
    kernel = kernel_of(graph, machine, how)
    size = 70_011  # more than one stretch of the usual loop
    for share in (0, 0.0005, 0.01, 0.06, 0.15, 1, np.arange(size) // 5000 % 2):
        x, y = rng.uniform(1, 2, (2, size)).astype(fmt.dtype)
        x[rng.random(x.size) < share] *= 1000
        y[rng.random(y.size) < share] *= -1000
        expected = tuple(interpret(graph, x, y))
        assert_same_bits(kernel(x, y), expected)
        assert_same_bits(kernel(x, y, out=(y, x)), expected)


@each_machine
@each_way
def test_every_short_length_and_a_result_that_trails_its_input(machine, how):
    """NumPy passes such an overlap straight to the loop. Nothing around the result may be written."""
    graph, rng = trace("first", lambda x: two_conditions(x, x)[0], [FLOAT64]), np.random.default_rng(0)
    kernel = kernel_of(graph, machine, how)
    for size in (*range(200), 3001):
        for behind in (0, 3, size + 1):
            room = rng.uniform(-102, 102, size + behind + 200)
            x, expected = room[100 + behind :][:size], room.copy()
            expected[100:][:size] = interpret(graph, x)[0]
            kernel(x, out=room[100:][:size])
            assert_same_bits(room, expected)


@each_machine
@each_format
def test_the_one_test_for_many_vectors_misses_no_lane_beside_its_limit(machine, fmt):
    limit = fmt.dtype.type(100.1)
    graph = trace("above", lambda x: rare(~(abs(x) <= float(limit)), x + 1, lambda: x * 0 - 1), [fmt])
    kernel = kernel_of(graph, machine, "4")
    for value in (np.nextafter(limit, 0), limit, np.nextafter(limit, np.inf), -2 * limit, np.inf, np.nan):
        x = np.ones((64, 256), fmt.dtype)
        np.fill_diagonal(x, value)
        with np.errstate(all="ignore"):
            assert_same_bits(kernel(x.ravel()), interpret(graph, x.ravel())[0])


@each_machine
@each_format
@each_way
def test_a_streamed_result_may_start_anywhere(machine, fmt, how, monkeypatch):
    monkeypatch.setattr(loops, "_STREAMED", 1024)
    graph = trace("first", lambda x, y: two_conditions(x, y)[0], [fmt, fmt])
    kernel, rng, size = kernel_of(graph, machine, how), np.random.default_rng(0), fmt.dtype.itemsize
    x, y = rng.uniform(-101, 101, (2, 3001)).astype(fmt.dtype)
    for offset in (*range(0, 64, size), 1):
        room = np.zeros(x.nbytes + 256, np.uint8)
        start = -room.ctypes.data % 64 + 64 + offset
        out = kernel(x, y, out=room[start : start + x.nbytes].view(fmt.dtype))
        assert_same_bits(out.copy(), interpret(graph, x, y)[0])
        assert not room[:start].any() and not room[start + x.nbytes :].any()


@pytest.mark.skipif("avx512dq" not in native().features, reason="needs AVX-512")
@each_format
@pytest.mark.parametrize("of", [lambda x: x, abs], ids=["x", "abs"])
def test_the_test_of_class_marks_all_but_positive_normal_numbers(fmt, of):
    graph = trace("class", lambda x: rare(is_not_positive_normal(of(x)), x.const(1), lambda: x.const(2)), [fmt])
    assert "fpclass" in str(loops.array_module(graph, native(), "array"))
    edges = np.array([0, fmt.encode(fmt.smallest_normal), fmt.overflow_bits], fmt.unsigned.dtype)
    bits = np.concatenate([edges - 1, edges, edges + 1])
    x = np.ones((2 * bits.size, 512), fmt.dtype)  # so few that only marked lanes are mended
    x[:, 5] = np.r_[bits, bits ^ fmt.sign_bit].view(fmt.dtype)
    assert_same_bits(compile_graph(graph, native())(x.ravel()), interpret(graph, x.ravel())[0])


@each_machine
@each_format
def test_roots_by_estimate_are_the_dividers(machine, fmt):
    """Beside squares of floats and of midpoints, in runs with no lane that would fall back on the divider."""
    rng, kernel = np.random.default_rng(0), compile_graph(trace("root", sqrt, [fmt]), machine)
    roots = np.r_[rng.uniform(1, 2, 1 << 16), np.ones(256), np.full(256, 2)].astype(fmt.dtype)
    near = np.r_[roots * roots, roots * np.nextafter(roots, 3)].view(fmt.signed.dtype)
    x = np.concatenate([near + step for step in (-1, 0, 1)]).view(fmt.dtype)
    anything = np.frombuffer(rng.bytes(1 << 18), fmt.dtype)
    with np.errstate(all="ignore"):
        for batch in (x, np.ldexp(x, fmt.emin + 2), np.ldexp(x, fmt.emin - 8), np.ldexp(x, fmt.emax - 3), anything):
            assert_same_bits(kernel(batch), np.sqrt(batch))


@each_machine
@each_way
@pytest.mark.parametrize("function", ["exp", "atan", "sin"])
def test_interleaving_changes_no_bit(machine, how, function):
    graph = nolibm.graph(function, "float64", ops="standard" if machine.has_fma else "minimal")
    x = np.random.default_rng(0).uniform(-8, 8, 1001)
    x[::97] *= 1e9
    assert_same_bits(kernel_of(graph, machine, how)(x), interpret(graph, x)[0])
