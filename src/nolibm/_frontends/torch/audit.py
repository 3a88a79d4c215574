"""Finding the operations whose bits may differ between machines."""

from collections import Counter
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from nolibm._frontends.torch import complex as complex_kernels
from nolibm._frontends.torch import switch, training
from nolibm._frontends.torch.direct import PLAIN
from nolibm._frontends.torch.takeover import FLOATS, is_composed

# They move, select or compare values, or round once as IEEE 754 prescribes; `_is_unsure` has the exceptions.
# A view is known by its schema.
_EXACT = frozenset(
    """
    _local_scalar_dense _to_copy _unsafe_index _unsafe_view abs add all amax amin aminmax
    any argmax argmin cat ceil clamp clamp_max clamp_min clone constant_pad_nd copy copysign detach div
    embedding empty empty_like empty_strided eq equal eye fill flip floor frexp full full_like gather ge gt hardtanh
    hardtanh_backward index index_select isinf isnan isneginf isposinf le lift_fresh lift_fresh_copy
    logical_and logical_not logical_or logical_xor lt masked_fill masked_select max max_pool2d_with_indices maximum min
    minimum mul nan_to_num ne neg new_empty new_empty_strided new_full new_ones new_zeros nextafter nonzero ones
    ones_like reciprocal relu repeat resize roll round scalar_tensor select_backward set sgn sign signbit
    slice_backward sort stack sub threshold threshold_backward topk tril triu trunc unsafe_split where zero zeros
    zeros_like
    """.split()
)
# Of two zeros these take whichever their vector code or scalar code happens to.
_CHOOSING = frozenset(
    "amax amin aminmax clamp clamp_max clamp_min hardtanh max max_pool2d_with_indices maximum min minimum relu".split()
)
_READING_NAN = frozenset({"copysign", "signbit", "hardtanh_backward"})  # its sign, or its place in an order


class Audit(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.outside: Counter[str] = Counter()

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        if is_composed(op):
            with self:  # inference mode passes these on whole
                return op.decompose(*arguments, **options)
        if training.delegates(op, arguments, options):
            with self:
                return op.redispatch(torch.DispatchKeySet(torch.DispatchKey.CPU), *arguments, **options)
        name = op._schema.name.removeprefix("aten::").rstrip("_")
        unsure = name in _EXACT and _is_unsure(name, arguments, options)  # before the operands are overwritten
        results = op(*arguments, **options)
        tensors = [x for x in tree_leaves((arguments, options, results)) if isinstance(x, torch.Tensor)]
        if outsider := name if unsure else _outsider(op, name, tensors, arguments, options):
            self.outside[outsider] += 1
        return results


def _is_unsure(name: str, arguments: Any, options: Any) -> bool:
    """Whether an operation that is exact on most values has met one at which machines or threads differ."""
    leaves = tree_leaves((arguments, options))
    floats = [x for x in leaves if type(x) in PLAIN and x.is_cpu and x.layout is torch.strided and x.dtype in FLOATS]
    if not floats or any(x.is_nested for x in floats):
        return False
    if name in _CHOOSING:
        floats += [torch.tensor(x, dtype=torch.float64) for x in leaves if type(x) is float]
        return any(((x == 0) & x.signbit()).any() for x in floats)
    if name in _READING_NAN:
        return bool(floats[-1].isnan().any())
    if name == "_to_copy":
        return _overflows(arguments[0], options.get("dtype"))
    if name == "copy":
        return isinstance(arguments[1], torch.Tensor) and _overflows(arguments[1], arguments[0].dtype)
    if name == "topk" or (name == "sort" and not options.get("stable")):
        return _has_ties(name, *arguments, **options)
    return False


def _overflows(x: Any, dtype: Any) -> bool:
    """Whether a float is converted to an integer type that lacks it, for which each processor has its own answer."""
    if dtype in (None, torch.bool) or dtype.is_floating_point or dtype.is_complex or x.dtype not in FLOATS:
        return False
    whole, limits = x.double().trunc(), torch.iinfo(dtype)
    return not ((whole >= limits.min) & (whole < float(limits.max + 1))).all()


def _has_ties(name: str, x: Any, *arguments: Any, **options: Any) -> bool:
    """The order of equal elements is that of the C++ library's sort."""
    if name == "topk":
        k, dim, largest, ordered = arguments + (None, -1, True, True)[len(arguments) :]
        if not ordered:
            return True
        values = x.topk(min(k + 1, x.size(dim)), dim, largest).values if x.ndim else x
    else:
        dim = arguments[0] if arguments else options.get("dim", -1)
        values = x.sort(dim).values
    return bool(x.ndim and not (values.diff(dim=dim).abs() > 0).all())


def _outsider(op: Any, name: str, tensors: list[Any], arguments: Any, options: Any) -> str | None:
    floats = [x for x in tensors if (x.is_floating_point() or x.is_complex()) and x.numel()]
    if not floats or op.is_view or torch.Tag.inplace_view in op.tags:
        return None
    on_cpu = all(x.is_cpu and x.layout is torch.strided for x in floats)
    taken = op in switch.Installed.takeovers and all(x.dtype in FLOATS for x in floats)
    taken = taken and not (name == "polygamma" and arguments[0] > 1)  # nolibm has only the first two orders
    if on_cpu and (taken or op.namespace == "nolibm"):
        return None
    if any(x.is_complex() for x in floats):
        is_served = name in complex_kernels.served and all(x.dtype is not torch.complex32 for x in floats)
        if on_cpu and (is_served or name in ("complex", "conj_physical", "_conj_physical")):
            return None
        if name in complex_kernels.NAMES or name in training.EXACT:
            return name
    # With `alpha` a multiplication may be fused, and `rounding_mode` and `decimals` take several steps.
    scaled = options.get("alpha", 1) != 1 or options.get("rounding_mode") or options.get("decimals")
    scaled = scaled or (name in ("add", "sub") and len(arguments) > 2 and arguments[2] != 1)
    return None if on_cpu and (name in _EXACT or name in training.EXACT) and not scaled else name
