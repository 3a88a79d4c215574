"""The steps of attention, and their plan as one job, in which a thread takes a band of one head through all of them."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nolibm._codegen.llvm.pipeline import FIRST_ARRAY, NOWHERE, SCRATCH
from nolibm._core.formats import FLOAT32, Array, Format
from nolibm._core.ir import Accuracy
from nolibm._frontends.fuse.rows import row_kernel
from nolibm._frontends.torch.formulas import Body
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.mode import default_mode
from nolibm._runtime.pipeline import Pipeline, Place, product_stage, row_stage
from nolibm._runtime.products import Layout, Product

HEIGHT = 128  # the queries of a band. The keys' gradients are added band by band, so their bits depend on it.
_Q, _K, _V, _RESULT, _LOGARITHMS, _MASK = range(FIRST_ARRAY, FIRST_ARRAY + 6)
_Strides = tuple[int, ...]


def exponentials(m: Any, scores: Any) -> list[Any]:
    """Each key's e, which is 0 in a row that is all -inf, and the greatest score."""
    top = scores.max()
    top = m.where(top == -math.inf, 0, top)
    vanishes = scores - top < (-110 if top.kind is FLOAT32 else -750)  # so that masks keep off exp's rare path
    return [m.where(vanishes, 0, m.exp(m.where(vanishes, 0, scores - top))), top]


def normalised(m: Any, x: Any, total: Any) -> list[Any]:
    """The row over its sum of e. Adding 0 gives every zero one sign."""
    return [x / m.where(total == 0, 1, total) + 0.0]


def logarithms(m: Any, total: Any, top: Any) -> list[Any]:
    """The logarithm of each query's sum of exp(score)."""
    return [top + m.log(m.where(total == 0, 1, total))]


def _copied(m: Any, x: Any) -> list[Any]:
    return [x]


def by_scores(m: Any, g: Any, weights: Any, scale: Any) -> list[Any]:
    return [weights * (g - (g * weights).sum()) * scale]


# Whether each operand is a row, rather than one number for each row.
_ALONG = {
    _copied: [False],
    exponentials: [True],
    normalised: [True, False],
    logarithms: [True, True],
    by_scores: [True, True, False],
}


@cache
def kernel_for(body: Body, ulp: float, fmt: Format) -> Kernel:
    along = _ALONG[body]
    with default_mode():
        return row_kernel("attention", body, [fmt] * len(along), along, Accuracy(ulp), runnable_ops("standard"))


class Sizes(NamedTuple):
    """Several heads of the queries may share one group of keys and values."""

    batch: int
    heads: int
    queries: int
    width: int
    groups: int
    keys: int


class Forward(NamedTuple):
    bands: list[Pipeline]
    constants: Array  # the pipelines hold its address


def plan_forward(ulp: float, fmt: Format, sizes: Sizes, causal: bool, scale: float, *strides: _Strides) -> Forward:
    """The strides, in bytes, are those of q, k, v, the result, the logarithms, and any mask, which is not causal.

    Each of those has the axes batch, head, position and feature. The result's features are contiguous, and the
    mask's keys are contiguous or constant.
    """
    (batch, heads, queries, width, groups, keys), size = sizes, fmt.dtype.itemsize
    (q, k, v, result, logs, *masks), shared = strides, heads // groups
    stacks = [[(batch, x[0]), (heads, x[1])] for x in strides]
    stacks[1:3] = [[(batch, x[0]), (groups, x[1]), (shared, 0)] for x in (k, v)]
    # After the 1 comes a causal mask, each of whose rows starts one element before the row above it.
    constants = np.zeros(1 + (queries + HEIGHT) * causal, fmt.dtype)
    constants[0], constants[1 + queries :] = 1, -math.inf
    one = Place(NOWHERE, constants.ctypes.data)

    def matrix(rows: int, columns: int, *steps: int) -> Layout:
        return Layout.of((rows, columns), steps or (columns * size, size))

    def band(first: int) -> Pipeline:
        rows = min(HEIGHT, queries - first)
        seen = min(first + rows, keys) if causal else keys
        pitch = (seen * size + 63) // 64 * 64
        pairs, column = matrix(rows, seen, pitch, size), matrix(rows, 1)
        scores, totals, tops = (
            Place(SCRATCH, *at) for at in ((0, pitch), (rows * pitch, size), (rows * (pitch + size), size))
        )
        mask, masking = None, None
        if causal:
            mask, masking = Place(NOWHERE, one.offset + (queries - first) * size), matrix(rows, seen, -size, size)
        elif masks:
            mask, masking = Place(_MASK, first * masks[0][2]), matrix(rows, seen, *masks[0][2:])
        scoring = Product(fmt, matrix(rows, width, *q[2:]), matrix(width, seen, k[3], k[2]), pairs, masking, scale)
        summing = Product(fmt, pairs, matrix(seen, 1, 0, 0), column, one_chain=True)
        mixing = Product(fmt, pairs, matrix(seen, width, *v[2:]), matrix(rows, width, result[2], size), one_chain=True)
        mixed = Place(_RESULT, first * result[2], result[2])
        stages = [
            product_stage(scoring, Place(_Q, first * q[2]), Place(_K), scores, mask),
            row_stage(kernel_for(exponentials, ulp, fmt), rows, seen, scores, scores, tops),
            product_stage(summing, scores, one, totals),
            product_stage(mixing, scores, Place(_V), mixed),
            row_stage(kernel_for(normalised, ulp, fmt), rows, width, mixed, totals, mixed),
            row_stage(kernel_for(logarithms, ulp, fmt), 1, rows, totals, tops, tops),
            row_stage(kernel_for(_copied, ulp, fmt), rows, 1, tops, Place(_LOGARITHMS, first * logs[2], logs[2])),
        ]
        return Pipeline(stacks, stages, rows * (pitch + 2 * size))

    return Forward([band(first) for first in range(0, queries, HEIGHT)], constants)
