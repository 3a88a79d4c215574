"""Tracing a function of rows, for a kernel that does its reductions itself."""

from collections.abc import Callable, Sequence
from typing import Any

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.rows import RowProgram, rows_module
from nolibm._core.formats import FLOAT64, Type
from nolibm._core.ir import Accuracy, OpSet
from nolibm._frontends.fuse.formula import lower
from nolibm._frontends.fuse.formula_text import to_text
from nolibm._frontends.fuse.gradient import Calculus
from nolibm._frontends.fuse.trace import Trace
from nolibm._frontends.fuse.values import Element, OperandForm
from nolibm._runtime.kernels import Kernel, Signature, Source
from nolibm._runtime.reduction import Reducer


class _RowTrace(Trace):
    """`sum`, `mean` and `max` run along the row, and round as they do in a fused function."""

    def __init__(self, name: str, types: Sequence[Type]) -> None:
        super().__init__(name, types)
        self.folds: dict[tuple[str, int], Element] = {}  # the result of each kind of fold, for the step that it folds
        self._length = self._further_input(FLOAT64)

    def _further_input(self, type: Type) -> Element:
        return self._input(self._feed.constant(None), type, OperandForm.ARRAY)

    def reduce(self, x: Element, how: Reducer, axes: Sequence[Any] | None, keepdims: bool, ddof: Any = 0) -> Element:
        assert how != "min" and not ddof
        if (fold := ("max" if how == "max" else "sum", x.index)) not in self.folds:
            self.folds[fold] = self._further_input(x.kind if how == "max" else FLOAT64)
        if how == "max":
            return self.folds[fold].alias()
        total: Element = self.folds[fold] + 0.0
        return total / self._length if how == "mean" else total


def row_kernel(
    name: str,
    body: Callable[..., Any],
    types: Sequence[Type],
    along: Sequence[bool],
    accuracy: Accuracy,
    ops: OpSet,
    is_segmented: bool = False,
) -> Kernel:
    """`body` takes the library's functions and the operands, and returns a list of results."""
    trace = _RowTrace(name, types)
    trace.accuracy = accuracy
    results = body(Calculus(trace), *trace.arguments)
    formula = trace.finish([*results, *(Element(trace, step, OperandForm.ARRAY) for _, step in trace.folds)]).formula
    folds = tuple(how for how, _ in trace.folds)

    def write() -> Source:
        graph = lower(formula, ops)
        program = RowProgram(graph, tuple(along), folds, is_segmented)
        varying, outputs = program.varying(), graph.outputs[: len(results)]
        per_row = tuple(k for k, is_row in enumerate([*along, *(i in varying for i in outputs)]) if not is_row)
        signature = Signature(tuple(types), graph.output_types[: len(results)], graph.operations, per_row)
        return Source(str(rows_module(program, host())), "rows", signature)

    return Kernel.find(("rows", to_text(formula), *along, *folds, is_segmented, ops), write)
