"""Compiling into this process.

LLVM makes an ELF object on every system, and we link and map it ourselves. So code and constants always lie side by
side, within reach of the 32-bit distances by which one finds the other.
"""

import re
import sys

from nolibm._codegen.llvm.flat import link_flat
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.memory import Image
from nolibm._codegen.llvm.objects import compile_object
from nolibm._codegen.llvm.text import ADDRESS
from nolibm._core.errors import RequestError


def link(text: str, entry: str, machine: Machine) -> Image:
    """Compile LLVM IR that imports nothing. Once mapped, its function `entry` can be called as a C function."""
    if machine.arch not in ("x86_64", "aarch64"):
        raise RequestError(f"the JIT runs on x86-64 and aarch64, not {machine.arch}; `nolibm emit --to c` serves any")
    if sys.platform == "win32":
        text = for_windows(text, entry, machine)
    image, offsets = link_flat(compile_object(text, machine))
    slots = {name.removeprefix(ADDRESS): at for name, at in offsets.items() if name.startswith(ADDRESS)}
    return Image(image, offsets[entry], slots)


def for_windows(text: str, entry: str, machine: Machine) -> str:
    """Windows grows a stack only page by page, has no red zone, and on x86-64 passes arguments in other registers."""
    text = re.sub(r"(?m)^( *define .*) \{$", r'\1 noredzone "probe-stack"="inline-asm" {', text)
    return re.sub(rf"define (?=\w+ @{entry}\()", "define win64cc ", text) if machine.arch == "x86_64" else text
