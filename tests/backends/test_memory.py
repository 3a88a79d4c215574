"""The host survives: kernels load wherever memory lies, are freed, and fail with MemoryError."""

import ctypes
import errno
import gc
import sys
import types
import weakref

import numpy as np
import pytest
from array_checks import run_python
from selection import slow

import nolibm
from nolibm._codegen.llvm import jit, memory
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.native.modules import assembly
from nolibm._runtime import kernels

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or sets a limit that Linux enforces")


def test_a_kernel_is_freed_with_its_last_user_and_not_before():
    fused, x = nolibm.fuse(lambda a: a * 0.8125 + 77), np.float32([16])
    assert fused(x) == 90
    code = weakref.ref(kernels._latest[-1])
    kernels._latest.clear()
    gc.collect()
    assert code() and fused(x) == 90
    del fused
    gc.collect()
    assert code() is None


@on_linux
@slow
def test_many_kernels_beside_a_huge_array_take_no_more_memory():
    """`python tests/backends/many_kernels.py 10000` is the long form."""
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    lines = run_python(code, __file__.replace("test_memory", "many_kernels"), 400).splitlines()
    (_, before, mappings_before), (_, after, mappings_after) = (map(int, line.split()) for line in lines[1::2])
    assert after - before < 1500  # KiB, for 200 kernels that would take 1,600 in pages of code and far more in graphs
    assert mappings_after - mappings_before < 40


@on_linux
def test_running_out_of_address_space_is_a_memory_error():
    printed = run_python(
        """
        import resource, numpy as np, nolibm

        x, limits = np.float32([4]), resource.getrlimit(resource.RLIMIT_AS)
        nolibm.log2(x), nolibm.graph("exp2", "float32")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 20), limits[1]))
        try:
            nolibm.exp2(x)
        except MemoryError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        print(nolibm.exp2(x))
    """,
        NOLIBM_CACHE="0",
    )
    assert printed.startswith("no memory") and printed.endswith("[16.]\n")


def test_on_windows_a_large_frame_is_probed_and_arguments_come_in_its_registers():
    text = """define void @entry(ptr %p) nounwind {
      %frame = alloca [100000 x i8]
      store volatile ptr %p, ptr %frame
      ret void
    }"""
    machine = Machine("x86_64-unknown-linux-gnu", "x86-64", frozenset())
    linux, windows = (assembly(each, machine) for each in (text, jit.for_windows(text, "entry", machine)))
    assert "$4096, %rsp" in windows and "%rcx" in windows
    assert "$4096, %rsp" not in linux and "%rcx" not in linux


@on_linux
def test_where_executable_memory_is_forbidden_the_error_says_so(monkeypatch):
    def forbid(*arguments):
        ctypes.set_errno(errno.EACCES)
        return -1

    monkeypatch.setattr(memory, "_system", types.SimpleNamespace(mprotect=forbid))
    with pytest.raises(PermissionError, match=r"forbids this process to make memory executable.*nolibm emit"):
        nolibm.fuse(lambda a: a * 0.3141 - 59)(np.float32([1]))
