"""Under torch.compile, a call enters the graph whole, rather than having its Python read."""

from typing import Any

import torch

from nolibm._arrays.protocols import CALLERS
from nolibm._integrations.torch.operator import apply
from nolibm._ir import OpSet


def record(caller: str, options: tuple[Any, ...], operands: tuple[Any, ...], out: Any, where: Any) -> Any:
    """A graph can hold only plain values, so it holds the function's key and the number of these options."""
    outs = out if isinstance(out, tuple) else () if out is None else (out,)
    constants = [str(option) if isinstance(option, OpSet) else option for option in options]
    return _apply(caller, _enrol(caller, *constants), operands, outs, where)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _enrol(caller: str, *options: Any) -> int:
    function = CALLERS[caller]
    if (call := function._find_call(*options)) not in function._compiled_calls:
        function._compiled_calls.append(call)
    return function._compiled_calls.index(call)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _apply(caller: str, call: int, operands: tuple[Any, ...], outs: tuple[Any, ...], where: Any) -> Any:
    return apply(CALLERS[caller]._compiled_calls[call], operands, outs, where)
