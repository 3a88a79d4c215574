"""A call in the form that NumPy's protocols pass to other libraries."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, TypeAlias

from nolibm._runtime.call import Call
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import check_holds, is_number, likely_kind, types_in

# Applies a call to operands of any kind, with `out` and `where`. A container calls it again on the arrays inside.
Run: TypeAlias = Callable[[Call, Sequence[Any], Any, Any], Any]


class UfuncView:
    """A call, with the attributes that other libraries read from a ufunc.

    It keeps the Python numbers among the operands to itself, since pandas and Dask would make float64 arrays of them.
    """

    signature = None

    def __init__(self, run: Run, call: Call, operands: Sequence[Any], outs: Sequence[Any] = ()) -> None:
        self._run, self.call = run, call
        self.__name__ = f"nolibm.{call.function.name}"  # given NumPy's name, pandas would run NumPy's function
        self._numbers = {k: x for k, x in enumerate(operands) if is_number(x)}
        self._kinds = [likely_kind(x) for x in operands]
        self._outs = [types_in(y) for y in outs]
        self.nin = len(operands) - len(self._numbers)

    def with_numbers(self, arrays: Sequence[Any]) -> list[Any]:
        operands = list(arrays)
        for position, number in self._numbers.items():
            operands.insert(position, number)
        return operands

    def __call__(self, *arrays: Any, out: Any = None, where: Any = True) -> Any:
        results = self._run(self.call.elementwise(), self.with_numbers(arrays), out, where)
        if out is None:  # pandas keeps out to itself, and would round the results into it
            for targets, y in zip(self._outs, results if isinstance(results, tuple) else (results,), strict=False):
                for target, result in product(targets, types_in(y)):
                    check_holds(self.call.function.name, target.dtype, result)
        return results

    def __repr__(self) -> str:
        return self.__name__

    @property
    def nout(self) -> int:
        with default_mode():
            return self.call.function.count_results(self.call.operand_kinds(self._kinds))
