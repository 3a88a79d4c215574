"""The loops' side roads change no bit: the queue of rare lanes, streamed results, and other choices of instruction."""

import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm
from nolibm._codegen.llvm import loops
from nolibm._codegen.llvm.machine import native
from nolibm._codegen.llvm.strided import add_ufunc_loop
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import rare, sqrt, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ufunc import make_ufunc
from nolibm._runtime.kernels import Kernel, compile_graph

MACHINES = {machine.vector_bits: machine for machine in (native().capped("avx2"), native())}
each_machine = pytest.mark.parametrize("machine", MACHINES.values(), ids=map(str, MACHINES))
each_format = pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)


def kernel_of(graph, machine, copies):
    module = loops.array_module(graph, machine, "array", copies)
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
@pytest.mark.parametrize("copies", [1, 4, 8])
def test_rare_lanes_at_every_density_even_in_place(machine, fmt, copies):
    """From a queue that never fills, through one that overflows, to blocks that it refuses."""
    graph, rng = trace("two", two_conditions, [fmt, fmt]), np.random.default_rng(0)
    kernel = kernel_of(graph, machine, copies)
    for share in (0, 0.0005, 0.01, 0.06, 0.15, 1):
        x, y = rng.uniform(1, 2, (2, 20_011)).astype(fmt.dtype)
        x[rng.random(x.size) < share] *= 1000
        y[rng.random(y.size) < share] *= -1000
        expected = tuple(interpret(graph, x, y))
        assert_same_bits(kernel(x, y), expected)
        assert_same_bits(kernel(x, y, out=(y, x)), expected)


@each_machine
@each_format
def test_the_one_test_for_many_vectors_misses_no_lane_beside_its_limit(machine, fmt):
    limit = fmt.dtype.type(100.1)
    graph = trace("above", lambda x: rare(~(abs(x) <= float(limit)), x + 1, lambda: x * 0 - 1), [fmt])
    kernel = kernel_of(graph, machine, 4)
    for value in (np.nextafter(limit, 0), limit, np.nextafter(limit, np.inf), -2 * limit, np.inf, np.nan):
        x = np.ones((64, 256), fmt.dtype)
        np.fill_diagonal(x, value)
        with np.errstate(all="ignore"):
            assert_same_bits(kernel(x.ravel()), interpret(graph, x.ravel())[0])


@each_machine
@each_format
def test_a_streamed_result_may_start_anywhere(machine, fmt, monkeypatch):
    monkeypatch.setattr(loops, "_STREAMED", 1024)
    graph = trace("first", lambda x, y: two_conditions(x, y)[0], [fmt, fmt])
    kernel, rng, size = kernel_of(graph, machine, None), np.random.default_rng(0), fmt.dtype.itemsize
    x, y = rng.uniform(-101, 101, (2, 3001)).astype(fmt.dtype)
    for offset in (*range(0, 64, size), 1):
        room = np.zeros(x.nbytes + 256, np.uint8)
        start = -room.ctypes.data % 64 + 64 + offset
        out = kernel(x, y, out=room[start : start + x.nbytes].view(fmt.dtype))
        assert_same_bits(out.copy(), interpret(graph, x, y)[0])
        assert not room[:start].any() and not room[start + x.nbytes :].any()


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
@pytest.mark.parametrize("copies", [1, 2, 8])
@pytest.mark.parametrize("function", ["exp", "atan", "sin"])
def test_interleaving_changes_no_bit(machine, copies, function):
    graph = nolibm.graph(function, "float64", ops="standard" if machine.has_fma else "minimal")
    x = np.random.default_rng(0).uniform(-8, 8, 1001)
    x[::97] *= 1e9
    assert_same_bits(kernel_of(graph, machine, copies)(x), interpret(graph, x)[0])
