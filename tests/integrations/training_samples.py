"""Runs PyTorch's own OpInfo samples for the operations of training, with the switch and without, forward and backward.

Its arguments are formats. It prints each disagreement and each operation that the audit counted, and then any name that
had no sample, and the number of results compared. Importing PyTorch's tests changes global settings, so this is a
process of its own.
"""

import sys
import warnings
from itertools import islice

import torch
from torch.testing._internal import common_methods_invocations as catalog
from torch.utils._pytree import tree_leaves, tree_map_only

import nolibm.torch

PLAIN = """
    sum mean var std var_mean std_mean linalg.vector_norm norm add sub rsub lerp addcmul addcdiv xlogy uniform normal
    bernoulli randn rand_like randn_like native_batch_norm _native_batch_norm_legit native_dropout_backward
    mm bmm addmm baddbmm addbmm mv addmv dot vdot matmul einsum inner tensordot
"""
FUNCTIONAL = """
    batch_norm group_norm instance_norm normalize embedding embedding_bag dropout dropout2d logsigmoid nll_loss
    cross_entropy mse_loss l1_loss smooth_l1_loss huber_loss binary_cross_entropy binary_cross_entropy_with_logits
    kl_div soft_margin_loss avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool2d
    linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d scaled_dot_product_attention
"""
NAMES = {*PLAIN.split(), *(f"nn.functional.{name}" for name in FUNCTIONAL.split())}
FOREACH = {f"_foreach_{name}" for name in ("add", "sub", "lerp", "addcmul", "addcdiv", "norm")}
# The switch leaves these to PyTorch: the nuclear norm, the gradient of a target, and normal numbers round a tensor.
OUTSIDE = {"norm": "_linalg_svd", "nn.functional.binary_cross_entropy": "logit", "normal": "normal"}
TOLERANCES = {torch.float64: 1e-11, torch.float32: 2e-4, torch.bfloat16: 0.1, torch.float16: 0.02}


def outcome(function, sample, differentiable):
    """The results, the operands afterwards and the gradients; or else the error."""

    def copy(x):
        with torch.no_grad():
            y = x.new_empty_strided(x.shape, x.stride()).copy_(x) if 0 not in x.stride() else x.detach()
        return y.requires_grad_(x.requires_grad and differentiable)

    torch.manual_seed(0)
    arguments, options = tree_map_only(torch.Tensor, copy, ((sample.input, *sample.args), sample.kwargs))
    operands = [x for x in tree_leaves((arguments, options)) if isinstance(x, torch.Tensor)]
    try:
        results = [y for y in tree_leaves(function(*arguments, **options)) if isinstance(y, torch.Tensor)]
        ends, leaves = ([x for x in each if x.requires_grad] for each in (results[:1], operands))
        given = [(torch.arange(y.numel()) % 7 - 2).view(y.shape).to(y.dtype) for y in ends]
        gradients = torch.autograd.grad(ends, leaves, given, allow_unused=True) if ends else ()
    except (RuntimeError, ValueError, IndexError, TypeError) as error:
        return type(error).__name__, str(error)
    return results, operands, [g.to_dense().contiguous() for g in gradients if g is not None]


def cases(dtype, most):
    foreach = (*catalog.foreach_binary_op_db, *catalog.foreach_pointwise_op_db, *catalog.foreach_reduce_op_db)
    for info in (*catalog.op_db, *foreach, *catalog.foreach_other_op_db):
        if info.name in NAMES | FOREACH and info.supports_dtype(dtype, "cpu"):
            differentiable = info.supports_autograd and dtype.is_floating_point
            errors = [each.sample_input for each in info.error_inputs("cpu")] if info.error_inputs_func else []
            for sample in (*islice(info.sample_inputs("cpu", dtype, requires_grad=differentiable), most), *errors):
                yield info.name, info.op, sample, True
                if info.inplace_variant:
                    yield f"{info.name}_", info.inplace_variant, sample, False


def main(*formats):
    warnings.simplefilter("ignore")
    count, found = 0, set()
    for dtype in (getattr(torch, name) for name in formats):
        samples, tolerance = list(cases(dtype, 200)), TOLERANCES.get(dtype, 1e-6)
        found |= {case[0] for case in samples}
        stock = [outcome(*case[1:]) for case in samples]
        with nolibm.torch.install():
            for (name, *case), right in zip(samples, stock, strict=True):
                ours = outcome(*case)
                try:
                    if isinstance(right[0], str) or isinstance(ours[0], str):
                        assert ours == right, f"{ours} is not {right}"
                        continue
                    torch.testing.assert_close(
                        ours, right, rtol=tolerance, atol=10 * tolerance, equal_nan=True, check_stride=True
                    )
                    if (count := count + 1) % 5 == 0:  # the audit is slow
                        with nolibm.torch.audit() as outside:
                            torch.testing.assert_close(outcome(*case), ours, rtol=0, atol=0, equal_nan=True)
                        assert outside.keys() <= {OUTSIDE.get(name)}, f"the audit counts {dict(outside)}"
                except (AssertionError, TypeError, ValueError) as error:
                    print(name, dtype, case[1].summary()[:300], " ".join(str(error).split())[:400])
    print(*sorted((NAMES | FOREACH) - found), count)


main(*sys.argv[1:])
