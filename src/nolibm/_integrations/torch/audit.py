"""Finding the operations whose bits may differ between machines."""

from collections import Counter
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from nolibm._integrations.torch import switch
from nolibm._integrations.torch.takeover import FLOATS, is_composed

# They move, select or compare values, or round once as IEEE 754 prescribes. A view is known by its schema.
_EXACT = frozenset(
    """
    _foreach_copy _foreach_zero _local_scalar_dense _to_copy _unsafe_index _unsafe_view abs add all amax amin aminmax
    any argmax argmin argsort cat ceil clamp clamp_max clamp_min clone constant_pad_nd copy copysign detach div
    embedding empty empty_like empty_strided eq equal eye fill flip floor frexp full full_like gather ge gt hardtanh
    hardtanh_backward index index_select isfinite isinf isnan isneginf isposinf le lift_fresh lift_fresh_copy
    logical_and logical_not logical_or logical_xor lt masked_fill masked_select max max_pool2d_with_indices maximum min
    minimum mul nan_to_num ne neg new_empty new_empty_strided new_full new_ones new_zeros nextafter nonzero ones
    ones_like reciprocal relu repeat resize roll round rsub scalar_tensor select_backward set sgn sign signbit
    slice_backward sort stack sub threshold threshold_backward topk tril triu trunc unsafe_split where zero zeros
    zeros_like
    """.split()
)
_PRODUCTS_INSIDE = "attention"


class Audit(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.outside: Counter[str] = Counter()

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        if is_composed(op):
            with self:  # inference mode passes these on whole
                return op.decompose(*arguments, **options)
        results = op(*arguments, **options)
        tensors = [x for x in tree_leaves((arguments, options, results)) if isinstance(x, torch.Tensor)]
        if name := _outsider(op, tensors, arguments, options):
            self.outside[name] += 1
        return results


def _outsider(op: Any, tensors: list[Any], arguments: Any, options: Any) -> str | None:
    floats = [x for x in tensors if (x.is_floating_point() or x.is_complex()) and x.numel()]
    name = op._schema.name.removeprefix("aten::").rstrip("_")
    if not floats or op.is_view or torch.Tag.inplace_view in op.tags:
        return None
    on_cpu = all(x.is_cpu and x.layout is torch.strided and not x.is_complex() for x in floats)
    taken = switch.Installed.ulp is not None and op in switch.takeovers() and all(x.dtype in FLOATS for x in floats)
    if on_cpu and (taken or op.namespace == "nolibm"):
        return "bmm" if _PRODUCTS_INSIDE in name else None
    # With `alpha` a multiplication may be fused, and `rounding_mode` and `decimals` take several steps.
    scaled = options.get("alpha", 1) != 1 or options.get("rounding_mode") or options.get("decimals")
    scaled = scaled or (name in ("add", "sub", "rsub") and len(arguments) > 2 and arguments[2] != 1)
    return None if on_cpu and name in _EXACT and not scaled else name
