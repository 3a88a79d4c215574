"""The Rust crate. Its functions are called through a shared library of loops."""

import ctypes
import math
import re
import shutil
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from emit.cases import differences, inputs, program, run
from emit.loaders import call, check_at, symbol
from packages.written import crate_library, everything, package
from selection import slow

import nolibm
from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._codegen.packages.rust import FROM_GRAPHS, SUFFIXES
from nolibm._codegen.routine import Routine
from nolibm._math.functions import FUNCTIONS

DTYPES = {"f32": np.float32, "f64": np.float64, "i32": np.int32}


def signatures():
    """The method of `Libm`, the types of the arguments and those of the results, by each function's name."""
    found = re.findall(r"pub fn (\w+)\((.*?)\) -> (.*) \{ (\w+)\(", (package("rust") / "src/lib.rs").read_text())
    return {name: (method, *(re.findall(r"[fi]\d\d", types) for types in both)) for method, *both, name in found}


def loop(name, method, takes, gives):
    parameters = "".join(f"a{k}: *mut {type}, " for k, type in enumerate([*takes, *gives]))
    places = [f"*a{k}.add(i)" for k in range(len(takes) + len(gives))]
    arguments, results = ", ".join(places[: len(takes)]), ", ".join(places[len(takes) :])
    body = f"for i in 0..n {{ ({results}) = nolibm::Libm::<{takes[0]}>::{method}({arguments}); }}"
    return f'#[no_mangle]\npub unsafe extern "C" fn each_{name}({parameters}n: usize) {{ {body} }}\n'


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((None, "-Copt-level=0", '--cfg=feature="force-soft-floats"'), id="debug"),  # overflow would panic
        pytest.param((None, "-Copt-level=3"), id="release", marks=slow),  # with the processor's square root and FMA
        pytest.param((0.5, "-Copt-level=3", "-Ctarget-cpu=native"), id="rounded", marks=everything),
        pytest.param((3.5, "-Copt-level=3", "-Ctarget-cpu=native"), id="loose", marks=everything),
    ],
)
def crate(request, tmp_path_factory):
    (ulp, *flags), folder = request.param, tmp_path_factory.mktemp("loops")
    (folder / "loops.rs").write_text("".join(loop(name, *each) for name, each in signatures().items()))
    library = crate_library(*flags, ulp=ulp)
    run("rustc", "--edition=2021", "--crate-type=cdylib", f"--extern=nolibm={library}", "loops.rs", cwd=folder)
    return ctypes.CDLL(folder / "libloops.so"), ulp or 1


@pytest.mark.parametrize("fmt", SUFFIXES, ids=str)
def test_the_crate_gives_pythons_bits(crate, fmt):
    library, ulp = crate
    for function in [*FROM_GRAPHS, "sqrt", "fma"]:
        graph = nolibm.graph(function, fmt, ulp=1 if FUNCTIONS[function].special else ulp, ops="standard without fma")
        check_at(symbol(library, f"each_{function}{SUFFIXES[fmt]}"), Routine(function, graph))


def remquo(x, y):
    if not math.isfinite(x) or not abs(y) > 0:
        return math.nan, 0
    n = 0 if math.isinf(y) else round(Fraction(x) / Fraction(y))
    return float(gmpy2.remainder(x, y)), abs(n) % 2**31 * (-1 if n < 0 else 1)


def ilogb(x):
    return 2**31 - 1 if math.isinf(x) else math.frexp(x)[1] - 1 if abs(x) > 0 else -(2**31)


def keeping_nan(choose):
    return lambda x, y: math.nan if math.isnan(x) or math.isnan(y) else choose(x, y)


MEANINGS = {
    "fabs": abs,
    "fdim": lambda x, y: 0.0 if x <= y else x - y,  # rounding twice is harmless for float32
    **dict.fromkeys(["fmax", "fmaximum_num"], gmpy2.maxnum),
    **dict.fromkeys(["fmin", "fminimum_num"], gmpy2.minnum),
    "fmaximum": keeping_nan(gmpy2.maxnum),
    "fminimum": keeping_nan(gmpy2.minnum),
    "round": gmpy2.round_away,
    "modf": lambda x: gmpy2.modf(x)[::-1],
    "roundeven": gmpy2.rint,
    "ilogb": ilogb,
    "remainder": gmpy2.remainder,
    "remquo": remquo,
}


def results_of(library, name, columns):
    results = [np.empty(len(columns[0]), DTYPES[type]) for type in signatures()[name][2]]
    call(symbol(library, f"each_{name}"), *columns, *results, len(columns[0]))
    return results


@pytest.mark.parametrize("fmt", SUFFIXES, ids=str)
def test_the_exact_functions_agree_with_mpfr(crate, fmt):
    halves = np.array([0.5, 1.5, 2.0**fmt.mantissa_bits - 0.5, 2.0**fmt.mantissa_bits + 1, 2.0**31, 5], fmt.dtype)
    close = np.concatenate([halves, np.nextafter(halves, 0), np.nextafter(halves, np.inf), -halves])
    for function, meaning in MEANINGS.items():
        name = function + SUFFIXES[fmt]
        count = len(signatures()[name][1])
        columns = list(map(np.append, pinned_inputs(fmt, count, 2048), np.meshgrid(*[close] * count)))
        wanted = np.array([meaning(*row) for row in zip(*(x.tolist() for x in columns), strict=True)], float)
        for got, right in zip(results_of(crate[0], name, columns), wanted.reshape(len(wanted), -1).T, strict=True):
            with np.errstate(over="ignore"):
                wrong = differences(got, right.astype(got.dtype))
            assert not wrong.any(), (name, [x[wrong][0] for x in columns], got[wrong][0], right[wrong][0])


@pytest.mark.parametrize("fmt", SUFFIXES, ids=str)
def test_lgamma_r_and_scalbn(crate, fmt):
    library, f = crate[0], SUFFIXES[fmt]
    (x,) = pinned_inputs(fmt, 1, 1024)
    size, sign = results_of(library, f"lgamma{f}_r", [x])
    assert not differences(size, results_of(library, f"lgamma{f}", [x])[0]).any()
    has_sign = np.isfinite(x) & ((x >= 0) | (x != np.floor(np.where(np.isfinite(x), x, 0))))
    assert sign[has_sign].tolist() == [gmpy2.lgamma(each)[1] for each in x[has_sign].tolist()]
    assert set(sign[~has_sign]) == {1}
    columns = inputs(nolibm.graph("ldexp", fmt))
    assert not differences(results_of(library, f"scalbn{f}", columns)[0], nolibm.ldexp(*columns)).any()


def test_sinf_is_rounded_as_glams_tests_need(crate):
    """They interpolate between two vectors, and the true sine of this angle is 0.003 ULP from a midpoint."""
    if crate[1] > 1:
        pytest.skip("a looser crate may round either way")
    x = np.array([0.1128632], np.float32)
    assert results_of(crate[0], "sinf", [x])[0] == np.float32(gmpy2.sin(float(x[0])))


def test_every_function_is_tried_above():
    tried = {*FROM_GRAPHS, *MEANINGS, "sqrt", "fma", "lgamma_r", "scalbn"}
    assert sorted(method for method, _, _ in signatures().values()) == sorted([*tried, *tried])


@pytest.mark.parametrize(
    "dependency",
    [
        'libm = {{ package = "nolibm", path = "{}", default-features = false }}',
        pytest.param('libm = "0.2"\n[patch.crates-io]\nlibm = {{ path = "{}/patch" }}', marks=slow),
    ],
    ids=["renamed", "patched"],
)
def test_cargo_takes_it_in_libms_place(dependency, tmp_path):
    manifest = '[package]\nname = "user"\nedition = "2021"\n[[bin]]\nname = "user"\npath = "main.rs"\n[dependencies]\n'
    (tmp_path / "Cargo.toml").write_text(manifest + dependency.format(package("rust").as_posix()))
    calls = "libm::remainder(5.0, 3.0), libm::roundf(2.5), libm::sqrt(2.0), libm::fma(0.1, 10.0, -1.0)"
    (tmp_path / "main.rs").write_text(f'fn main() {{ println!("{{:?}}", ({calls})); }}')
    done = run(program("cargo"), "run", "--quiet", "--offline", cwd=tmp_path)
    assert (done.stdout.decode().strip(), done.stderr) == (f"(-1.0, 3.0, {math.sqrt(2)}, {2**-54})", b"")


@slow
def test_it_calls_no_math_library_and_clippy_finds_nothing(tmp_path):
    wanted = run(program("nm"), "--undefined-only", crate_library("-Copt-level=3", ulp=None)).stdout.decode()
    assert "nolibm" in wanted and not re.findall(r"(?m) U (?!_ZN|_R|rust_eh_personality)(\w+)", wanted)
    if not shutil.which("clippy-driver") or not run("sh", "-c", "clippy-driver --version || true").stdout:
        pytest.skip("clippy is not installed")
    options = "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Dwarnings"
    run("clippy-driver", *options, package("rust") / "src/lib.rs", cwd=tmp_path)
