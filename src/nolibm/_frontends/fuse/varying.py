"""Constants that differ from one trace of a function to the next become inputs, so that new values compile nothing."""

from dataclasses import replace
from typing import Any

from nolibm._core.formats import BOOL
from nolibm._core.ir import Node
from nolibm._frontends.fuse.formula import Formula

_REMEMBERED = 64  # shapes of formula
_MOST_OPERANDS = 48  # a kernel has 63, and some must be left for the work that is taken out of its loop


class History:
    """The formulas that one function has given, by their steps without the constants' values."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Any, ...], tuple[Formula, set[int]]] = {}

    def generalised(self, formula: Formula) -> tuple[Formula, list[Any]]:
        """The formula with a further input for each constant that has varied, and the numbers that those now are."""
        shape = tuple(node._replace(bits=0) if node.op == "const" else node for node in formula.nodes)
        if len(self._earlier) >= _REMEMBERED and (shape, formula.outputs) not in self._earlier:
            self._earlier.clear()
        first, varied = self._earlier.setdefault((shape, formula.outputs), (formula, set()))
        varied.update(i for i, node in enumerate(formula.nodes) if node.bits != first.nodes[i].bits)
        count = len(formula.input_types)
        nodes, values = list(formula.nodes), list[Any]()
        for i in sorted(varied)[: max(_MOST_OPERANDS - count - len(formula.outputs), 0)]:
            type, bits = nodes[i].type, nodes[i].bits
            nodes[i] = Node("input", type, position=count + len(values))
            values.append(bool(bits) if type is BOOL else type.decode(bits))
        return replace(formula, nodes=tuple(nodes)), values
