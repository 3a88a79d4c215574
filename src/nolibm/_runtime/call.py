"""A function with its options chosen: from the operands' types to the plan that serves them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ndarray

from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, Complex, Format, Type, parse_number_type
from nolibm._core.ir import OpSet, parse_ops
from nolibm._runtime.mode import default_mode, mode_is_default
from nolibm._runtime.operands import Kind, is_complex, kind_of, warn_caller
from nolibm._runtime.plan import Plan, Program, Runner
from nolibm._runtime.scheduler import parse_threads

if TYPE_CHECKING:
    from nolibm._runtime.elementwise import Elementwise


def runnable_ops(ops: object) -> OpSet:
    """The op set asked for. Every processor runs it with the same bits, but one without FMA is told of the cost."""
    parsed = parse_ops(ops)
    if "fma" in parsed and not host().has_fma:
        _warn_of_missing_fma()
    return parsed


@cache
def _warn_of_missing_fma() -> None:
    warn_caller(
        "this processor has no FMA, so nolibm emulates it, which keeps the bits and is slow; "
        'ops="standard without fma" is several times faster, with the same error bounds and other bits'
    )


class Call:
    """A function with its options chosen, and a kernel for each combination of operand types that it has met."""

    __slots__ = ("_plans", "_reduces", "format", "function", "ops", "threads")

    def __init__(
        self, function: Elementwise, ops: object, threads: int | None, dtype: object, reduces: bool = True
    ) -> None:
        self.function, self.ops = function, parse_ops(ops)
        self.threads = None if threads is None else parse_threads(threads)
        self.format = None if dtype is None else _parse_dtype(dtype)
        self._plans: dict[tuple[Any, ...], Runner] = {}
        self._reduces = reduces

    def __reduce__(self) -> tuple[Any, ...]:
        return Call, (self.function, self.ops, self.threads, self.format, self._reduces)

    def elementwise(self) -> Call:
        """This call as another library may use it, on split or wrapped arrays. It refuses a function that reduces."""
        return self.function.find_call(self.ops, self.threads, self.format, False) if self._reduces else self

    def operand_kinds(self, kinds: Sequence[Kind]) -> tuple[Kind, ...]:
        """What `dtype=` makes of the operands. Bools beside numbers stay, since they may be conditions."""
        if isinstance(self.format, Format) and any(map(is_complex, kinds)):
            raise OperandError(
                f"dtype={self.format} would drop the imaginary part of an operand of {self.function.name}"
            )
        own = self.function.operand_type(self.format) if self.format else None
        conditions = any(kind is not BOOL for kind in kinds)
        kept = [k in self.function.integers or (conditions and kind is BOOL) for k, kind in enumerate(kinds)]
        return tuple(kind if keep or not own else own for kind, keep in zip(kinds, kept, strict=True))

    def program(self, kinds: Sequence[Kind]) -> Program:
        """The program for such operands on this processor."""
        with default_mode():
            return self.function.specialise(self.operand_kinds(kinds), runnable_ops(self.ops))

    def run(self, operands: Sequence[Any], out: Any = None, where: Any = True) -> Any:
        """Run on plain arrays and Python numbers."""
        plan = self._plans.get(_types(operands))
        if plan and (not plan.converts or mode_is_default()):
            return plan.run(operands, out, where)
        with default_mode():
            return self.plan(operands).run(operands, out, where)

    def plan(self, operands: Sequence[Any]) -> Runner:
        key = _types(operands)
        if (plan := self._plans.get(key)) is None:
            name, kinds = self.function.name, [kind_of(self.function.name, k) for k in key]
            plan = self.function.in_stages(self, kinds) if self._reduces else None
            if plan is None:
                with default_mode():
                    kernel, feed = self.function.compile(self.operand_kinds(kinds), runnable_ops(self.ops))
                plan = Plan(name, kernel, feed, key, self.threads, self.format)
            self._plans[key] = plan
        return plan


def _types(operands: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([x.dtype if type(x) is ndarray else type(x) for x in operands])


def _parse_dtype(dtype: Any) -> Format | Complex:
    with suppress(TypeError, ValueError):
        if not isinstance(dtype, Type):
            dtype = np.dtype(dtype)
    return parse_number_type(str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype)
