"""Executable memory. A failure to get it is an exception, where LLVM's own loader would end the process."""

import ctypes
import errno
import mmap
import os
import struct
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from ctypes import c_int, c_size_t, c_uint32, c_void_p
from typing import NamedTuple

from nolibm._core.errors import ExecutionForbiddenError

_HEADROOM = 32 << 20  # bytes; LLVM takes under a tenth of this for a kernel of the library


class Image(NamedTuple):
    """Machine code and its constants, which run at any page address."""

    content: bytes
    entry: int  # the offset of the function to call
    slots: dict[str, int]  # the offset of each word that is to hold an address


class Code:
    """An image in one mapping, which is released with the last reference to this."""

    def __init__(self, image: Image, addresses: Mapping[str, int]) -> None:
        content = bytearray(image.content)
        for name, offset in image.slots.items():
            struct.pack_into("Q", content, offset, addresses[name])
        self.address = _map(self, bytes(content)) + image.entry


def _refusal(cause: str, out_of_memory: bool) -> Exception:
    if out_of_memory:
        return MemoryError(f"no memory for a kernel: {cause}")
    return ExecutionForbiddenError(
        f"the system forbids this process to make memory executable ({cause}), which nolibm's JIT must do. Allow it: "
        "MemoryDenyWriteExecute=no under systemd, execmem under SELinux, the allow-unsigned-executable-memory "
        "entitlement on macOS, or no Arbitrary Code Guard on Windows. Or compile ahead of time, with `nolibm emit`"
    )


def require_headroom() -> None:
    """LLVM aborts when it cannot allocate, so it starts only if the process can still take some memory."""
    try:
        mmap.mmap(-1, _HEADROOM).close()
    except OSError as error:
        raise MemoryError(f"no memory to compile a kernel in: {error.strerror}") from None


if sys.platform == "win32":
    _system = ctypes.WinDLL("kernel32", use_last_error=True)
    _system.VirtualAlloc.restype = c_void_p
    _RESERVE_AND_COMMIT, _RELEASE, _READ_WRITE, _READ_EXECUTE = 0x3000, 0x8000, 0x04, 0x20
    _OUT_OF_MEMORY = (8, 14, 1455)  # Windows' error codes

    def _map(owner: Code, image: bytes) -> int:
        size = c_size_t(len(image))
        if not (address := _system.VirtualAlloc(None, size, _RESERVE_AND_COMMIT, _READ_WRITE)):
            raise MemoryError(f"no memory for a kernel: {ctypes.FormatError(ctypes.get_last_error())}")
        start = c_void_p(address)
        weakref.finalize(owner, _system.VirtualFree, start, c_size_t(0), _RELEASE).atexit = False
        ctypes.memmove(start, image, len(image))
        if not _system.VirtualProtect(start, size, _READ_EXECUTE, ctypes.byref(c_uint32())):
            number = ctypes.get_last_error()
            raise _refusal(ctypes.FormatError(number), number in _OUT_OF_MEMORY)
        _system.FlushInstructionCache(c_void_p(-1), start, size)  # -1 stands for this process
        return int(address)

else:
    _system = ctypes.CDLL(None, use_errno=True)

    def _map(owner: Code, image: bytes) -> int:
        try:
            pages = mmap.mmap(-1, len(image), mmap.MAP_PRIVATE)
        except OSError as error:
            raise MemoryError(f"no memory for a kernel: {error.strerror}") from None
        pages.write(image)
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        weakref.finalize(owner, pages.close).atexit = False  # a kernel may still run while the interpreter exits
        start, size = c_void_p(address), c_size_t(len(image))
        if _system.mprotect(start, size, c_int(mmap.PROT_READ | mmap.PROT_EXEC)):
            number = ctypes.get_errno()
            raise _refusal(os.strerror(number), number == errno.ENOMEM)
        with suppress(AttributeError):  # macOS leaves this to us; Linux does it when a page becomes executable
            _system.sys_icache_invalidate(start, size)
        return address
