"""Hashes of the operations of training, and of two trained models, for comparing one machine with another."""

import hashlib
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import torch
from integrations.exact_operations import Names
from torch.nn import functional
from torch.utils._pytree import tree_leaves

import nolibm.torch

aten = torch.ops.aten
POOLINGS = {
    "max_pool": (3, 2, 1),
    "avg_pool": (3, 2, 1),
    "adaptive_max_pool": (5,),
    "adaptive_avg_pool": (5,),
}
LOSSES = "mse_loss l1_loss smooth_l1_loss huber_loss soft_margin_loss binary_cross_entropy_with_logits".split()


def results(dtype):
    """The tensors are large enough for threads, and their rows end in the middle of a vector."""
    source = np.random.default_rng(0)

    def random(*shape):
        return torch.from_numpy(source.standard_normal(shape)).to(dtype)

    def indices(count, *shape):
        return torch.from_numpy(source.integers(0, count, shape))

    def both_ways(function, x, *arguments, **options):
        y = function(leaf := x.clone().requires_grad_(), *arguments, **options)
        leaves = [each for each in (leaf, *arguments, *options.values()) if getattr(each, "requires_grad", False)]
        return y, torch.autograd.grad(y, leaves, random(*y.shape))

    a, b, images, volumes = random(700, 101), random(700, 101), random(3, 44, 17, 19), random(2, 21, 7, 8, 9)
    for x, layout in ((images, torch.channels_last), (volumes, torch.channels_last_3d)):
        for laid in (x, x.contiguous(memory_format=layout), (x * 0).contiguous(memory_format=layout)):
            for kind, sizes in POOLINGS.items():
                name = f"{kind}{x.ndim - 2}d"
                if name != "avg_pool3d" or x.itemsize > 2:  # PyTorch lacks that one in narrow formats
                    operand = laid.abs() if name == "max_pool2d" else laid  # the audit counts that one at -0
                    yield name, both_ways(getattr(functional, name), operand, *sizes)
    for name in LOSSES:
        yield name, both_ways(getattr(functional, name), a, b)
    yield "cross entropy", both_ways(functional.binary_cross_entropy, a.sigmoid(), b.sigmoid())
    yield "kl_div", both_ways(functional.kl_div, a, b.abs(), reduction="sum")
    for x in (a, images):
        for weight in (None, random(x.shape[1])):
            yield "nll_loss", both_ways(functional.nll_loss, x, indices(x.shape[1], len(x), *x.shape[2:]), weight)
    at, weight = indices(50, 300, 11), random(44).requires_grad_()
    for by_count in (False, True):
        yield "embedding", both_ways(partial(functional.embedding, at), a, max_norm=9, scale_grad_by_freq=by_count)
    weighted = {"mode": "sum", "per_sample_weights": random(300, 11).requires_grad_()}
    for options in ({"mode": "sum"}, {"mode": "mean"}, {"mode": "max"}, weighted):
        yield "embedding_bag", both_ways(partial(functional.embedding_bag, at), a, **options)
    yield "batch_norm", both_ways(functional.batch_norm, images, None, None, weight, weight, True)
    yield "group_norm", both_ways(functional.group_norm, images, 4, weight, weight)
    yield "sums", both_ways(lambda x: x.sum(0) + x.mean() + x.var(0) + x.norm() + x.norm(3, 0), a)
    yield "steps", (a.add(b, alpha=0.3), torch.rsub(a, 2, alpha=0.3), a.lerp(b, 0.3), a.addcmul(b, b, value=0.3))
    yield "addcdiv", (a.addcdiv(b, a, value=0.3), torch._foreach_addcdiv([a], [b], [a], 0.3))
    torch.manual_seed(1)
    yield "uniform", (a.clone().uniform_(-0.3, 1.4), torch.rand_like(a))
    yield "normal", (torch.randn_like(a), torch.normal(1, 2, [50], dtype=dtype), torch.randn(9, dtype=dtype))
    yield "dropout", (both_ways(lambda x: aten.native_dropout(x, 0.3, True)[0], a), functional.dropout(a, 0.3))


def operations(*formats):
    """The hashes, what the audit counted, and the names of the operations that ran."""
    found = {}
    with nolibm.torch.install(), Names() as names, nolibm.torch.audit() as outside:
        for name in formats:
            for k, (title, tensors) in enumerate(results(getattr(torch, name))):
                values = b"".join(y.detach().double().numpy().tobytes() for y in tree_leaves(tensors))
                found[f"{k}: {title} in {name}"] = hashlib.sha256(values).hexdigest()[:8]
    return [found, dict(outside), sorted(names.ran)]


def models(audited_steps=0):
    """For each model, the hash of its weights and what the audit counted."""
    benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "training.py"))
    with nolibm.torch.install():
        return {name: [*benchmark["digest"](make, audited_steps)] for name, make in benchmark["PINNED"].items()}
