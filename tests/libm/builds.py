"""Emitting and compiling libraries, and calling them through driver.c, here or under qemu."""

import shutil
import struct
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from emit.cases import program, run
from selection import EVERYTHING

import nolibm
from nolibm._codegen.libm.kernels import STANDARDS
from nolibm._codegen.libm.names import choose_names, exports
from nolibm._codegen.llvm.machine import host

HERE = Path(__file__).parent
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-Werror"]
INVALID, DIVIDE, OVERFLOW, UNDERFLOW, INEXACT = 1, 2, 4, 8, 16
EDOM, ERANGE = 1, 2
MODES = [(1, False), (2, False), (3, False), (0, True), (1, True)]  # a rounding direction, and flush-to-zero
VECTOR_BITS = {"b": 128, "c": 256, "d": 256, "e": 512, "n": 128}
OUTCOME = np.dtype([("y", "u8"), ("z", "u8"), ("flags", "i4"), ("error", "i4")])
_SCRATCH = tempfile.TemporaryDirectory()

# The result, then the parameters. r is the function's own real type, and z is its complex type, and a capital is
# a pointer to a second result.
SIGNATURES = {
    "r r": "floor ceil trunc round roundeven nearbyint rint fabs logb nextup nextdown sqrt logp1 j0 j1 y0 y1",
    "r rr": "fmod remainder copysign nextafter fdim fmax fmin fmaximum fminimum fmaximum_mag fminimum_mag powr "
    "fmaximum_num fminimum_num fmaximum_mag_num fminimum_mag_num",
    "r rrr": "fma",
    "f r": "fsqrt",
    "f rr": "fadd fsub fmul fdiv",
    "f rrr": "ffma",
    "i r": "ilogb __fpclassify",
    "l r": "lrint llrint lround llround llogb",
    "l rii": "fromfp fromfpx ufromfp ufromfpx",
    "r ri": "ldexp scalbn",
    "r rl": "scalbln pown rootn compoundn",
    "r rI": "frexp lgamma_r",
    "r rR": "modf",
    "r rrI": "remquo",
    "r rq": "nexttoward",
    "i pp": "totalorder totalordermag",
    "i Rp": "canonicalize",
    "r p": "getpayload",
    "i Rr": "setpayload setpayloadsig",
    "r s": "nan",
    "v rYR": "sincos",
    "r z": "cabs carg creal cimag",
    "z z": "cexp clog csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh cacosh catanh conj cproj",
    "z zz": "cpow",
}


def on_x86_linux():
    return sys.platform == "linux" and host().arch == "x86_64" and "avx2" in host().features and host().has_fma


needs_x86_linux = pytest.mark.skipif(not on_x86_linux(), reason="these builds are for Linux on x86-64 with AVX2")


def signature(name):
    function, fmt = exports()[name]
    found = [letters for letters, functions in SIGNATURES.items() if function in functions.split()]
    letters = found[0] if found else "r " + "r" * len(STANDARDS[function].reaches)
    real = "f" if fmt.bits == 32 else "d"
    return *letters.replace("r", real).split(), real


@cache
def emitted(functions, ulp=None, **options):
    return nolibm.emit(list(functions), to="libm", ulp=ulp, **options)


def folder():
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def cross_compiler(arch, kind=None):
    """With Debian's libraries for that processor. The long tests take gcc if there is one; the short ones, clang."""
    program(f"qemu-{arch}")
    gcc = f"{arch}-linux-gnu-gcc"
    if kind == "gcc" or (not kind and EVERYTHING and shutil.which(gcc)):
        return (program(gcc),)
    if not Path(f"/usr/{arch}-linux-gnu/lib/libc.a").exists() or not shutil.which("ld.lld-19"):
        pytest.skip(f"lld-19 and the C library for {arch} are not installed")
    return "clang-19", f"--target={arch}-linux-gnu"


@cache
def compiled(source, compiler, *flags):
    path = folder() / "library.c"
    path.write_text(source)
    run(program(compiler), *flags, "-fPIC", "-c", path, "-o", path.with_suffix(".o"))
    return path.with_suffix(".o")


def linked(compiler, *words):
    """A program; one for another processor is static."""
    path = folder() / "program"
    foreign = ["-static"] if compiler.endswith("-linux-gnu-gcc") else []
    if any(str(word).startswith("--target") for word in words):
        foreign += ["-static", "-fuse-ld=lld"]
    run(program(compiler), *words, *foreign, "-o", path)
    return path


class Driver(NamedTuple):
    command: tuple
    thunks: list

    def call(self, name, *columns, modes=((0, False),), raised=False):
        """For each mode, the outcomes. A vector's flags and errno are with its first lane."""
        count = len(columns[0])
        words = np.zeros((count + -count % 16, 4), "u8")
        for k, column in enumerate(columns):
            words[:, k] = np.resize(column.view(f"u{column.itemsize}"), len(words))
        heads = [struct.pack("5i", self.thunks.index(name), *mode, raised, len(words)) for mode in modes]
        output = run(*self.command, input=b"".join(head + words.tobytes() for head in heads)).stdout
        return np.frombuffer(output, OUTCOME).reshape(len(modes), -1)[:, :count]

    def under(self, *emulator):
        return self._replace(command=(program(emulator[0]), *emulator[1:], *self.command))


@cache
def driver(functions, library, isas="", compiler=("gcc",)):
    """Without a library, it calls the system's."""
    names = choose_names(list(functions), None)
    texts = {name: _scalar_thunk(name) for name in names}
    for name in names:
        if exports()[name].function in set(STANDARDS) - {"lgamma", "sincos"}:
            texts |= {vector_name(name, isa): _vector_thunk(name, isa) for isa in isas.lower()}
    table = ", ".join(f"call_{name}" for name in texts)
    place = folder()
    text = "\n".join([*texts.values(), f"static int (*const thunks[])(const Call *, Outcome *) = {{{table}}};"])
    (place / "thunks.h").write_text(text.replace("avx512f", "avx2") if "E" in isas else text)  # E is e, emulated
    words = [*compiler, "-w", "-fno-builtin", f"-I{place}", HERE / "driver.c", *filter(None, [library]), "-lm"]
    return Driver((linked(*words),), list(texts))


def vector_name(name, isa):
    function, fmt = exports()[name]
    return f"_ZGV{isa}N{VECTOR_BITS[isa] // fmt.bits}{'v' * len(STANDARDS[function].reaches)}_{name}"


def _scalar_thunk(name):
    result, parameters, real = signature(name)
    types = {"d": "double", "f": "float", "i": "int", "l": "long", "v": "void", "q": "long double", "s": "const char *"}
    types |= {"I": "int *", "R": f"{types[real]} *", "Y": f"{types[real]} *", "p": f"const {types[real]} *"}
    # A long double is the sum of two of the function's reals, and a string lies in all the words.
    forms = {"I": "&out->z.i", "R": f"&out->z.{real}", "Y": f"&out->y.{real}", "s": "(const char *)in"}
    forms["q"] = f"in->c.l ? (long double)in->b.{real} + in->c.{real} : wide"
    types["z"], words = f"{types[real]} _Complex", iter("abcd")

    def argument(x):
        if x == "z":
            return f"__builtin_complex(in->{next(words)}.{real}, in->{next(words)}.{real})"
        return forms.get(x) or (f"&in->{next(words)}.{real}" if x == "p" else f"in->{next(words)}.{x}")

    call = f"{name}({', '.join(map(argument, parameters))});"
    split = f"{types['z']} z = {call} out->y.{real} = __real__ z, out->z.{real} = __imag__ z;"
    call = {"v": call, "z": split}.get(result, f"out->y.{result} = {call}")
    before = f"const long double wide = in->b.{real};" if "q" in parameters else ""
    after = "extern int signgam; out->z.i = signgam;" if name in ("lgamma", "lgammaf") else ""
    return (
        f"{types[result]} {name}({', '.join(types[x] for x in parameters)});\n"
        f"static int call_{name}(const Call *in, Outcome *out) "
        f"{{ {before} {call} {after} return 1; }}"
    )


def _vector_thunk(name, isa):
    _, parameters, real = signature(name)
    symbol, lanes = vector_name(name, isa), VECTOR_BITS[isa] // exports()[name].format.bits
    target = {"b": "", "c": 'target("avx")', "d": 'target("avx2")', "e": 'target("avx512f")', "n": ""}[isa]
    element, convention = "float" if real == "f" else "double", "aarch64_vector_pcs" if isa == "n" else target
    return f"""typedef {element} V{symbol} __attribute__((vector_size({VECTOR_BITS[isa] // 8})));
__attribute__(({convention})) V{symbol} {symbol}({", ".join([f"V{symbol}"] * len(parameters))});
__attribute__(({target})) static int call_{symbol}(const Call *in, Outcome *out) {{
    V{symbol} a, b;
    for (int k = 0; k < {lanes}; ++k) a[k] = in[k].a.{real}, b[k] = in[k].b.{real};
    a = {symbol}({", ".join("ab"[: len(parameters)])});
    for (int k = 0; k < {lanes}; ++k) out[k].y.{real} = a[k];
    return {lanes};
}}"""


def assert_alike(name, columns, got, wanted):
    """Arrays of words or of outcomes."""
    wrong = np.flatnonzero(got != wanted)
    assert not wrong.size, f"{name}: {wrong.size} of {len(got)} differ; " + "; ".join(
        f"{[x[k].item() for x in columns]} gives {got[k]}, not {wanted[k]}" for k in wrong[:: -(-wrong.size // 3)]
    )
