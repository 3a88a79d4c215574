"""Attention under nolibm.torch.install()."""

import math
from functools import partial

import numpy as np
import pytest
from array_checks import assert_same_bits

pytest.importorskip("torch")

import torch
from integrations.torch_checks import assert_like_stock, random, with_gradients
from torch.nn import functional

from nolibm.torch import install


@pytest.mark.parametrize("poison", [math.inf, -math.inf, math.nan, 3e38])
@pytest.mark.parametrize("causal", [True, False])
def test_a_masked_key_never_reaches_the_result(poison, causal):
    def attend(q, k, v):
        mask = None if causal else torch.arange(5)[None] < 4
        return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal)

    q, k, v = (random(1, 2, 4 + bool(seed), 8, seed=seed) * 2 for seed in range(3))
    with install():
        clean = with_gradients(attend, q, k, v)
        for poisoned in (k, v):
            poisoned[0, 1, 4] = poison
            torch.testing.assert_close(with_gradients(attend, q, k, v), clean, rtol=0, atol=0)


def test_a_key_that_some_queries_see_reaches_only_those():
    ones = torch.ones(1, 1, 3, 2)
    odd = ones.index_fill(2, torch.tensor(2), math.inf)
    with install():
        by_key, by_value = (
            functional.scaled_dot_product_attention(ones, *x, is_causal=True) for x in ((odd, ones), (ones, odd))
        )
    assert_same_bits(
        (by_key.numpy()[0, 0, :, 0], by_value.numpy()[0, 0, :, 0]),
        (np.float32([1, 1, np.nan]), np.float32([1, 1, np.inf])),
    )


@pytest.mark.parametrize(
    ("heads", "queries", "keys", "options"),
    [(4, 5, 9, {"scale": -0.3}), (2, 600, 600, {"is_causal": True}), (2, 9, 5, {"is_causal": True}), (4, 3, 6, None)],
)
def test_attention_and_its_gradients_agree_with_pytorchs(heads, queries, keys, options):
    q = random(2, queries, 4, 8, dtype=torch.float64).transpose(1, 2)
    k, v = (random(2, heads, keys, 8, dtype=torch.float64, seed=seed) for seed in (1, 2))
    options = options or {"attn_mask": (random(2, 1, queries, keys) > 0) & torch.tensor([[True], [False], [True]])}

    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, enable_gqa=True, **options)

    assert_like_stock(lambda: with_gradients(attend, q, k, v), rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("groups", [4, 2])
def test_a_position_depends_neither_on_masked_keys_nor_on_their_number(dtype, groups):
    attend = partial(functional.scaled_dot_product_attention, enable_gqa=True)
    q, k, v = (random(2, heads, 600, 24, dtype=dtype, seed=seed) for seed, heads in enumerate((4, groups, groups)))
    places = torch.from_numpy(np.sort(np.random.default_rng(0).permutation(4500)[:600]))
    spread = [random(2, groups, 4500, 24, dtype=dtype, seed=7).index_copy(2, places, x) for x in (k, v)]
    seen = torch.zeros(600, 4500, dtype=torch.bool).index_copy(1, places, torch.ones(600, 600, dtype=torch.bool).tril())
    with install():
        prefill = attend(q, k, v, is_causal=True)
        for at in (0, 1, 127, 256, 599):
            decoded = attend(q[:1, :, at, None], k[:1, :, : at + 1], v[:1, :, : at + 1])
            assert_same_bits(decoded.numpy(), prefill[:1, :, at, None].numpy())
        for queries in (slice(300, 440), slice(599, 600)):
            assert_same_bits(attend(q[:, :, queries], *spread, seen[queries]).numpy(), prefill[:, :, queries].numpy())


def test_gradients_do_not_depend_on_the_batch():
    def gradients(*operands):
        leaves = [x.clone().requires_grad_() for x in operands]
        return torch.autograd.grad(functional.scaled_dot_product_attention(*leaves), leaves, operands[0])

    operands = [random(30, 2, 150, 8, seed=seed) for seed in range(3)]
    with install():
        for whole, alone in zip(gradients(*operands), gradients(*(x[-1:] for x in operands)), strict=True):
            assert_same_bits(whole[-1:].numpy(), alone.numpy())


@pytest.mark.parametrize("causal", [False, True])
def test_both_results_of_the_kernel_agree_with_pytorchs_in_any_layout(causal):
    kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    q, k, v = (random(2, 3, 140, 8, seed=seed) for seed in range(3))
    masks = None, random(140, 140), random(2, 1, 1, 140), random(1, 3, 140, 1), random(140, 140).T
    assert_like_stock(*(partial(kernel, q, k, v, 0, causal, attn_mask=mask) for mask in masks), rtol=1e-4, atol=1e-5)
    with install():
        for ours, other in zip(
            kernel(q, k, v, 0, causal), kernel(*(x.mT.contiguous().mT for x in (q, k, v)), 0, causal), strict=True
        ):
            assert_same_bits(other.numpy(), ours.numpy())
