"""Under torch.compile, a call enters the graph whole, rather than having its Python read."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import torch

from nolibm._core.ir import OpSet
from nolibm._frontends.torch.operator import apply
from nolibm._runtime.call import Call
from nolibm._runtime.dispatcher import DISPATCHERS


@dataclass
class _Entry:
    """A function's call under some options. `revision` counts the times that a fused function's steps have changed."""

    options: tuple[Any, ...]
    call: Call
    revision: int = 0


def record(caller: str, options: tuple[Any, ...], operands: tuple[Any, ...], out: Any, where: Any) -> Any:
    """A graph can hold only plain values, so it holds the function's key and the number of these options."""
    outs = out if isinstance(out, tuple) else () if out is None else (out,)
    constants = [str(option) if isinstance(option, OpSet) else option for option in options]
    return _apply(getattr(_tickets, _enrol(caller, *constants)), operands, outs, where)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _enrol(caller: str, *options: Any) -> str:
    function = DISPATCHERS[caller]
    if options not in (known := [entry.options for entry in function.compiled_calls]):
        function.compiled_calls.append(_Entry(options, function.find_call(*options)))
    return f"call_{caller}_{[*known, options].index(options)}"


def _ticket(name: str) -> str:
    """The name with its entry's revision. torch.compile reads it before each run, and compiles anew if it differs."""
    if not name.startswith("call_") or (caller := name.split("_")[1]) not in DISPATCHERS:
        raise AttributeError(name)
    entry = _entry(name)
    if not entry.call.function.is_still_true():
        entry.call, entry.revision = DISPATCHERS[caller].find_call(*entry.options), entry.revision + 1
    return f"{name}_{entry.revision}"


def _entry(name: str) -> _Entry:
    _, caller, number, *_ = name.split("_")
    entry: _Entry = DISPATCHERS[caller].compiled_calls[int(number)]
    return entry


# torch.compile guards an attribute of a module by its value, without reading the code that gives it.
_tickets = ModuleType("nolibm_tickets")
_tickets.__getattr__ = _ticket  # type: ignore[method-assign]


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _apply(ticket: str, operands: tuple[Any, ...], outs: tuple[Any, ...], where: Any) -> Any:
    return apply(_entry(ticket).call, operands, outs, where)
