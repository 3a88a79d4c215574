"""This folder is not called `tinygrad`, since tests/ is on the path and would then pass for the package."""

import shutil

import numpy as np
import pytest

import nolibm.tinygrad
from nolibm._core.formats import FORMATS
from nolibm._core.ir.interpreter import interpret


@pytest.fixture(autouse=True)
def tinygrad():
    """tinygrad on its CPU device, without disk cache or workers, and left as it was found."""
    module = pytest.importorskip("tinygrad")
    if not shutil.which("clang"):
        pytest.skip("tinygrad's CPU device needs clang")
    with module.Context(DEV="CPU", CACHELEVEL=0, PARALLEL=0):
        yield module
        nolibm.tinygrad.uninstall()


@pytest.fixture
def device(request, tinygrad):
    """The renderer of the device that the test names, which becomes the default."""
    with tinygrad.Context(DEV=request.param):
        try:
            renderer = tinygrad.Device.default.renderer
        except Exception as error:  # tinygrad raises whatever its missing library does
            pytest.skip(f"tinygrad cannot open {request.param}: {error}")
        yield renderer


@pytest.fixture
def operands():
    """Arguments of a function: special values, then random bit patterns between ordinary numbers."""

    def make(function, format, count=1024):
        fmt, random = FORMATS[format], np.random.default_rng(0)
        x = np.frombuffer(random.bytes(count * fmt.bits // 8), fmt.dtype).copy()
        x[::2] = random.uniform(-12, 12, x[::2].size)
        x[:10] = [0, -0.0, np.inf, -np.inf, np.nan, 1, -1, fmt.largest, fmt.smallest, -fmt.smallest_normal]
        return (x, np.roll(x, 2).round(1)) if function == "pow" else (x,)

    with np.errstate(all="ignore"):
        yield make


@pytest.fixture
def assert_bits():
    """That an array is what a graph gives on these inputs, to the bit. All NaNs are one."""

    def compare(result, graph, *inputs, where=True):
        (expected,) = interpret(graph, *inputs)
        assert result.dtype == expected.dtype
        unsigned = f"u{result.itemsize}"
        with np.errstate(invalid="ignore"):
            wrong = (
                (result.view(unsigned) != expected.view(unsigned)) & ~(np.isnan(result) & np.isnan(expected)) & where
            )
        assert not wrong.any(), (
            f"{graph}: {[x[wrong][0] for x in inputs]} gave {result[wrong][0]!r}, not {expected[wrong][0]!r}"
        )

    return compare
