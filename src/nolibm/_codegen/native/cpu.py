"""Code for x86-64, aarch64 and riscv64: LLVM IR, assembly, an ELF object, or a flat blob."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from nolibm._codegen.llvm.flat import link_flat
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.objects import compile_object
from nolibm._codegen.native.modules import array_functions, assembly
from nolibm._codegen.routine import Routine, header
from nolibm._codegen.target import Target
from nolibm._core.errors import RequestError


def notes(machine: Machine) -> list[str]:
    return [
        f"For {machine.arch}, cpu {machine.cpu}, in the default floating-point mode.",
        "void NAME_array(const T *input..., T *output..., size_t n)",
    ]


def emit_llvm(routines: Sequence[Routine], machine: Machine) -> str:
    """The IR names its processor, so that no flag is needed to compile it."""
    processor = f'"target-cpu"="{machine.cpu}" "target-features"="{machine.feature_string}"'
    text = re.sub(r'(?m)^(attributes .*"no-builtins".*) }$', rf"\1 {processor} }}", array_functions(routines, machine))
    if machine.arch == "riscv64":  # Linux's calling convention; a linker refuses to mix it with another
        text += _metadata(text, "llvm.module.flags", 'i32 1, !"target-abi", !"lp64d"')
    return header(routines, notes(machine), ";") + "\n" + text


def emit_assembly(routines: Sequence[Routine], machine: Machine) -> str:
    text = emit_llvm(routines, machine)
    compile_object(text, machine)  # which refuses code that would import anything
    return header(routines, notes(machine), "//" if machine.arch == "aarch64" else "#") + "\n" + assembly(text, machine)


def emit_object(routines: Sequence[Routine], machine: Machine) -> bytes:
    """The header goes in the section .comment."""
    comment = "".join(f"\\{byte:02X}" for byte in header(routines, notes(machine)).encode())
    text = emit_llvm(routines, machine)
    return compile_object(text + _metadata(text, "llvm.ident", f'!"{comment}"'), machine)


def emit_blob(routines: Sequence[Routine], machine: Machine) -> bytes:
    """The header follows the constants, as text."""
    if len(routines) != 1:
        raise RequestError(f"a blob holds one function in one format, not {len(routines)}; use --to obj for several")
    image, offsets = link_flat(compile_object(emit_llvm(routines, machine), machine))
    if offsets[routines[0].array_name]:
        raise RequestError("LLVM did not put the array function first, so there can be no blob; use --to obj")
    return image + b"\0" + header(routines, notes(machine)).encode()


def _metadata(text: str, name: str, content: str) -> str:
    """Named metadata to append to a module, whose own nodes are numbered from 0."""
    number = len(re.findall(r"(?m)^!\d+ =", text))
    return f"!{name} = !{{!{number}}}\n!{number} = !{{{content}}}\n"


def _target(name: str, write: Callable[[Sequence[Routine], Machine], str | bytes]) -> Target:
    return Target(name, lambda routines, options: write(routines, cast(Machine, options.machine)), for_a_processor=True)


TARGETS = [
    _target("bin", emit_blob),
    _target("obj", emit_object),
    _target("llvm", emit_llvm),
    _target("asm", emit_assembly),
]
