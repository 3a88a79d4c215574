"""From LLVM IR to an ELF object that imports nothing."""

import struct
from typing import Any

import llvmlite.binding as llvm

from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.locking import COMPILE_LOCK

_SYMBOL_TABLE = 2  # ELF's SHT_SYMTAB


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


def imported_symbols(elf: bytes) -> list[str]:
    """The undefined symbols of a 64-bit little-endian ELF object."""
    (start,), (size, count) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<HH", elf, 0x3A)
    sections = [struct.unpack_from("<4xI16xQQI", elf, start + k * size) for k in range(count)]
    names = []
    for kind, offset, length, link in sections:
        if kind == _SYMBOL_TABLE:
            strings = sections[link][1]
            for name, section in struct.iter_unpack("<I2xH16x", elf[offset : offset + length]):
                if name and not section:
                    names.append(elf[strings + name : elf.index(0, strings + name)].decode())
    return names
