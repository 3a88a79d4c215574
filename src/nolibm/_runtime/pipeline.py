"""Several kernels that run one after another on each item of a stack, in a single job."""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.pipeline import NOWHERE, pipeline_module
from nolibm._codegen.llvm.products.vectors import CACHE_LINE
from nolibm._codegen.llvm.rows import scratch_size
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.products import Axis, Product, axis_length, axis_words
from nolibm._runtime.scheduler import run_steps, worthwhile_threads


class Place(NamedTuple):
    """An operand: so many bytes from one of the bases of `_codegen/llvm/pipeline.py`, with a stride between rows."""

    base: int
    offset: int = 0
    stride: int = 0


class Stage(NamedTuple):
    owner: object  # it keeps the loop and its plan alive
    loop: int
    turns: int
    length: int
    operands: Sequence[Place]
    room: int
    work: int


def product_stage(product: Product, a: Place, b: Place, out: Place, addend: Place | None = None) -> Stage:
    cut, factors = product.cut(1), (b, a) if product.swaps else (a, b)
    nothing, plan = Place(NOWHERE), Place(NOWHERE, cut.address)
    operands = nothing, plan, *factors, out, addend or Place(NOWHERE, product.no_addend), nothing
    return Stage(product, product.loop, cut.parts, 0, operands, cut.room, product.work)


def row_stage(kernel: Kernel, rows: int, length: int, *operands: Place) -> Stage:
    return Stage(
        kernel, kernel.address, rows, length, operands, scratch_size(length), rows * length * kernel.signature.cost
    )


class Pipeline:
    """`stacks` says where each item lies in each array. `passed` counts the bytes that the stages leave each other."""

    def __init__(self, stacks: Sequence[Axis], stages: Sequence[Stage], passed: int) -> None:
        self.stages, self.passed, self.items = stages, passed, axis_length(stacks[0])
        self.work = self.items * sum(stage.work for stage in stages)
        self.most_threads = min(worthwhile_threads(self.work), self.items)
        self.room = CACHE_LINE + passed + max(stage.room for stage in stages)
        parts = [*map(axis_words, stacks)]
        for _, loop, turns, length, operands, *_ in stages:
            parts.append(
                [loop, turns, length, len(operands), *(word for words in zip(*operands, strict=True) for word in words)]
            )
        places = [8 * place for place in accumulate(map(len, parts[:-1]), initial=2 + len(parts))]
        words = [len(stacks), len(stages), *places, *(word for part in parts for word in part)]
        self.program = ctypes.create_string_buffer(struct.pack(f"{len(words)}q", *words))

    def run(self, arrays: Sequence[int], threads: int = 1, team: int = 0) -> None:
        operands = ctypes.addressof(self.program), self.passed, *arrays
        run_steps(_kernel().address, self.items, operands, self.work, self.room, min(threads, self.most_threads), team)


@cache
def _kernel() -> Kernel:
    return Kernel.of_text(pipeline_module(host()), "pipeline")
