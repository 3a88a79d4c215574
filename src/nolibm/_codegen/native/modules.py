"""Joining LLVM modules, and generating code from them."""

import re
from collections.abc import Iterable, Sequence

import llvmlite.binding as llvm

from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.objects import parse_module
from nolibm._codegen.llvm.text import Module
from nolibm._codegen.routine import Routine
from nolibm._core.locking import COMPILE_LOCK


def array_functions(routines: Sequence[Routine], machine: Machine) -> str:
    """LLVM IR with each routine's array function: the loops that the JIT runs."""
    return join(array_module(routine.by_parts, machine, routine.array_name) for routine in routines)


def join(modules: Iterable[Module]) -> str:
    """Join modules as text, since an older LLVM cannot read what LLVM's own linker prints."""
    shared: dict[str, None] = {}
    own = []
    for k, module in enumerate(modules):
        for line in re.sub(r"@(table|own)\.", rf"@\1.{k}.", str(module)).splitlines():
            if line.startswith(("target ", "declare ", "attributes ")):
                shared[line] = None
            else:
                own.append(line)
    return "\n".join(['source_filename = "nolibm"', *shared, "", *own, ""])


def assembly(text: str, machine: Machine, reloc: str = "pic") -> str:
    with COMPILE_LOCK:
        target = machine.target_machine(reloc=reloc, codemodel="small")
        return str(target.emit_assembly(parse_module(text, llvm.create_context(), target)))


def static_object(text: str, machine: Machine) -> bytes:
    """An object whose constants lie at fixed addresses."""
    with COMPILE_LOCK:
        target = machine.target_machine(reloc="static", codemodel="small")
        return bytes(target.emit_object(parse_module(text, llvm.create_context(), target)))
