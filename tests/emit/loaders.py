"""Running emitted machine code: in this process, and under qemu-user."""

import ctypes
import mmap
import struct

import numpy as np
from emit.cases import assert_same_bits, blank_outputs, inputs, program, run

from nolibm._codegen.llvm.flat import link_flat
from nolibm._codegen.llvm.objects import compile_object
from nolibm._codegen.native.processors import choose_machine


def call(address, *arguments):
    """Call a function of arrays and counts."""
    words = [a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments]
    ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * len(words))(address)(*words)


def check_at(address, routine):
    outputs = blank_outputs(routine.graph)
    call(address, *inputs(routine.graph), *outputs, len(outputs[0]))
    assert_same_bits(routine, outputs)


def symbol(library, name):
    return ctypes.cast(library[name], ctypes.c_void_p).value


def check_library(path, routines):
    library = ctypes.CDLL(str(path))
    for routine in routines:
        check_at(symbol(library, routine.array_name), routine)
    return library


def check_blob(blob, routine, page=0):
    """From a fresh mapping, which is not writable once the code is in it."""
    with mmap.mmap(-1, page * mmap.PAGESIZE + len(blob)) as memory:
        memory[page * mmap.PAGESIZE :] = blob
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        protection = mmap.PROT_READ | mmap.PROT_EXEC
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(start), ctypes.c_size_t(len(memory)), protection) == 0
        check_at(start + page * mmap.PAGESIZE, routine)


class Guest:
    """A static Linux program for another processor: it makes some calls, then prints its whole memory."""

    BASE = 0x400000
    # The ELF machine, its flags, and `system_call(a, b, c, number)`.
    ARCHITECTURES = {  # noqa: RUF012
        "aarch64": (183, 0, (0xAA0303E8, 0xD4000001, 0xD65F03C0)),  # mov x8, x3; svc 0; ret
        "riscv64": (243, 5, (0x00068893, 0x00000073, 0x00008067)),  # mv a7, a3; ecall; ret
    }
    WRITE, EXIT = 64, 93

    def __init__(self, arch):
        self.arch, self.qemu = arch, program(f"qemu-{arch}")
        self.memory, self.calls, self.checks = bytearray(4096), [], []

    def place(self, content):
        """Each on pages of its own, since qemu is slow to write to a page that holds code."""
        address = self.BASE + len(self.memory)
        self.memory += content + bytes(-len(content) % 4096)
        return address

    def operands(self, routine):
        """The addresses of a routine's arrays, whose results `check` will compare, and their length."""
        outputs = blank_outputs(routine.graph)
        addresses = [self.place(array.tobytes()) for array in (*inputs(routine.graph), *outputs)]
        self.checks.append((routine, outputs, addresses[-len(outputs) :]))
        return addresses, len(outputs[0])

    def call_array(self, address, routine):
        addresses, count = self.operands(routine)
        self.calls.append((address, *addresses, count))

    def check(self, folder):
        number, flags, stub = self.ARCHITECTURES[self.arch]
        system_call = self.place(struct.pack("<3I", *stub))
        self.calls += [(system_call, 1, self.BASE, len(self.memory), self.WRITE), (system_call, 0, 0, 0, self.EXIT)]
        body = [
            f"call void inttoptr (i64 {to} to ptr)({', '.join(f'i64 {w}' for w in words)})" for to, *words in self.calls
        ]
        text = "\n".join(["define void @start() nounwind {", *body, "unreachable }"])
        entry = self.place(link_flat(compile_object(text, choose_machine(self.arch, None)))[0])
        size = len(self.memory)
        struct.pack_into(
            "<7s9xHHIQQQIHHH", self.memory, 0, b"\x7fELF\2\1\1", 2, number, 1, entry, 64, 0, flags, 64, 56, 1
        )
        struct.pack_into("<IIQQQQQQ", self.memory, 64, 1, 7, 0, self.BASE, self.BASE, size, size, 4096)
        path = folder / "guest"
        path.write_bytes(self.memory)
        path.chmod(0o755)
        memory = run(self.qemu, path).stdout
        assert self.checks
        for routine, outputs, addresses in self.checks:
            found = [
                np.frombuffer(memory, y.dtype, len(y), at - self.BASE) for y, at in zip(outputs, addresses, strict=True)
            ]
            assert_same_bits(routine, found)
