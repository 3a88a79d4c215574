"""What models and their training need beyond functions, rows and products, and what of that PyTorch may keep."""

import re
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from nolibm._frontends.torch import adam, arithmetic, channels, draws, embeddings, losses, statistics, sums
from nolibm._frontends.torch.direct import PLAIN
from nolibm._frontends.torch.takeover import Takeover

# Each result is made by one thread in a fixed order, and no product is added to anything before it is divided.
EXACT = frozenset(
    """
    _adaptive_avg_pool2d _adaptive_avg_pool2d_backward _adaptive_avg_pool3d _adaptive_avg_pool3d_backward
    adaptive_max_pool2d adaptive_max_pool2d_backward adaptive_max_pool3d adaptive_max_pool3d_backward addcdiv
    avg_pool2d avg_pool2d_backward avg_pool3d avg_pool3d_backward binary_cross_entropy_backward
    max_pool2d_with_indices_backward max_pool3d_with_indices max_pool3d_with_indices_backward mse_loss_backward
    native_dropout_backward nll_loss_backward nll_loss2d_backward
    """.split()
)
# Their own steps are exact, and they call other operations through the dispatcher for the rest. A name stands for all
# its overloads. The forms of `normal` that take a tensor are not among them, since they run PyTorch's kernel directly.
_DELEGATING = re.compile(
    r"""aten::(
        (_foreach_\w+ | _embedding_bag_backward | bernoulli | binary_cross_entropy_with_logits | embedding_renorm_
            | (huber|mse|smooth_l1|soft_margin)_loss | soft_margin_loss_backward | native_dropout | norm
            | randn?(_like)? | rsub)(\.\w+)?
        | (add|sub)_?\.Scalar\w* | bernoulli_\.Tensor | normal\.float_float
    )""",
    re.VERBOSE,
)


def delegates(op: Any, arguments: Any, options: Any) -> bool:
    """Whether this call runs a kernel for the CPU that has the same bits everywhere if those which it calls have."""
    if not _DELEGATING.fullmatch(op.name()):
        return False
    tensors = [x for x in tree_leaves((arguments, options)) if isinstance(x, torch.Tensor)]
    is_plain = all(type(x) in PLAIN and x.is_cpu and x.layout is torch.strided and not x.is_nested for x in tensors)
    return is_plain and torch.device(options.get("device") or "cpu").type == "cpu"


def takeovers() -> Iterator[Takeover]:
    for module in (sums, statistics, channels, arithmetic, adam, draws, losses, embeddings):
        yield from module.takeovers()
