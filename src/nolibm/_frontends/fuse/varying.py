"""Constants that differ from one trace of a function to the next become inputs, so that new values compile nothing."""

from typing import Any

from nolibm._core.formats import BOOL
from nolibm._frontends.fuse.formula import Formula, Step

_REMEMBERED = 64  # shapes of formula
_MOST_OPERANDS = 48  # a kernel has 63, and some must be left for the work that is taken out of its loop


class History:
    """The formulas that one function has given, by their steps without the constants' values."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Any, ...], tuple[Formula, set[int]]] = {}

    def generalised(self, formula: Formula) -> tuple[Formula, list[Any]]:
        """With a further input for each constant that has varied, and the Python numbers that those now have."""
        shape = tuple(step._replace(detail=None) if step.op == "const" else step for step in formula.steps)
        if len(self._earlier) >= _REMEMBERED and (shape, formula.outputs) not in self._earlier:
            self._earlier.clear()
        first, varied = self._earlier.setdefault((shape, formula.outputs), (formula, set()))
        varied.update(i for i, step in enumerate(formula.steps) if step != first.steps[i])
        count = len(formula.input_types)
        steps, values = list(formula.steps), list[Any]()
        for i in sorted(varied)[: max(_MOST_OPERANDS - count - len(formula.outputs), 0)]:
            type, bits = steps[i].type, steps[i].detail
            steps[i] = Step("input", type, detail=count + len(values))
            values.append(bool(bits) if type is BOOL else type.decode(bits))
        return formula._replace(steps=tuple(steps)), values
