"""Checking a fused function against a formula, and a shared library's symbol."""

import json
import platform
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from emit.cases import program

import nolibm
from nolibm._analysis.fit import refit
from nolibm._cli import main
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Accuracy, OpSet, call, loop, trace, where
from nolibm._core.ir.serialize import to_json

needs_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="libm.so.6 is glibc's")


def run(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["check", *words, "--samples", "500", "--json"])
    out, err = capsys.readouterr()
    return stop.value.code, json.loads(out) if out else err


def test_a_fused_function_against_a_formula():
    naive = nolibm.fuse(lambda x: x * 0.5 * (1 + nolibm.erf(x * 0.5**0.5)))
    options = {"reference": "x * ndtr(x)", "samples": 500, "ulp": 4}
    assert nolibm.check(naive, "float32", domain=(0.5, 8), **options).passed
    report = nolibm.check(naive, "float32", domain=(-8, -4), **options)
    assert not report.passed and report.max_ulp > 1000
    assert nolibm.check("x * ndtr(x)", of=naive, domain=(0.5, 8), ulp=4, samples=500).passed
    with pytest.raises(ValueError, match="give the formula that it should compute"):
        nolibm.check(naive)


def test_a_formula_of_two_arguments_and_the_op_set():
    ratio = nolibm.fuse(lambda a, b: nolibm.log(a) / b)
    inputs = np.random.default_rng(0).uniform(1, 9, (300, 2))
    errors = [
        nolibm.check(ratio, reference="log(x) / y", inputs=inputs, ulp=3, ops=ops)
        for ops in ("standard", "standard without fma")
    ]
    assert all(report.passed for report in errors) and errors[0].mean_ulp != errors[1].mean_ulp
    assert not nolibm.check(ratio, reference="log(y) / x", inputs=inputs, ulp=3).passed


def test_the_command_takes_a_file_and_a_formula(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("import nolibm\nf = nolibm.fuse(lambda x: nolibm.exp(-x))\n")
    name, domain = f"{tmp_path}/mine.py:f", ("--domain", "-5", "5")
    assert run(capsys, name, "float32", "--reference", "1 / exp(x)", *domain)[0] == 0
    assert run(capsys, "exp(x)", "float32", "--of", name, *domain)[0] == 1
    assert "--reference" in run(capsys, name)[1]


@needs_glibc
@pytest.mark.parametrize("function", ["exp", "atan2", "sincos", "frexp", "modf", "ldexp", "fma"])
def test_symbols_of_every_signature(function):
    for fmt, suffix in (("float32", "f"), ("float64", "")):
        columns = [[0.3, -7.25, 40.5], [3, -2, 1], [1e-3, 2, 3]][: {"atan2": 2, "ldexp": 2, "fma": 3}.get(function, 1)]
        report = nolibm.check(function, fmt, of=f"libm.so.6:{function}{suffix}", inputs=tuple(columns), ulp=2)
        assert report.passed and report.inputs == 3, report


@needs_glibc
def test_a_symbol_is_checked_only_in_its_own_format(capsys):
    status, reports = run(capsys, "exp", "--of", "libm.so.6:expf")
    assert (status, [report["format"] for report in reports]) == (0, ["float32"])
    for of, message in (
        ("libm.so.6:exp", "exp takes float64"),
        ("libm.so.6:nope", "no symbol"),
        ("no.so:f", "cannot load"),
    ):
        assert message in run(capsys, "exp", "float32", "--of", of)[1]


def test_a_users_own_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = b"float rough_exp(float x) { return 1 + x + x * x / 2; }"
    subprocess.run([program("gcc"), "-shared", "-fPIC", "-xc", "-", "-o", "rough.so"], input=source, check=True)
    passed = [
        nolibm.check("exp", of="rough.so:rough_exp", rtol=1e-3, domain=(0, end), samples=500).passed for end in (0.1, 1)
    ]
    assert passed == [True, False]


def test_a_file_is_run_once_and_may_have_the_name_of_a_module(tmp_path, capsys):
    (tmp_path / "math.py").write_text(
        "import nolibm\nprint('loading')\nexp2 = nolibm.fuse(lambda x: nolibm.exp2(x) * 2)\n"
    )
    with pytest.raises(SystemExit, match="1"):
        main(["check", "exp2", "--of", f"{tmp_path}/math.py:exp2", "--domain", "1", "1.25", "--samples", "10"])
    assert capsys.readouterr().err.count("loading") == 1


def test_a_graph_with_calls_and_loops(tmp_path, capsys):
    """The graph squares three times, but a callee is wrong at one input.

    Only the callee's constants lead the check there.
    """

    def eighth_power(square):
        def body(x):
            (y,) = loop(3, lambda y: (y < 0, *call(square, y)), [x.cast(FLOAT64)])
            return y.cast(FLOAT32)

        return nolibm.Graph.from_json(to_json(trace("x**8", body, [FLOAT32])))

    spot = float(np.float32(1.2345678))
    right = eighth_power(trace("square", lambda y: y * y, [FLOAT64]))
    wrong = eighth_power(trace("square", lambda y: where(y == spot, y, y * y), [FLOAT64]))
    assert nolibm.check(wrong, domain=(1, 2), samples=0).faults["over_bound"].example.input == (spot,)
    assert refit(replace(right, accuracy=Accuracy(None, 1e-3, None, (1, 2)), ops=OpSet.STANDARD), OpSet.MINIMAL) is None

    (path := tmp_path / "power.json").write_text(right.to_json())
    assert json.loads(path.read_text())["version"] == 2
    assert run(capsys, str(path), "--domain", "1", "2")[0] == 0
    with pytest.raises(SystemExit, match="0"):
        main(["eval", str(path), "2", "-1.5"])
    assert capsys.readouterr().out.split() == ["256.0", "2.25"]  # a negative lane stops after one pass
