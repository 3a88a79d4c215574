"""Redirecting the calls of the C library in a module that Numba has written, before LLVM sees them.

Every way to a function ends in such a call: `math`, a ufunc, an operator, and Numba's own formulas for complex numbers
and random variates. So typing, promotion and exceptions stay Numba's.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._frontends.numba.constants import Constants
from nolibm._frontends.numba.functions import function_behind, routine_of
from nolibm._frontends.numba.linking import Entry, inline_entry, kernel_callers, machine_of, simd_entry
from nolibm._frontends.setting import Setting
from nolibm._math.functions import FUNCTIONS

_FORMATS = {"float": FLOAT32, "double": FLOAT64}


def redirect(module: Any, library: Any, setting: Setting) -> list[Entry]:
    """Change the module in place. Returns the entries that it now calls, which the library must be given."""
    entries, has_wide_registers = {}, machine_of(library.codegen).vector_bits == 512
    for function in list(module.functions):
        constants = Constants(function)
        for block, k, name, arguments in list(_calls(function)):
            if name in setting.excluded:
                continue
            old = block.instructions[k]
            routine = routine_of(name, _FORMATS[str(old.type)], setting.ulp)
            if all(map(constants.holds, arguments)):  # LLVM will then fold the whole graph
                entry = inline_entry(routine.graph, library)
            else:
                entry = simd_entry(routine, library, folds=bool(routine.shortcuts) and constants.holds(arguments[-1]))
            entries[entry.name] = entry
            block.instructions[k] = _call_in_place_of(old, entry.name, arguments)
        if has_wide_registers:
            _prefer_wide_vectors(function)
    return list(entries.values())


def _calls(function: Any) -> Iterator[tuple[Any, int, str, Any]]:
    """The block, position, function and arguments of each instruction that computes a function that is taken."""
    for block in function.blocks:
        for k, instruction in enumerate(block.instructions):
            if not ((callee := _callee(instruction)) and callee.is_declaration):
                continue
            name, arguments = function_behind(callee.name), instruction.args
            kind = instruction.type
            if name and str(kind) in _FORMATS and [x.type for x in arguments] == [kind] * FUNCTIONS[name].arity:
                yield block, k, name, arguments


def _callee(instruction: Any) -> Any:
    """The function that an instruction calls by name, or None."""
    is_direct = isinstance(instruction, ir.CallInstr) and isinstance(instruction.callee, ir.Function)
    return instruction.callee if is_direct else None


def _call_in_place_of(old: Any, symbol: str, arguments: Any) -> Any:
    """The call has none of the old instruction's fast-math flags. It has its name, by which its users print it."""
    prototype = ir.FunctionType(old.type, [old.type] * len(arguments))
    call = ir.CallInstr(old.parent, cgutils.get_or_insert_function(old.module, prototype, symbol), arguments)
    call._name, call.metadata = old.name, old.metadata
    return call


def _prefer_wide_vectors(function: Any) -> None:
    """On Intel's processors LLVM keeps to 256 bits unless told, which would leave half of a kernel's lanes idle.

    A loop may lie in any caller, so the callers of such a function are told too. Other functions stay as they are.
    """
    callees = (_callee(instruction) for block in function.blocks for instruction in block.instructions)
    if any(callee and (callee.name.startswith("nolibm.simd.") or callee.name in kernel_callers) for callee in callees):
        kernel_callers.add(function.name)
        set.add(function.attributes, '"prefer-vector-width"="512"')  # llvmlite's own `add` knows no such attribute
