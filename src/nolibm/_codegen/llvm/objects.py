"""From LLVM IR to an ELF object that imports nothing."""

from typing import Any

import llvmlite.binding as llvm

from nolibm._codegen.llvm.flat import imported_symbols
from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.locking import COMPILE_LOCK


def compile_object(text: str, machine: Machine) -> bytes:
    """Position-independent code. The IR is already what is wanted, so only the code generator optimises it."""
    with COMPILE_LOCK:
        target = machine.target_machine(reloc="pic", codemodel="small")
        code = bytes(target.emit_object(parse_module(text, llvm.create_context(), target)))
    if imports := imported_symbols(code):
        raise RequestError(f"on {machine.cpu} this kernel would import {', '.join(imports)}; choose a smaller op set")
    return code


def parse_module(text: str, context: Any, target: Any) -> Any:
    """Verified IR, laid out for a target machine."""
    module = llvm.parse_assembly(text, context)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    return module
