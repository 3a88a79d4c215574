"""Arithmetic on the Python numbers among a fused function's arguments.

Python does it again at each call, so it has the bits that it would have unfused and costs the loop nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

from nolibm._core.ir import OpSet


class Stage:
    """A step that runs a kernel of its own, with the call's options."""

    def __call__(self, values: Sequence[Any], ops: OpSet, threads: int | None) -> Any:
        raise NotImplementedError


class Feed:
    """A feed makes a kernel's inputs from a call's operands.

    Its values are numbered: first the operands, and then each result.
    """

    def __init__(self, operands: int) -> None:
        self._operands = operands
        self.steps: list[tuple[Callable[..., Any] | None, Any]] = []  # a function of earlier values, or a constant
        self.inputs: list[int] = []

    def __len__(self) -> int:
        return self._operands + len(self.steps)

    def constant(self, value: Any) -> int:
        self.steps.append((None, value))
        return len(self) - 1

    def apply(self, function: Callable[..., Any], values: Sequence[int]) -> int:
        self.steps.append((function, tuple(values)))
        return len(self) - 1

    @property
    def is_needed(self) -> bool:
        return bool(self.steps) or self.inputs != list(range(self._operands))

    def __call__(self, operands: Sequence[Any], ops: OpSet = OpSet.STANDARD) -> list[Any]:
        values = self.values(operands, ops, None)
        return [values[k] for k in self.inputs]

    def values(self, operands: Sequence[Any], ops: OpSet, threads: int | None) -> list[Any]:
        values = list(operands)
        for function, given in self.steps:
            if isinstance(function, Stage):
                values.append(function([values[k] for k in given], ops, threads))
            else:
                values.append(function(*[values[k] for k in given]) if function else given)
        return values
