"""The floating-point mode, which another library may have changed.

A kernel's loop sets the default mode for itself. Python's arithmetic and NumPy's conversions do not, so tracing and
the conversion of operands run inside `default_mode`.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from nolibm._codegen.llvm.machine import host
from nolibm._runtime.kernels import Kernel

# Made from bits, since reading a decimal is itself arithmetic.
_PROBES: tuple[float, ...] = struct.unpack("3d", struct.pack("3Q", 1, 969 << 52, 1941 << 51))
_SUBNORMAL, _QUARTER_ULP, _THREE_QUARTERS_ULP = _PROBES

# For each architecture: the default control word, and the body of a function that swaps in a new one.
_EXCHANGE = {
    "x86_64": (
        0x1F80,
        """declare void @llvm.x86.sse.stmxcsr(ptr)
        declare void @llvm.x86.sse.ldmxcsr(ptr)
        define i64 @exchange(i64 %new) nounwind {
          %word = alloca i64
          store i64 0, ptr %word
          call void @llvm.x86.sse.stmxcsr(ptr %word)
          %old = load i64, ptr %word
          store i64 %new, ptr %word
          call void @llvm.x86.sse.ldmxcsr(ptr %word)
          ret i64 %old
        }""",
    ),
    "aarch64": (
        0,
        """declare i64 @llvm.aarch64.get.fpcr()
        declare void @llvm.aarch64.set.fpcr(i64)
        define i64 @exchange(i64 %new) nounwind {
          %old = call i64 @llvm.aarch64.get.fpcr()
          call void @llvm.aarch64.set.fpcr(i64 %new)
          ret i64 %old
        }""",
    ),
}


def mode_is_default() -> bool:
    """Whether this thread keeps subnormals and rounds to nearest."""
    return _SUBNORMAL + _SUBNORMAL > 0.0 and 1.0 + _QUARTER_ULP == 1.0 < 1.0 + _THREE_QUARTERS_ULP


@contextmanager
def default_mode() -> Iterator[None]:
    """Keep subnormals and round to nearest within the block, then restore the caller's mode."""
    if mode_is_default() or host().arch not in _EXCHANGE:
        yield
        return
    exchange = _exchanger()
    saved = exchange(_EXCHANGE[host().arch][0])
    try:
        yield
    finally:
        exchange(saved)


@cache
def _exchanger() -> Callable[[int], int]:
    return Kernel.of_text(_EXCHANGE[host().arch][1], "exchange").function(ctypes.c_uint64, ctypes.c_uint64)
