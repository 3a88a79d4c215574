"""Code that sets the processor's floating-point control word."""

from collections.abc import Iterator
from contextlib import contextmanager

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Module, Register

# For each architecture, the word that rounds to nearest, keeps subnormals and masks every exception.
DEFAULT_CONTROL = {"x86_64": 0x1F80, "aarch64": 0}


@contextmanager
def in_default_mode(code: Builder, machine: Machine) -> Iterator[None]:
    """Run the block's code in the default floating-point mode.

    Afterwards the caller's mode and exception flags are restored, so that NumPy finds nothing to warn of.
    """
    if machine.arch == "x86_64":
        saved, default = (Register("ptr", 0, code.let("alloca i32")) for _ in range(2))
        code.do(f"store i32 {DEFAULT_CONTROL['x86_64']}, {default}")
        code.intrinsic("llvm.x86.sse.stmxcsr", "void", saved)
        code.intrinsic("llvm.x86.sse.ldmxcsr", "void", default)
        yield
        code.intrinsic("llvm.x86.sse.ldmxcsr", "void", saved)
    else:
        kept = {r: Register("i64", 0, code.intrinsic(f"llvm.aarch64.get.{r}", "i64")) for r in ("fpcr", "fpsr")}
        code.intrinsic("llvm.aarch64.set.fpcr", "void", Register("i64", 0, str(DEFAULT_CONTROL["aarch64"])))
        yield
        for register, value in kept.items():
            code.intrinsic(f"llvm.aarch64.set.{register}", "void", value)


def exchange_module(machine: Machine) -> Module:
    """A module whose function `exchange` sets the control word, and returns the one that it replaces."""
    module = Module(machine.triple, "nounwind")
    code = module.function("i64 @exchange(i64 %new)")
    if machine.arch == "x86_64":  # the word has 32 bits, and passes through memory
        place = Register("ptr", 0, code.let("alloca i64"))
        code.do(f"store i64 0, {place}")
        code.intrinsic("llvm.x86.sse.stmxcsr", "void", place)
        old = code.word(place.name)
        code.do(f"store i64 %new, {place}")
        code.intrinsic("llvm.x86.sse.ldmxcsr", "void", place)
    else:
        old = code.intrinsic("llvm.aarch64.get.fpcr", "i64")
        code.intrinsic("llvm.aarch64.set.fpcr", "void", Register("i64", 0, "%new"))
    code.do(f"ret i64 {old}")
    return module
