"""Whole programs that use a library, as the manual says to build them."""

import os
import re
import shutil
import subprocess
import sys
from itertools import product

import gmpy2
import pytest
from emit.cases import program, run
from libm.builds import HERE, WARNINGS, compiled, cross_compiler, emitted, folder, linked, needs_x86_linux
from selection import EVERYTHING, slow

from nolibm._codegen.libm.arm import LANEWISE
from nolibm._codegen.libm.kernels import STANDARDS
from nolibm._codegen.libm.names import exports

pytestmark = needs_x86_linux
slowest = pytest.mark.skipif(not EVERYTHING, reason="NOLIBM_TEST_SLOW=all runs it")
PENDULUM = HERE.parents[1] / "examples" / "pendulum.c"
# With every sine and cosine from MPFR, as test_the_pendulum_with_mpfr works it out again.
FINAL_STATE = ["-0x1.30bcfdae6e296p+6", "-0x1.8c68999501ba8p+8", "0x1.f78ec09b40c62p+2", "-0x1.e4243a2b90211p+1"]
HARD = 1.2853022199154463e174  # whose sine glibc 2.36 gets wrong

WITH_MPFR = """
#include <mpfr.h>
static double rounded(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double x) {
    MPFR_DECL_INIT(y, 53);
    mpfr_set_d(y, x, MPFR_RNDN);
    function(y, y, MPFR_RNDN);
    return mpfr_get_d(y, MPFR_RNDN);
}
double sin(double x) { return rounded(mpfr_sin, x); }
double cos(double x) { return rounded(mpfr_cos, x); }
"""
# Each reads numbers, and prints their sines.
LOOPS = {
    "c": """#include <stdio.h>
#include "nolibm.h"
int main(void) {
    double x[99], y[99];
    int n = 0;
    while (scanf("%lf", x + n) == 1) ++n;
    for (int i = 0; i < n; ++i) y[i] = sin(x[i]), x[i] = cos(x[i]);
    for (int i = 0; i < n; ++i) printf("%.17g\\n", y[i] + 0 * x[i]);
    return nolibm_self_test();
}""",
    "cpp": """#include <cmath>
#include <cstdio>
#include <vector>
#include "nolibm.h"
int main() {
    std::vector<double> all;
    for (double x; std::scanf("%lf", &x) == 1;) all.push_back(x);
    for (double &x : all) x = std::sin(x);
    for (double x : all) std::printf("%.17g\\n", x);
    return nolibm_self_test();
}""",
    "f90": """real(8) :: x(35)
read *, x
x = sin(x)
print '(es26.17e3)', x
end""",
}


def written(name, text):
    path = folder() / name
    path.write_text(text)
    return path


def circular():
    return emitted(("sin", "cos", "sincos"), format="float64")


def final_state(*command):
    return re.findall(r"\S*0x\S+", run(*command).stdout.decode())


def pendulum(compiler, *flags):
    """Without -lm, so that nothing else can supply a sine."""
    return linked(*compiler, *flags, "-ffp-contract=off", PENDULUM, compiled(circular(), *compiler, *flags))


def test_the_pendulum():
    assert final_state(pendulum(["gcc"], "-O2")) == FINAL_STATE


@slow
@pytest.mark.parametrize(
    "build", list(product(["gcc", "clang"], ["-O0", "-O3"], ["-march=haswell", "-DNOLIBM_NO_FMA"]))
)
@pytest.mark.thinned(each_function=False)
def test_the_pendulum_from_any_compiler(build):
    assert final_state(pendulum(build[:1], *build[1:])) == FINAL_STATE


@pytest.mark.parametrize("arch", ["aarch64", "riscv64"])
@pytest.mark.parametrize(
    ("kind", "level"),
    [
        pytest.param(None, "-O3", marks=slow),
        *(pytest.param(*build, marks=slowest) for build in [("gcc", "-O0"), ("clang", "-O0"), ("clang", "-O3")]),
    ],
)
def test_the_pendulum_on_other_processors(arch, kind, level):
    assert final_state(f"qemu-{arch}", pendulum(cross_compiler(arch, kind), level)) == FINAL_STATE


@slowest
def test_the_pendulum_finds_that_a_processor_has_no_fma():
    assert final_state(program("qemu-x86_64"), "-cpu", "Nehalem", pendulum(["gcc"], "-O2")) == FINAL_STATE


@slowest
def test_the_pendulum_with_mpfr():
    if not os.path.exists("/usr/include/mpfr.h"):
        pytest.skip("MPFR's header is not installed")
    flags = ["-O2", "-fno-builtin", "-ffp-contract=off"]
    assert final_state(linked("gcc", *flags, PENDULUM, written("mpfr.c", WITH_MPFR), "-lmpfr")) == FINAL_STATE


@pytest.mark.parametrize(
    ("language", "command", "symbol"),
    [
        ("c", "gcc -O3", "_ZGVbN2v_sin"),
        ("c", "gcc -O3 -mavx2", "_ZGVdN4v_cos"),
        ("c", "clang -O2 -mavx2 -fveclib=libmvec", "_ZGVdN4v_sin"),
        ("cpp", "g++ -O3 -mavx -fno-math-errno", "_ZGVcN4v_sin"),
        ("f90", "gfortran -O3 -mavx2", "_ZGVdN4v_sin"),
    ],
)
def test_loops_vectorise_and_stay_correctly_rounded(language, command, symbol):
    source = written(f"loop.{language}", LOOPS[language])
    source.with_name("nolibm.h").write_text(emitted(("sin", "cos"), header_only=True))
    compiler, *flags = command.split()
    run(program(compiler), *flags, "-Wall", "-Werror", "-c", source, cwd=source.parent)
    assert symbol.encode() in source.with_suffix(".o").read_bytes()
    xs = [HARD, -0.0, 5e-324, *((-1.5) ** k for k in range(32))]
    built = linked(compiler, source.with_suffix(".o"), compiled(circular(), "gcc", "-O2"))
    printed = run(built, input=" ".join(map(repr, xs)).encode()).stdout.split()
    with gmpy2.context(gmpy2.ieee(64)):
        assert list(map(float, printed)) == [float(gmpy2.sin(x)) for x in xs]


@pytest.mark.parametrize("flags", ["-mavx2", "-mavx512f"])
def test_gcc_vectorises_every_function_that_the_header_declares(flags):
    names = [name for name, (function, _) in exports().items() if function in set(STANDARDS) - {"lgamma", "sincos"}]
    source = emitted(("all",), header_only=True)
    for name in names:
        function, fmt = exports()[name]
        call = f"{name}({', '.join(['x[i]', 'x[i + 1]'][: len(STANDARDS[function].reaches)])})"
        real = "float" if fmt.bits == 32 else "double"
        source += f"void loop_{name}({real} *x) {{ for (int i = 0; i < 64; ++i) x[i] = {call}; }}\n"
    assembly = run(program("gcc"), "-O2", flags, *WARNINGS, "-S", "-o-", written("loops.c", source)).stdout.decode()
    assert set(re.findall(rf"_ZGV{'d' if flags == '-mavx2' else 'e'}N\d+v+_(?:nolibm_c23_)?(\w+)", assembly)) == set(
        names
    )


@pytest.mark.parametrize(("cpu", "symbol"), [("generic", b"_ZGVnN2vv_fmod"), ("a64fx", b"_ZGVsMxvv_fmod")])
def test_whatever_clang_calls_on_aarch64_is_there(cpu, symbol):
    compiler = cross_compiler("aarch64", "clang")
    functions = tuple(LANEWISE) if EVERYTHING else ("fdim", "fmod", "ilogb", "ldexp", "modf", "nextafter")
    library = compiled(emitted(functions, 1), *compiler, "-O1", *WARNINGS)
    flags = [*compiler, "-O2", "-fno-math-errno", "-ffp-contract=off", *(["-DGAMMA_AND_SINCOS"] if EVERYTHING else [])]
    vectorised = compiled((HERE / "lanewise.c").read_text(), *flags, "-fveclib=SLEEF", f"-mcpu={cpu}")
    assert symbol in vectorised.read_bytes()
    scalar = compiled((HERE / "lanewise.c").read_text(), *flags)
    got, wanted = (run("qemu-aarch64", linked(*compiler, each, library)).stdout for each in (vectorised, scalar))
    assert got == wanted


@pytest.mark.parametrize("bits", [128, 512])
def test_half_registers_and_sve_give_the_scalars_bits(bits):
    """gcc 15 calls both kinds. An inactive lane holds a value outside the domain."""
    compiler = cross_compiler("aarch64", "clang")
    library = compiled(emitted(("log", "powf", "rsqrtf"), 1), *compiler, "-O1", *WARNINGS)
    caller = compiled((HERE / "arm_widths.c").read_text(), *compiler, "-O1", "-fno-builtin", "-march=armv8-a+sve")
    done = run("qemu-aarch64", "-cpu", f"max,sve{bits}=on", linked(*compiler, caller, library))
    assert done.stdout.split() == [b"0", b"0"]


OWN_NAMES = """
float rsqrt(float x) { return x + 1; }
const char *canonicalize(const char *path) { return path + 1; }
int uses_them(void) { return (int)rsqrt(41) + *canonicalize("/\\1"); }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_names_that_are_new_in_c23_capture_no_programs_own(compiler):
    names, place = ("rsqrt", "canonicalize", "exp"), folder()
    library, own = (compiled(text, compiler, "-O1", *WARNINGS) for text in (emitted(names, 1), OWN_NAMES))
    shared, own_shared = (linked(compiler, "-shared", each) for each in (library, own))
    main = written(
        "main.c",
        "int uses_them(void); double exp(double); int main(int n, char **v) { return uses_them() - 41 - (int)exp(n); }",
    )
    run(linked(compiler, "-std=c17", main, own, library))
    run(linked(compiler, "-std=c17", main, own_shared, "-lm"), env=os.environ | {"LD_PRELOAD": str(shared)})
    (place / "nolibm.h").write_text(emitted(names, header_only=True))
    meant = written("meant.c", '#include "nolibm.h"\nint main(int n, char **v) { return rsqrt(4 * n) != 0.5; }')
    for each in (library, shared):
        run(linked(compiler, f"-I{place}", meant, each))


def test_other_names_of_a_function_and_the_sign_of_the_systems_gamma():
    source = """#include <math.h>
    typedef struct { double sine, cosine; } Pair;
    double __exp_finite(double), __pow_finite(double, double), __gamma_r_finite(double, int *), __exp10(double);
    float __logf_finite(float);
    Pair __sincos_stret(double);
    int main(int one, char **unused) {
        int sign, faults = __exp_finite(one) != exp(one) || __pow_finite(3, one) != 3 || __logf_finite(one) != 0;
        faults |= (__gamma_r_finite(4, &sign) != 6 || sign < 0 || __exp10(2) != 100) << 1;
        faults |= (__sincos_stret(1.2853022199154463e174).sine != sin(1.2853022199154463e174 * one)) << 2;
        lgamma(one), lgammal(-0.5L * one);
        return faults | (signgam != -1) << 3 | (signbit(log(-one)) != 0) << 4;
    }"""
    library = compiled(emitted(("exp", "exp10", "pow", "log", "sin", "sincos", "tgamma", "lgamma"), 1), "gcc", "-O0")
    shared, main = linked("gcc", "-shared", library), written("main.c", source)
    for each in (library, shared):
        run(linked("gcc", "-fno-builtin", main, each, "-lm"))
    preloaded = written(
        "signs.c", "#include <math.h>\nint main(int n, char **v) { lgammal(-0.5L * n); return signgam + 1; }"
    )
    run(linked("gcc", "-fno-builtin", preloaded, "-lm"), env=os.environ | {"LD_PRELOAD": str(shared)})


@pytest.mark.parametrize(("flags", "faulty"), [("-march=haswell", False), ("-ffp-contract=fast", True)])
def test_the_self_test_finds_clangs_contraction(flags, faulty):
    main = written("main.c", "int nolibm_self_test(void);\nint main(void) { return nolibm_self_test(); }")
    built = linked("clang", main, compiled(emitted(("exp2",), 1, format="float64"), "clang", "-O1", flags))
    assert subprocess.run([built]).returncode in ((1, 2) if faulty else (0,))


def test_the_self_test_finds_a_changed_constant():
    source = emitted(("exp2",), 1, format="float64")
    changed = re.sub(r"(?<=nolibm_ALL_Constant\(0x3fe62e4)\w", "0", source)  # near log(2)
    assert changed != source
    main = written("main.c", "int nolibm_self_test(void);\nint main(void) { return nolibm_self_test(); }")
    assert subprocess.run([linked("gcc", main, compiled(changed, "gcc"))]).returncode == 1


def test_a_freestanding_library_needs_nothing():
    source = emitted(("all",) if EVERYTHING else ("logf", "fmod", "sqrt", "nexttoward"), 1)
    headers = run(program("gcc"), "-print-file-name=include").stdout.decode().strip()
    flags = ["-ffreestanding", "-DNOLIBM_FREESTANDING", "-nostdinc", "-isystem", headers, "-D_LIBC_LIMITS_H_"]
    linked("gcc", "-shared", "-nostdlib", "-Wl,-z,defs", compiled(source, "gcc", *flags, *WARNINGS))


@slow
def test_cpythons_own_tests_pass_under_ld_preload(tmp_path):
    def has_tests(python):
        return python and not subprocess.run([python, "-c", "import test.test_math"], capture_output=True).returncode

    python = next(filter(has_tests, [shutil.which("/usr/bin/python3"), sys.executable]), None)
    if not python:
        pytest.skip("no Python here has its test package")
    library = linked("gcc", "-shared", compiled(emitted(("all",)), "gcc", "-O2" if EVERYTHING else "-O0"))
    preloading = {"LD_PRELOAD": str(library), "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(tmp_path / "linker")}
    suites = ["test_math", "test_cmath", "test_float", "test_statistics"]
    done = subprocess.run([python, "-m", "test", *suites], env=preloading, cwd=tmp_path, capture_output=True, text=True)
    assert "All 4 tests OK" in done.stdout, done.stdout[-3000:] + done.stderr[-3000:]
    log = "".join(path.read_text() for path in tmp_path.glob("linker.*"))
    bound = re.findall(r"binding file (\S+) \[0\] to (\S+) \[0\]: normal symbol `(\w+)'", log)
    homes = {(name, home) for user, home, name in bound if name in exports() and user not in (home, str(library))}
    assert {home for _, home in homes} == {str(library)}
    assert {name for name, _ in homes} >= {"sin", "atan2", "exp", "log", "pow", "sqrt", "fmod", "erf", "frexp", "round"}
    script = f"import math; print(math.sin({HARD}))"
    with gmpy2.context(gmpy2.ieee(64)):
        assert float(run(python, "-c", script, env=preloading).stdout) == gmpy2.sin(HARD)
