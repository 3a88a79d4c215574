"""Shared by the tests of PyTorch's switch."""

import numpy as np
import torch

from nolibm.torch import install


def random(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape)).to(dtype)


def outcome(compute):
    try:
        return compute()
    except (RuntimeError, IndexError) as error:
        return type(error), str(error)


def assert_like_stock(*calls, **tolerances):
    """Each gives the same error, or else the same types and strides, and values that are close."""
    stocks = [*map(outcome, calls)]
    with install():
        results = [*map(outcome, calls)]
    for call, ours, stock in zip(calls, results, stocks, strict=True):
        if any(isinstance(each, tuple) and isinstance(each[0], type) for each in (ours, stock)):
            assert ours == stock, call
        else:
            torch.testing.assert_close(ours, stock, equal_nan=True, check_stride=True, **tolerances)


def with_gradients(function, *operands):
    leaves = [x.detach().requires_grad_() for x in operands]
    y = function(*leaves)
    return y, *torch.autograd.grad(y, leaves, random(*y.shape, dtype=y.dtype, seed=9))
