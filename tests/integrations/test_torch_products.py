"""Matrix products and convolutions under nolibm.torch.install()."""

import math
from functools import partial
from random import Random

import pytest
from array_checks import assert_same_bits
from selection import EVERYTHING

import nolibm

pytest.importorskip("torch")

import torch
from integrations.torch_checks import assert_like_stock, random, with_gradients
from torch.nn import functional

from nolibm.torch import install


def same_bits(actual, expected):
    assert actual.dtype is expected.dtype
    assert_same_bits(actual.detach().double().numpy(), expected.detach().double().numpy())


def product(a, b):
    """nolibm.matmul's sums, before they are rounded to a narrow format."""
    wide = torch.promote_types(a.dtype, torch.float32)
    return torch.as_tensor(nolibm.matmul(a.to(wide).numpy(), b.to(wide).numpy()))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_every_spelling_has_nolibms_bits(dtype):
    a, b, bias = random(40, 600, dtype=dtype), random(70, 600, dtype=dtype, seed=1).T, random(70, dtype=dtype)
    right, zeros = product(a, b), torch.zeros(40, 70, dtype=dtype)
    with install():
        results = [a @ b, torch.mm(a, b, out=a.new_empty(0)), torch.einsum("ik,kj", a, b), zeros.clone().addmm_(a, b)]
        results += [torch.bmm(a.view(2, 20, 600), b.expand(2, 600, 70)).flatten(0, 1), torch.stack([x @ b for x in a])]
        results += [torch.stack([a @ y for y in b.T], 1), torch.addmm(zeros * math.nan, a, b, beta=0)]
        results += [torch.addbmm(zeros, a.view(40, 2, 300).transpose(0, 1), b.reshape(2, 300, 70))]
        for result in results:
            same_bits(result, right.to(dtype))
        same_bits(a[3].dot(b[:, 5]), right[3, 5].to(dtype))
        same_bits(functional.linear(a, b.T, bias), (right + bias).to(dtype))
        same_bits(torch.addmm(bias, a, b, beta=3, alpha=0.3), (right * 0.3 + bias.to(right.dtype) * 3).to(dtype))
        same_bits(torch.addmv(bias[:40], a, b[:, 0]), (right[:, 0] + bias[:40]).to(dtype))


def test_errors_and_empty_products_stay_pytorchs():
    a, choose = random(2, 3, 3), Random(0).choice
    operands = [a, a[:1], a[0], a[0], a[0, :2], a[0, :, :1], a[0, 0], a[0, 0, 0], a[0, :0], a[0, :, :0], a[0].double()]
    operands += [a[0].T, a[0].long(), a[0, 0].expand(3, 3)]
    arities = {"mm": 2, "bmm": 2, "mv": 2, "dot": 2, "addmm": 3, "addmv": 3, "baddbmm": 3, "addbmm": 3}
    calls = [
        partial(getattr(torch, name), *(choose(operands) for _ in range(arity)))
        for name, arity in arities.items()
        for _ in range(150)
    ]
    assert_like_stock(*calls)


def test_a_tensor_whose_storage_was_freed_is_refused():
    a = random(9, 9)
    a.untyped_storage().resize_(16)
    with install(), pytest.raises(ValueError, match="storage"):
        random(9, 9) @ a


def convolution(choose):
    """A call with random options, some of which are errors, and its operands."""
    rank, groups, transposed = choose([1, 2, 2, 2, 3]), choose([1, 1, 2, 3]), choose([False, True])
    ins, outs = choose([1, 2, 5]), choose([1, 3, 8])

    def sizes(*choices):
        return [choose(choices) for _ in range(rank)]

    x = random(choose([1, 3]), groups * ins, *sizes(1, 4, 7, 20 if rank < 3 else 5), dtype=torch.float64)
    w = random(*((groups * ins, outs) if transposed else (groups * outs, ins)), *sizes(1, 2, 3, 4), dtype=torch.float64)
    options = (
        sizes(1, 1, 2, 3, 4),
        sizes(0, 0, 1, 2, 5),
        sizes(1, 1, 2, 3),
        transposed,
        sizes(0, 0, 0, int(transposed)),
        groups,
    )
    if rank == 2 and not transposed and min(x.shape[1:]) > 1 and choose([False, True]):
        x = x.contiguous(memory_format=torch.channels_last)
    bias = random(groups * outs, dtype=torch.float64, seed=3)
    return partial(with_gradients, lambda *operands: torch.convolution(*operands, *options), x, w, bias)


def test_convolutions_and_their_gradients_agree_with_pytorchs():
    choose = Random(0).choice
    assert_like_stock(*(convolution(choose) for _ in range(3000 if EVERYTHING else 200)), rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize(("size", "stride"), [(7, 1), (30, 1), (30, 2)])
def test_a_convolution_is_the_product_with_its_unfolded_image_in_any_batch_and_layout(size, stride):
    x, w, bias = random(3, 40, size, size), random(20, 40, 3, 3, seed=1), random(20, seed=2)
    convolve, columns = partial(functional.conv2d, stride=stride, padding=1), functional.unfold(x, 3, 1, 1, stride)
    with install():
        y, by_x, by_w = with_gradients(convolve, x, w)
        g = random(*y.shape, seed=9)
        same_bits(convolve(x, w, bias).flatten(2), product(w.flatten(1), columns) + bias[:, None])
        same_bits(by_w.flatten(1), product(g.transpose(0, 1).flatten(1), columns.mT.flatten(0, 1)))
        last = [each.contiguous(memory_format=torch.channels_last) for each in (x, w)]
        for ours, other in zip((y, by_x, by_w), with_gradients(convolve, *last), strict=True):
            same_bits(other, ours)
        for ours, alone in zip((y, by_x), with_gradients(convolve, x[:1], w), strict=False):
            same_bits(alone, ours[:1])
