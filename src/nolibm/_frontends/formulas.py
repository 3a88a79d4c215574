"""Formulas as text, which is how they travel through another library's graphs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from nolibm._core.formats import Type
from nolibm._core.ir import Graph
from nolibm._frontends.fuse.formula import lower, within
from nolibm._frontends.fuse.formula_text import from_text, to_text
from nolibm._frontends.fuse.function import record
from nolibm._frontends.fuse.gradient import differentiate
from nolibm._frontends.fuse.parts import converting
from nolibm._frontends.fuse.stages import FormulaFunction
from nolibm._runtime.call import Call, runnable_ops
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.mode import default_mode

REMEMBERED = 256  # calls and formulas; the kernels of older ones are freed


@lru_cache(maxsize=REMEMBERED)
def formula_of(call: Call, kinds: tuple[Any, ...]) -> tuple[str, Sequence[Type], Any]:
    """The formula for such operands, the types of its inputs, and its feed."""
    with default_mode():
        formula, feed, *_ = record(call.function, call.operand_kinds(kinds))
        return to_text(within(formula, call.ops)), formula.input_types, feed


@lru_cache(maxsize=REMEMBERED)
def function_of(formula: str) -> FormulaFunction:
    with default_mode():
        return FormulaFunction(from_text(formula))


@lru_cache(maxsize=REMEMBERED)
def gradient_of(formula: str, used: tuple[int, ...], wanted: tuple[tuple[int, Type], ...]) -> str:
    with default_mode():
        return to_text(differentiate(function_of(formula).formula, used, wanted))


def line_up(inputs: Sequence[Any], batched: Sequence[bool]) -> list[Any]:
    """Add axes to the inputs whose first axis is a batch, so that it stays ahead of all the axes that broadcast."""
    pairs = list(zip(inputs, batched, strict=True))
    rank = max(x.ndim - is_batch for x, is_batch in pairs)
    return [x[(slice(None), *[None] * (rank + 1 - x.ndim))] if is_batch else x for x, is_batch in pairs]


def kernel_of(formula: str, types: Sequence[Type]) -> Kernel:
    """The formula's kernel, which takes operands of these types and converts them itself."""
    ops = runnable_ops("standard")

    def build() -> Graph:
        own = lower(function_of(formula).formula, ops)
        return own if tuple(types) == own.operand_types else converting(own, types, own.result_types)

    with default_mode():
        return Kernel.of_request(("formula", formula, *types), build)
