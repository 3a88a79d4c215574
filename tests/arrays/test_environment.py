"""What another library, or a lesser processor, has done to the process."""

import platform
from importlib.util import find_spec

import pytest
from array_checks import run_python

x86_glibc = pytest.mark.skipif(
    platform.machine() != "x86_64" or platform.libc_ver()[0] != "glibc", reason="sets MXCSR through glibc's fenv_t"
)

# Every input is made first. nolibm is imported, and makes each first call, in the changed mode.
IN_A_MODE = """
    import ctypes, hashlib, sys
    import numpy as np

    libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()

    def mode():
        libm.fegetenv(environment)
        return environment[7] & ~0x3F

    random = np.random.default_rng(0)
    x64, x32, x16 = (np.frombuffer(random.bytes(4096), code).copy() for code in ("f8", "f4", "f2"))
    x64[::3], x32[::3] = x64[::3].view("u8") % 999 * 5e-324, x32[::3].view("u4") % 999 * np.float32(1e-45)
    large, integers = np.tile(x32, 1024), random.integers(2**53, 2**63, 500)
    tiny, tenth, listed = 1e-40, 0.1, [2**60 + 1, 2**60 + 255, 0.5]

    mode()
    environment[7] = wanted = int(sys.argv[1], 0)
    libm.fesetenv(environment)
    import nolibm

    fused = nolibm.fuse(lambda x, a: nolibm.log(x + tiny) * (a / 3) * tenth)
    calls = [
        *(lambda x=x, f=f: f(x) for x in (x64, x32, x16) for f in (nolibm.sin, nolibm.log2, nolibm.exp2)),
        lambda: nolibm.sin(integers),
        lambda: nolibm.sin(listed),
        lambda: nolibm.log2(x32, dtype="f8"),
        lambda: nolibm.log2(large, dtype="f8", threads=2),
        lambda: nolibm.sin(x32, out=np.empty(x32.shape)),
        lambda: nolibm.pow(x32, tenth),
        lambda: nolibm.pow(tiny, x32),
        lambda: fused(x32, tenth),
        lambda: nolibm.graph("cbrt", "float64", ops="minimal").to_json().encode(),
    ]
    for call in calls * 2:
        print(hashlib.sha256(call()).hexdigest())
        assert mode() == wanted
"""


@pytest.fixture(scope="module")
def usual_results():
    return run_python(IN_A_MODE, "0x1f80").split()


@x86_glibc
@pytest.mark.parametrize(
    "mode", ["0x9fc0", "0x3f80", "0xdf80", "0x7fc0"], ids=["ftz daz", "down", "up ftz", "zero daz"]
)
def test_results_hold_in_any_floating_point_mode_which_is_restored(mode, usual_results):
    assert run_python(IN_A_MODE, mode).split() == usual_results


@x86_glibc
def test_a_processor_without_fma_keeps_the_bits_and_gets_one_warning():
    code = """
        import warnings, numpy as np, nolibm
        from nolibm._core.ir.interpreter import interpret

        x = np.linspace(-100, 100, 1000)
        with warnings.catch_warnings(action="error"):
            faster = nolibm.sin(x, ops="standard without fma")
        with warnings.catch_warnings(record=True, action="always") as caught:
            y, _, _ = nolibm.sin(x), nolibm.exp2(x), nolibm.fuse(lambda a: a * nolibm.log2(a))(x)
        assert y.tobytes() == interpret(nolibm.graph("sin", "float64"), x)[0].tobytes() != faster.tobytes()
        print(*(f"{w.filename} {w.message}" for w in caught), sep="\\n")
    """
    (warning,) = run_python(code, NOLIBM_ISA="sse2").splitlines()
    assert warning.startswith("<string> this processor has no FMA")
    assert 'ops="standard without fma"' in warning


def test_import_and_a_first_call_load_no_tool():
    loaded = run_python("import sys, nolibm; nolibm.sin([1.0]); print(*sys.modules)").split()
    heavy = ["gmpy2", "typer", "ml_dtypes", "torch", "numba", "pandas", "dask", "concurrent"]
    tools = [f"nolibm._{name}" for name in ("analysis", "frontends.fuse", "frontends.emit", "cli")]
    assert all(map(find_spec, tools))
    assert not set(loaded) & {*heavy, *tools}
