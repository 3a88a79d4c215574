"""On the CPU, loops are split round calls of the JIT's code, which changes no bit."""

import platform

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._codegen.llvm.flat import imported_symbols
from nolibm.tinygrad import install

pytest.importorskip("tinygrad")

from tinygrad import Context, Tensor, UOp, Variable, codegen, dtypes
from tinygrad.dtype import AddrSpace
from tinygrad.uop.ops import AxisType, KernelInfo

from nolibm._frontends.tinygrad import batches

pytestmark = [
    pytest.mark.parametrize("device", ["CPU", "CPU:LLVM"], indirect=True),
    pytest.mark.skipif(platform.system() == "Windows", reason="there, kernels carry no helpers"),
]


@pytest.fixture
def split(monkeypatch):
    """The plans of the loops that have been split."""
    plans, write = [], batches._Batch.write
    monkeypatch.setattr(batches._Batch, "write", lambda self: plans.append(self.plan) or write(self))
    install()
    return plans


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(0).uniform(-4, 4, shape).astype(dtype)


def test_every_shape_has_the_bits_of_nolibms_functions(device, split, operands):
    @settings(max_examples=8, derandomize=True, deadline=None)
    @given(st.integers(5, 300), st.integers(2, 40), st.sampled_from(["float32", "float64"]))
    def compare(rows, columns, format):
        x = operands("sin", format, rows * columns)[0].reshape(rows, columns)
        scale = numbers(rows, 1, dtype=format)
        np.testing.assert_array_equal((Tensor(x) * Tensor(scale)).sin().numpy(), nolibm.sin(x * scale))

    compare()
    assert split


def test_calls_that_need_each_other_and_values_that_outlive_a_stage(device, split):
    x, y = numbers(2, 1001)
    product = Tensor(x) * Tensor(y)
    result = (product.exp().log2() ** product.cos()).maximum(product)
    expected = nolibm.pow(nolibm.log2(nolibm.exp(x * y)), nolibm.cos(x * y))
    usual = ~np.isnan(expected)
    np.testing.assert_array_equal(result.numpy()[usual], np.maximum(expected, x * y)[usual])
    assert [len(plan.stages) for plan in split] == [4]


def test_sums_on_either_side_of_a_call(device, split):
    a, b = numbers(64, 40).round(), numbers(40, 50).round()  # whole numbers, whose sums are exact in any order
    np.testing.assert_array_equal((Tensor(a) @ Tensor(b)).sin().numpy(), nolibm.sin(a @ b))
    x = numbers(37, 1001).round()
    np.testing.assert_array_equal(Tensor(x).exp2().sum(1).numpy(), np.exp2(x).sum(1))
    assert len(split) == 2


def test_short_inner_loops_join_the_loop_around_them(device, split):
    x, shift = numbers(101, 3), numbers(101, 1)
    np.testing.assert_array_equal((Tensor(x) + Tensor(shift)).exp().numpy(), nolibm.exp(x + shift))
    assert [len(plan.calls[0][0]) for plan in split] == [3]


def test_a_length_that_is_known_only_when_the_kernel_runs(device, split):
    x = numbers(700).round()
    for length in (1, 256, 257, 700):
        part = Tensor(x)[: Variable("length", 1, 700).bind(length)]
        assert part.exp2().sum().item() == np.exp2(x[:length]).sum()
    assert len(split) == 1


def test_a_tensor_that_is_updated_in_place(device, split):
    x = numbers(1000)
    tensor = Tensor(x).realize()
    np.testing.assert_array_equal(tensor.assign(tensor.tanh().maximum(tensor)).numpy(), np.maximum(nolibm.tanh(x), x))
    assert split


def test_a_recurrence_through_a_call_is_not_split(device, split):
    def kernel(out, x):
        i, state = UOp.range(50, 0, AxisType.REDUCE), UOp.placeholder((1,), dtypes.float32, 0, AddrSpace.REG)
        state = state.after(state[0].store(0.0))
        state = state.after(state[0].store((state.after(i)[0] + x[i]).sin()).end(i))
        return out[0].store(state[0]).sink(arg=KernelInfo(name="recurrence", opts_to_apply=()))

    x, expected = numbers(50), np.float32(0)
    for step in x:
        expected = nolibm.sin(expected + step)
    assert Tensor.custom_kernel(Tensor.empty(1), Tensor(x), fxn=kernel)[0].item() == expected
    assert not split


def test_a_kernel_imports_nothing(device, split):
    with Context(NOOPT=1):
        (call,) = (Tensor.empty(1000).exp() % Tensor.empty(1000)).schedule_linear().src
        *_, binary = codegen.do_to_program(call.src[0], device).src
    assert split and imported_symbols(binary.arg) == []
