import ctypes
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from emit.cases import emit_all, routines, run
from emit.loaders import check_library, symbol
from emit.test_c import build
from selection import slow

import nolibm
from nolibm._cli import main
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, INT32, INT64, UINT32, UINT64
from nolibm._core.ir import trace, where
from nolibm._frontends.emit.routines import name_routines

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the flags are for Linux")


def quotients(n):
    divisors = [1, 2, 3, 10, 641, 1 << 20, n.type.sign_bit - 1]
    if n.type.kind == "uint":
        divisors.append(2 * n.type.sign_bit - 1)
    return [*map(n.idiv, divisors), *(shifted for k in (0, 31, n.type.bits - 1) for shifted in (n << k, n >> k))]


def nested_selections(x):
    """Deeper than forks may nest."""
    y = x
    for k in range(150):
        y = where(x > k - 75, y * 1.25, x + k)
    return y


EXTRA = name_routines(
    [
        *(trace("quotients", quotients, [type]) for type in (INT32, UINT32, INT64, UINT64)),
        trace("selections", nested_selections, [FLOAT32]),
        trace("identity", lambda x: x, [FLOAT32]),
    ],
    "nolibm_",
)


@pytest.mark.parametrize(
    ("compiler", "flags", "ops", "share"),
    [
        ("gcc", "-O0 -std=c99 -fstack-protector-strong -mgeneral-regs-only", "standard", 3),
        pytest.param("clang", "-O1 -ffast-math -x c++ -std=c++11", "minimal", 20, marks=slow),
    ],
)
def test_soft_c_gives_the_jits_bits(compiler, flags, ops, share, tmp_path):
    """With -mgeneral-regs-only, a floating-point operation would not compile, or not link."""
    chosen = [*routines("c", ops, share), *EXTRA]
    check_library(build(tmp_path, emit_all(chosen, "c", soft_float=True), compiler, *flags.split()), chosen)


@slow
def test_soft_c_has_no_undefined_behaviour(tmp_path):
    """The sanitiser traps, so the library runs in a child."""
    chosen = routines("c", "standard", 30)
    source = emit_all(chosen, "c", soft_float=True)
    library = build(tmp_path, source, "gcc", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
    script = "import pickle, sys; from emit.loaders import check_library; check_library(*pickle.load(sys.stdin.buffer))"
    run(sys.executable, "-c", script, input=pickle.dumps((library, chosen)), cwd=Path(__file__).parents[1])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_without_float64_even_the_emulated_fma_and_sqrt_have_no_double(compiler, tmp_path):
    graphs = [nolibm.graph(name, "float32", ops="standard without float64") for name in ("fma", "sqrt", "asin")]
    chosen = name_routines(graphs, "nolibm_")
    source = emit_all(chosen, "c")
    assert not re.search(r"\bdouble\b", source)
    hidden = "#include <stdint.h>\n#undef __x86_64__\n#undef __aarch64__\n"  # so that no instruction is used
    check_library(build(tmp_path, hidden + source, compiler, "-O1"), chosen)


def test_the_default_is_pythons_and_headers_combine(tmp_path):
    """Two soft headers share their subroutines, and an ordinary one shares their prefix."""
    source = ""
    for name, fmt, soft_float in (("sincos", "float32", True), ("exp", "float64", True), ("exp2", "float32", False)):
        (tmp_path / f"{name}.h").write_text(nolibm.emit(name, fmt, to="c", header_only=True, soft_float=soft_float))
        source += f'#include "{name}.h"\n' * 2
    source += "float cosine(float x) { float s, c; nolibm_sincos_float32(x, &s, &c); return c; }\n"
    source += "double power(double x) { return nolibm_exp_float64(x); }\n"
    source += "uint64_t pattern(uint64_t x) { return nolibm_exp_float64_bits(x); }\n"
    library = ctypes.CDLL(str(build(tmp_path, source, "gcc", "-O1")))

    def applied(name, type, x):
        return np.array(list(map(ctypes.CFUNCTYPE(type, type)(symbol(library, name)), x.tolist())), x.dtype).tobytes()

    x = np.linspace(-750, 710, 999)
    assert applied("cosine", ctypes.c_float, x.astype("f4")) == nolibm.sincos(x.astype("f4"))[1].tobytes()
    assert applied("power", ctypes.c_double, x) == nolibm.exp(x).tobytes()
    assert applied("pattern", ctypes.c_uint64, x.view("u8")) == nolibm.exp(x).tobytes()


@pytest.mark.parametrize("to", ["c", "wgsl", "glsl"])
def test_an_operation_is_a_subroutine_and_the_command_agrees(to, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["emit", "sin", "exp", "f64", "--to", to, "--soft-float", "--prefix", "my"])
    source = capsys.readouterr().out
    assert not stop.value.code
    assert source == nolibm.emit(["sin", "exp"], "float64", to=to, soft_float=True, prefix="my")
    assert "nolibm_" not in source
    heads = [line for line in source.splitlines() if "my_soft_add_float64(" in line]
    assert sum(line.endswith("{") for line in heads) == 1 and len(heads) > 10


@pytest.mark.parametrize("to", ["cuda", "bin", "json", "libm"])
def test_other_targets_refuse(to):
    with pytest.raises(RequestError, match="no soft-float form; these have one: c, glsl, wgsl"):
        nolibm.emit("sin", "float32", to=to, soft_float=True)


def test_the_option_is_a_bool():
    with pytest.raises(OperandError, match="True or False"):
        nolibm.emit("sin", "float32", to="c", soft_float="no")
