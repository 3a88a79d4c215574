"""The arrays that are timed: what they hold, and where they lie in memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nolibm._core.formats import Array, Format, Type
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.record import Input

DISTINCT = 1 << 20  # a longer array repeats its values, far beyond what a branch predictor remembers
_PAGE = 1 << 12
HUGE_PAGE = 1 << 21
_VECTOR_BYTES = 64


def _typical(x: Input, rng: np.random.Generator, count: int) -> Array:
    values = rng.uniform(*x.typical, count)
    return np.exp2(values) if x.logarithmic else values


def _huge(x: Array, fmt: Format, rng: np.random.Generator) -> Array:
    return np.exp2(rng.uniform(-20, math.log2(fmt.largest), x.size))


def _sprinkled(x: Array, fmt: Format, rng: np.random.Generator) -> Array:
    special = rng.choice([math.nan, math.inf, -math.inf, 0.0, -0.0, fmt.largest, -fmt.largest], x.size)
    return np.where(rng.random(x.size) < 0.01, special, x)


# Each kind makes the first argument out of its ordinary values. Any other argument stays ordinary.
KINDS: dict[str, Callable[[Array, Format, np.random.Generator], Array]] = {
    "ordinary": lambda x, fmt, rng: x,
    "large": lambda x, fmt, rng: rng.uniform(-(2**20), 2**20, x.size),
    "huge": _huge,
    "mixed": lambda x, fmt, rng: np.where(rng.random(x.size) < 0.01, _huge(x, fmt, rng), x),
    "sprinkled": _sprinkled,
    "nan": lambda x, fmt, rng: np.full_like(x, np.nan),
    "zeros": lambda x, fmt, rng: np.zeros_like(x),
    "negatives": lambda x, fmt, rng: -np.abs(x),
    "subnormals": lambda x, fmt, rng: rng.integers(1, 1 << fmt.mantissa_bits, x.size) * fmt.smallest,
}


def draw(function: str, fmt: Format, kind: str, count: int) -> list[Array]:
    """Returns one array per argument, the same in every run."""
    rng = np.random.default_rng(0)
    first, *others = (_typical(x, rng, count) for x in FUNCTIONS[function].inputs)
    columns = (KINDS[kind](first, fmt, rng), *others)
    typed = zip(columns, FUNCTIONS[function].types(fmt)[0], strict=True)
    return [np.where(np.isinf(x), x, np.clip(x, -fmt.largest, fmt.largest)).astype(type.dtype) for x, type in typed]


def shuffle(columns: Sequence[Array], count: int) -> list[Array]:
    """Returns `count` rows in random order, each used equally often. A sorted file would flatter code that branches."""
    rng, rows = np.random.default_rng(0), columns[0].size
    order = rng.permutation(max(count, rows))[:count] % rows
    return [column[order] for column in columns]


@dataclass(frozen=True)
class Operands:
    """The arrays that all contenders share, so that none is luckier with the cache than another."""

    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]

    @classmethod
    def place(cls, columns: Sequence[Array], results: Sequence[Type], size: int, offset: int = 0) -> Operands:
        """Repeat the columns to `size` elements, each array starting `offset` bytes into a page.

        Every array is followed by one more vector, so that a peer's loop needs no tail. NumPy asks for huge pages
        for a block this large, which keeps cache conflicts the same from run to run.
        """
        dtypes = [*(column.dtype for column in columns), *(type.dtype for type in results)]
        padded = size * max(dtype.itemsize for dtype in dtypes) + _VECTOR_BYTES
        stride = -(-(offset + padded) // _PAGE) * _PAGE
        block = np.zeros(len(dtypes) * stride + 2 * HUGE_PAGE, np.uint8)
        start = -block.ctypes.data % HUGE_PAGE + offset
        arrays = [block[start + i * stride :][:padded].view(dtype) for i, dtype in enumerate(dtypes)]
        for array, column in zip(arrays, columns, strict=False):
            for at in range(0, array.size, column.size):
                array[at : at + column.size] = column[: array.size - at]
        arrays = [array[:size] for array in arrays]
        return cls(tuple(arrays[: len(columns)]), tuple(arrays[len(columns) :]))
