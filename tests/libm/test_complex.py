"""The functions of <complex.h>."""

import numpy as np
import pytest
from complex.points import hard, parts
from libm.builds import (
    DIVIDE,
    INEXACT,
    INVALID,
    MODES,
    OVERFLOW,
    UNDERFLOW,
    WARNINGS,
    assert_alike,
    compiled,
    cross_compiler,
    driver,
    emitted,
    needs_x86_linux,
)
from libm.samples import bits
from selection import EVERYTHING, SLOW

import nolibm
from nolibm._codegen.libm.names import choose_names, exports
from nolibm._core.ir.interpreter import interpret

pytestmark = needs_x86_linux
EVERY = tuple("cexp clog csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh cacosh catanh cpow".split())
SOME = EVERY if EVERYTHING else (*(f"{name}f" for name in EVERY), "clog") if SLOW else ("csinf", "ccosf", "clog")


def assert_as_in_python(caller, functions):
    for name in choose_names(list(functions), None):
        function, dtype = exports()[name].function[1:], f"complex{2 * exports()[name].format.bits}"
        columns = [x[-3000:] for x in parts(*hard(function, dtype))]
        usual, *others = caller.call(name, *columns, modes=[(0, False), *MODES])
        wanted = interpret(nolibm.graph(function, dtype, ops="standard without fma"), *columns)
        for field, part in zip("yz", wanted, strict=True):
            assert_alike(name, columns, usual[field], bits(np.where(np.isnan(part), np.nan, part)))
        for mode, outcome in zip(MODES, others, strict=True):
            assert_alike(f"{name} in mode {mode}", columns, outcome, usual)


def native():
    return driver(SOME, compiled(emitted(SOME), "gcc", "-O2" if EVERYTHING else "-O1", *WARNINGS))


def test_they_give_pythons_bits_in_every_mode():
    assert_as_in_python(native(), SOME)


@pytest.mark.parametrize("arch", ["aarch64", "riscv64"])
def test_other_processors(arch):
    functions, compiler = EVERY if EVERYTHING else ("csqrtf",), cross_compiler(arch)
    library = compiled(emitted(functions), *compiler, "-O2", *WARNINGS)
    assert_as_in_python(driver(functions, library, "", compiler).under(f"qemu-{arch}"), functions)


@pytest.mark.parametrize(
    ("name", "z", "flags"),
    [
        ("clog", 0j, DIVIDE),
        ("clog", complex(np.inf, np.nan), 0),
        ("clog", 1e308 + 1e308j, 0),
        ("clog", 1 + 1e-320j, UNDERFLOW),
        ("csinf", complex(np.inf, 1), INVALID),
        ("csinf", complex(1, np.inf), 0),
        ("ccosf", 1 + 100j, OVERFLOW),
    ],
)
def test_flags_follow_annex_g(name, z, flags):
    columns = np.array([[z.real], [z.imag]], exports()[name].format.dtype)
    assert native().call(name, *columns)[0]["flags"][0] & ~INEXACT == flags
