"""The floating-point mode, which another library may have changed.

A kernel's loop sets the default mode for itself. Python's arithmetic and NumPy's conversions do not, so tracing and
the conversion of operands run inside `default_mode`.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from nolibm._codegen.llvm.control import DEFAULT_CONTROL, exchange_module
from nolibm._codegen.llvm.machine import host
from nolibm._runtime.kernels import Kernel

# Made from bits, since reading a decimal is itself arithmetic.
_PROBES: tuple[float, ...] = struct.unpack("3d", struct.pack("3Q", 1, 969 << 52, 1941 << 51))
_SUBNORMAL, _QUARTER_ULP, _THREE_QUARTERS_ULP = _PROBES


def mode_is_default() -> bool:
    """Whether this thread keeps subnormals and rounds to nearest."""
    return _SUBNORMAL + _SUBNORMAL > 0.0 and 1.0 + _QUARTER_ULP == 1.0 < 1.0 + _THREE_QUARTERS_ULP


@contextmanager
def default_mode() -> Iterator[None]:
    """Keep subnormals and round to nearest within the block, then restore the caller's mode."""
    if mode_is_default() or host().arch not in DEFAULT_CONTROL:
        yield
        return
    exchange = _exchanger()
    saved = exchange(DEFAULT_CONTROL[host().arch])
    try:
        yield
    finally:
        exchange(saved)


@cache
def _exchanger() -> Callable[[int], int]:
    return Kernel.of_text(exchange_module(host()), "exchange").function(ctypes.c_uint64, ctypes.c_uint64)
