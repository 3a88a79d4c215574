"""The chaotic pendulum of examples/ ends on the same bits in every language."""

import os
import re
from functools import cache
from pathlib import Path

import pytest
from emit.cases import program, run
from packages.written import command, crate_library, package
from selection import slow

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = slow


def final_state(printed):
    """Each language prints enough digits to tell any two doubles apart."""
    words = re.search(r"angles (\S+) (\S+)\s+speeds (\S+) ([-+.\w]+)", printed.decode()).groups()
    return [float.fromhex(word) if "0x" in word else float(word) for word in words]


@cache
def in_node():
    return final_state(run(program("node"), "--import", package("js") / "install.js", EXAMPLES / "pendulum.mjs").stdout)


def test_the_engines_own_functions_end_elsewhere():
    assert final_state(run(program("node"), EXAMPLES / "pendulum.mjs").stdout) != in_node()


def test_c(tmp_path):
    assert command("sin", "cos", "sincos", "float64", "--to", "libm", "--package", tmp_path) == 0
    run(program("cmake"), "-S", ".", "-B", "build", cwd=tmp_path)
    run("cmake", "--build", "build", "--target", "nolibm_static", cwd=tmp_path)
    run("cc", "-O2", "-ffp-contract=off", EXAMPLES / "pendulum.c", "build/libnolibm.a", cwd=tmp_path)
    assert final_state(run(tmp_path / "a.out").stdout) == in_node()


@pytest.fixture(scope="module")
def rust_program(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("pendulum"), crate_library("-Copt-level=3", ulp=None)
    run("rustc", "-O", "--edition=2021", f"--extern=libm={library}", EXAMPLES / "pendulum.rs", cwd=folder)
    return folder / "pendulum"


def test_rust(rust_program):
    assert final_state(run(rust_program).stdout) == in_node()


def test_rust_on_a_processor_without_fma(rust_program):
    if os.uname().machine != "x86_64":
        pytest.skip("only x86 looks for FMA")
    assert final_state(run(program("qemu-x86_64"), "-cpu", "Nehalem", rust_program).stdout) == in_node()


def test_chromium(tmp_path):
    chromium, page = program("chromium"), tmp_path / "pendulum.html"
    scripts = (package("js") / "install.js", EXAMPLES / "pendulum.mjs")
    page.write_text(
        "<body><script>console.log = (text) => document.body.append(text);</script>"
        + "".join(f'<script type="module" src="{script.as_uri()}"></script>' for script in scripts)
    )
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
        --disable-component-update --allow-file-access-from-files --dump-dom""".split()
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND")  # the page needs no network
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses to start as root otherwise
    done = run(chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri())
    assert final_state(done.stdout) == in_node()
