"""The peers are called rightly: a wrong calling convention would still give a time, but not these values."""

import ctypes
import platform
import re
import sys
from dataclasses import replace
from itertools import product

import llvmlite.binding as llvm
import numpy as np
import pytest

from nolibm._analysis.bench import arguments, isa, libraries, loops
from nolibm._analysis.bench.peers import COPIES, PEERS, Native, select
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._codegen.llvm.machine import Machine
from nolibm._core.errors import RequestError
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from nolibm._math.functions import FUNCTIONS

SIZE = 37  # no multiple of any vector's length


def needs(name):
    if PEERS[name].version() is None:
        pytest.skip(f"{name} is not installed")
    return PEERS[name]


def check_peer(peer, function, fmt, target):
    """Returns whether the peer has the function. If so, its results must be near the right ones."""
    columns = arguments.draw(function, fmt, "ordinary", SIZE)
    operands = arguments.Operands.place(columns, FUNCTIONS[function].types(fmt)[1], SIZE)
    if contender := peer.bind(FUNCTIONS[function], operands, target):
        contender.call()
        right = np.reshape(correctly_rounded(function, fmt, *columns), (-1, SIZE)).astype(float)
        found = np.array(operands.outputs).astype(float)
        rtol = 2.0 ** (4 - fmt.precision)
        cancels = peer is PEERS["torch"] and function in ("ndtr", "gelu", "gelu_tanh", "softplus")  # in the tails
        if FUNCTIONS[function].special:  # the peers lose many digits in these, above all beside the zeros
            rtol, cancels = 2.0 ** -(fmt.precision // 3), True
        np.testing.assert_allclose(found, right, rtol=rtol, atol=rtol * cancels, err_msg=contender.symbol)
    return bool(contender)


@pytest.mark.parametrize("target", isa.supported(), ids=lambda target: target.name)
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64])
@pytest.mark.parametrize("name", [name for name in PEERS if name not in COPIES])
def test_each_peer_computes_the_function_asked_for(name, fmt, target):
    peer = needs(name)
    if isinstance(peer, Native) and not peer.scalar and target is isa.BASELINE:
        pytest.skip("this processor has no instruction set for vector peers")
    found = {function for function in FUNCTIONS if check_peer(peer, function, fmt, target)}
    if name.startswith(("svml", "sleef", "mkl")) and name != "svml-cr":
        assert {"sincos", "sinpi", "asinh", "atan2", "exp10", "log1p", "pow", "erf", "cbrt", "hypot"} <= found
    elif name != "svml-cr":
        assert {"sin", "exp", "log"} <= found


@pytest.mark.parametrize("fmt", [FLOAT16, BFLOAT16])
@pytest.mark.parametrize("name", ["numpy", "torch"])
def test_narrow_formats(name, fmt):
    assert check_peer(needs(name), "exp2", fmt, isa.choose())


@pytest.mark.parametrize("name", sorted(COPIES))
def test_copy_copies(name):
    operands = arguments.Operands.place([np.arange(SIZE, dtype=float)], [FLOAT64], SIZE)
    PEERS[name].bind("sin", operands, isa.choose()).call()
    assert operands.outputs[0].tolist() == list(range(SIZE))


def test_a_loop_calls_once_for_each_element_in_order():
    seen = []

    @ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)
    def subtract(a, b):
        seen.append(a)
        return a - b

    arrays = [np.array([5.0, 7.0, 9.0]), np.array([1.0, 2.0, 3.0]), np.zeros(3)]
    loops.bind(loops.Signature(FLOAT64, 1, arity=2), ctypes.cast(subtract, ctypes.c_void_p).value, arrays)()
    assert (seen, arrays[2].tolist()) == ([5, 7, 9], [4, 5, 6])


@pytest.mark.parametrize(
    ("machine", "bits", "register"),
    [
        (Machine("x86_64-linux-gnu", "skylake-avx512", frozenset()), 512, "%zmm0"),
        (Machine("x86_64-linux-gnu", "haswell", frozenset()), 256, "%ymm0"),
        (Machine("aarch64-linux-gnu", "generic", frozenset()), 128, "q0"),
    ],
)
def test_loops_pass_whole_registers_and_spill_nothing(machine, bits, register):
    for fmt, returns in product([FLOAT32, FLOAT64], ["value", "registers", "struct"]):
        text = str(loops.loop_module(loops.Signature(fmt, bits // fmt.bits, returns=returns), machine))
        assembly = machine.target_machine().emit_assembly(llvm.parse_assembly(text))
        body = re.search(r"(?s)(\.LBB0_\d+):(.*)\1", assembly)[2]  # from a label to the jump back to it
        assert register in body
        assert "vzeroupper" not in body
        assert returns == "struct" or "sp" not in body


def test_avx2_holds_every_library_to_it():
    variables = isa.environment(isa.AVX2)
    assert variables["NOLIBM_ISA"] == variables["ATEN_CPU_CAPABILITY"] == "avx2"
    assert "AVX2" not in variables["NPY_DISABLE_CPU_FEATURES"].split()


def test_a_library_named_by_a_variable_must_load(monkeypatch, tmp_path):
    monkeypatch.setenv("NOLIBM_SLEEF", str(tmp_path / "none.so"))
    with pytest.raises(RequestError, match="NOLIBM_SLEEF must name"):
        libraries.sleef.__wrapped__()


def test_peers_follow_the_accuracy():
    assert select(["tier"], FLOAT32, 1) == ("mkl-ha", "svml-ha", "sleef-u10")
    assert select(["tier", "copy"], FLOAT64, 4) == ("mkl-la", "svml", "sleef-u35", "libmvec", "copy")
    assert select(["tier"], FLOAT16, 1) == ("numpy", "torch")
    assert "glibc" in select(["default"], FLOAT64, 0.5)


def test_sleef_is_found_inside_pytorch(monkeypatch):
    if sys.platform != "linux" or platform.machine() != "x86_64":
        pytest.skip("only PyTorch's x86-64 Linux build is known to export SLEEF")
    needs("torch")
    monkeypatch.delenv("NOLIBM_SLEEF", raising=False)
    monkeypatch.setattr(libraries, "_places", lambda name: iter(()))
    peer = replace(PEERS["sleef-u10"], load=libraries.sleef.__wrapped__)
    assert peer.version().startswith("of PyTorch")
    assert check_peer(peer, "sincos", FLOAT32, isa.choose())
