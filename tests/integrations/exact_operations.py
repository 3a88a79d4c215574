"""Each operation that the audit takes for exact, on awkward values. As a program, it prints a hash of each result."""

import json
import zlib
from functools import partial

import numpy as np
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
SHAPE = 8, 8195  # enough for two threads, each with a part that ends in the middle of a vector
POOLS = {
    "ordinary": [-2.5, -1 / 3, 0.0, 0.1, 0.5, 1.5, 7.0],
    "zeros": [0.0, -0.0],
    "zeros and others": [0.0, -0.0, 1.0, -1.0],
    "special": [np.nan, -np.nan, np.inf, -np.inf, 0.0, 1e-40, 3e38, -1.5, 1e10],
}
UNARY = "abs ceil clone detach floor frexp isinf isnan isneginf isposinf logical_not nan_to_num neg nonzero reciprocal"
UNARY += " relu round sgn sign signbit tril triu trunc all any amax amin aminmax argmax argmin max min sort argsort"
UNARY += " ones_like zeros_like lift_fresh_copy"
BINARY = "add sub rsub mul div copysign nextafter maximum minimum eq ne lt le gt ge equal logical_and logical_or"
BINARY += " logical_xor clamp_min clamp_max"
CALLS = {
    **{name: lambda a, b, name=name: getattr(aten, name)(a) for name in UNARY.split()},
    **{name: getattr(aten, name) for name in BINARY.split()},
    **{
        f"{name} with {number}": lambda a, b, name=name, number=number: getattr(aten, name)(a, number)
        for name in "add sub rsub mul div clamp_min clamp_max eq lt".split()
        for number in (0.0, -0.0, 0.3)
    },
    **{
        f"{name} along {axis}": lambda a, b, name=name, axis=axis: getattr(torch, name)(a, dim=axis)
        for name in "amax amin aminmax argmax argmin max min sort".split()
        for axis in (0, 1)
    },
    **{
        f"to {dtype}": lambda a, b, dtype=dtype: (a.to(dtype), torch.empty_like(a, dtype=dtype).copy_(a))
        for dtype in (torch.float16, torch.bfloat16, torch.float64, torch.uint8, torch.int32, torch.int64, torch.bool)
    },
    "in place": lambda a, b: a.clone().clamp_(b, None).relu_(),
    "clamp": lambda a, b: (a.clamp(0.0, 1.0), a.clamp(-1.0, -0.0), a.clamp(b, b.abs())),
    "topk": lambda a, b: (a.topk(5), a.topk(4000, sorted=False)),
    "stable sort": lambda a, b: a.view(-1).sort(stable=True, descending=True),
    "hardtanh": lambda a, b: (functional.relu6(a), aten.hardtanh_backward(b, a, 0.0, 1.0)),
    "threshold": lambda a, b: (functional.threshold(a, 0, -0.0), aten.threshold_backward(b, a, 0)),
    "pooling": lambda a, b: [
        functional.max_pool2d(a.view(1, 55, 8, 149).contiguous(memory_format=layout), 2, return_indices=True)
        for layout in (torch.contiguous_format, torch.channels_last)
    ],
    "choosing": lambda a, b: (torch.where(a > b, a, b), a.masked_fill(b > 0, -0.0), a.masked_select(b > 0)),
    "indexing": lambda a, b: (
        (a[at := torch.tensor([3, 1])], a.index_select(0, at), aten._unsafe_index(a, [at])),
        (a.gather(0, at[:, None]), functional.embedding(at, a), a[0, 0].item()),
    ),
    "moving": lambda a, b: (
        (torch.cat([a, b]), torch.stack([a, b]), a.flip(1), a.roll(3), a.repeat(2, 1), functional.pad(a, (1, 2))),
        (aten._unsafe_view(a, [-1]), a.unsafe_split(3), a.clone().resize_(5), a.clone().set_(b)),
        (aten.select_backward(a, [2, *SHAPE], 0, 1), aten.slice_backward(a, [9, SHAPE[1]], 0, 1, 9, 1)),
    ),
    "filling": lambda a, b: (
        (torch.full_like(a, 0.1), a.new_full([9], 0.1), a.new_ones(9), a.new_zeros(9), a.new_empty(9).fill_(-0.0)),
        (torch.full([9], 0.1), torch.ones(9), torch.zeros(9), torch.eye(9), torch.scalar_tensor(0.1)),
        (torch.empty(9).zero_(), torch.empty_strided([9], [1]).zero_(), a.new_empty_strided([9], [1]).zero_()),
    ),
    "several": lambda a, b: (aten._foreach_copy_(c := [a.clone()], [b]), aten._foreach_zero_(d := [a.clone()]), c, d),
}


class Names(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.ran = set()

    def __torch_dispatch__(self, op, types, arguments=(), options=None):
        self.ran.add(op._schema.name.removeprefix("aten::").rstrip("_"))
        return op(*arguments, **options or {})


def cases():
    for dtype in ("float32", "bfloat16"):
        for kind, pool in POOLS.items():
            a, b = torch.from_numpy(np.random.default_rng(0).choice(pool, (2, *SHAPE))).to(getattr(torch, dtype))
            yield from ((f"{name}, {kind}, {dtype}", partial(call, a, b)) for name, call in CALLS.items())


def audited():
    """Each case's hash and what the audit counts in it, and the names of all the operations that ran."""
    from nolibm.torch import audit  # only here, so that the program starts sooner

    hashes, counted, names = {}, {}, Names()
    for case, call in cases():
        with names, audit() as outside:
            results = call()
        hashes[case], counted[case] = digest(results), sorted(outside)
    return hashes, counted, names.ran


def digest(results):
    """A NaN's payload and sign are not promised."""
    checksum = 0
    for y in (torch.as_tensor(y) for y in tree_leaves(results) if y is not None):
        values = (y.float() if y.dtype is torch.bfloat16 else y).numpy()
        checksum = zlib.crc32(np.where(values != values, 77, values).tobytes(), checksum)
    return checksum


if __name__ == "__main__":
    print(json.dumps({case: digest(call()) for case, call in cases()}))
