"""Softmax and norms under nolibm.torch.install()."""

import math

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits

import nolibm

pytest.importorskip("torch")

import torch
from integrations.torch_checks import assert_like_stock, random, with_gradients
from torch.nn import functional

from nolibm.torch import install


@pytest.mark.parametrize("length", [1, 15, 16, 100, 1024, 9000, 70001])
def test_rows_have_the_bits_of_fused_formulas(length):
    @nolibm.fuse
    def softmax(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e * (1 / e.sum(axis=-1, keepdims=True))

    @nolibm.fuse
    def layer_norm(x, w):
        d = x - x.mean(axis=-1, keepdims=True)
        return d * nolibm.rsqrt((d * d).mean(axis=-1, keepdims=True) + 1e-5) * w

    for dtype in (torch.float32, torch.float64):  # only in float64 does a sum's order show
        x, w = random(3, length, dtype=dtype) * 30, random(length, dtype=dtype, seed=1)
        with install():
            assert_same_bits(x.softmax(-1).numpy(), softmax(x.numpy()))
            assert_same_bits(functional.layer_norm(x, [length], w).numpy(), layer_norm(x.numpy(), w.numpy()))


def test_narrow_rows_are_computed_in_float32():
    x = (random(5, 300) + 40).bfloat16()
    with install():
        for function in (lambda x: x.softmax(-1), lambda x: functional.layer_norm(x, [300]), lambda x: x.logsumexp(1)):
            assert torch.equal(function(x), function(x.float()).bfloat16())


ROWS = {
    "softmax": lambda x, w: (x * w).softmax(1),
    "log_softmax": lambda x, w: (x * w).mT.log_softmax(-1),
    "logsumexp": lambda x, w: (x * w).logsumexp((0, 2), keepdim=True),
    "layer_norm": lambda x, w: functional.layer_norm(x, w.shape, w, w * 2),
    "layer_norm without weights": lambda x, w: functional.layer_norm(x * w, [7]),
    "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w),
    "rms_norm of nothing": lambda x, w: functional.rms_norm(x[:0], w.shape, w),
    "activations": lambda x, w: functional.gelu(x).tanh() + functional.silu(w).sigmoid() + functional.softplus(x, 3, 2),
    "a wrong axis": lambda x, w: x.softmax(3),
    "a repeated axis": lambda x, w: x.logsumexp((1, 1)),
    "a wrong weight": lambda x, w: functional.layer_norm(x, [7], w),
    "a wrong shape": lambda x, w: functional.rms_norm(x, [5], w),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows_and_their_gradients_agree_with_pytorchs(name):
    x, w = random(3, 5, 7, dtype=torch.float64), random(5, 7, dtype=torch.float64, seed=1)
    assert_like_stock(lambda: with_gradients(ROWS[name], x, w), rtol=1e-12, atol=1e-13)


def test_rows_of_special_values():
    x = torch.tensor([[-np.inf, 0, 1], [-np.inf] * 3, [np.inf, 0, 1], [0, np.nan, 1], [-3e38, 3e38, 0], [-0.0] * 3])
    assert_like_stock(lambda: (x.softmax(1), x.log_softmax(1), x.logsumexp(1), x[:0].softmax(1), x[:, :0].logsumexp(1)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("norm", [functional.layer_norm, functional.rms_norm])
def test_a_norm_holds_on_the_whole_range(norm, dtype):
    """Scaling a row by a power of two changes nothing but its gradient, by the inverse."""
    limits, row = torch.finfo(dtype), torch.tensor([1.5, -1.5, 1.25, 1.5], dtype=dtype)
    top = math.frexp(limits.max)[1]
    scales = torch.tensor([[2.0**n] for n in (0, top - 1, top * 2 // 3, -top * 2 // 3, 8 - top)], dtype=dtype)
    with install():
        y, gradient = with_gradients(lambda x: norm(x, [4], eps=0.0), row * scales)
        right, unscaled = with_gradients(lambda x: norm(x, [4], eps=0.0), row.expand(5, 4))
        assert torch.equal(y, right)
        torch.testing.assert_close(gradient, unscaled / scales, rtol=4 * limits.eps, atol=4 * limits.eps * limits.tiny)
        assert norm(torch.tensor([1e25, -1e25] * 2, dtype=dtype), [4]).tolist() == pytest.approx([1, -1, 1, -1])
        assert not functional.layer_norm(torch.full([2, 4], limits.max, dtype=dtype), [4]).any()


def test_a_norm_keeps_pytorchs_layout():
    x = random(2, 3, 4, 5)
    for laid in (x.contiguous(memory_format=torch.channels_last), x.transpose(0, 1), x[:, ::2], x[:1].expand_as(x)):
        assert_like_stock(lambda: (functional.rms_norm(laid, [5]), functional.layer_norm(laid, [5])))  # noqa: B023


@pytest.mark.parametrize(("dtype", "gap"), [(torch.float32, 16.942385), (torch.float32, 80), (torch.float64, 600)])
def test_a_probability_near_one_keeps_its_distance_from_one(dtype, gap):
    x = torch.tensor([gap, 0], dtype=dtype, requires_grad=True)
    with gmpy2.context(precision=100):
        right = pytest.approx(float(gmpy2.log1p(gmpy2.exp(-x[0].item()))), rel=2 * torch.finfo(dtype).eps, abs=0)
    with install():
        y = x.log_softmax(0)[0]
        assert (-y.item(), (-x.detach()).logsumexp(0).item(), torch.autograd.grad(y, x)[0][0].item()) == (right,) * 3
