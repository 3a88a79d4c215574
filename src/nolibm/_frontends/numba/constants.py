"""Telling which values LLVM will find to be constants, in a function that Numba has just written."""

from collections import defaultdict
from typing import Any

from llvmlite import ir

from nolibm._frontends.numba.functions import function_behind

_ARITHMETIC = frozenset("fadd fsub fmul fdiv fneg frem add sub mul sitofp uitofp fpext fptrunc sext zext trunc".split())


class Constants:
    """The answer chooses between two forms with the same bits, so a wrong one costs only speed."""

    def __init__(self, function: Any) -> None:
        self._known: dict[int, bool] = {}
        self._uses: dict[int, list[Any]] = defaultdict(list)  # of each variable
        for block in function.blocks:
            for instruction in block.instructions:
                for operand in instruction.operands:
                    if isinstance(operand, ir.AllocaInstr):
                        self._uses[id(operand)].append(instruction)

    def holds(self, value: Any) -> bool:
        if not isinstance(value, ir.Instruction):
            return isinstance(value, ir.Constant)
        if id(value) not in self._known:
            self._known[id(value)] = False  # a value that depends on itself changes in a loop
            sources = self._sources(value)
            self._known[id(value)] = sources is not None and all(map(self.holds, sources))
        return self._known[id(value)]

    def _sources(self, value: Any) -> list[Any] | None:
        """The values that settle this one, or None if something else does."""
        if value.opname in _ARITHMETIC:
            return list(value.operands)
        if value.opname == "call" and function_behind(getattr(value.callee, "name", "")):
            return list(value.args)
        uses = self._uses.get(id(value.operands[0])) if value.opname == "load" else None
        if uses and all(use.opname in ("load", "store") for use in uses):
            return [use.operands[0] for use in uses if use.opname == "store"]
        return None
