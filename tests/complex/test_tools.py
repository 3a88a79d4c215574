"""`emit`, `eval`, `check` and `list` in complex types."""

import json

import numpy as np
import pytest
from complex.points import ordinary
from emit.cases import emit_all
from emit.loaders import check_library
from emit.test_c import build
from selection import slow

import nolibm
from nolibm._cli import main
from nolibm._codegen.routine import Routine
from nolibm._codegen.target import targets
from nolibm._frontends.emit.routines import name_routines
from nolibm._math.functions import COMPLEX


def command(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main([str(word) for word in words])
    return stop.value.code, "".join(capsys.readouterr())


@pytest.mark.parametrize("to", targets())
@pytest.mark.thinned
def test_every_target_has_them(to):
    code = nolibm.emit("sqrt", "complex64", to=to)
    text = code if isinstance(code, str) else code.decode("latin-1")
    assert ('"complex": {"inputs": [0]' if to == "json" else "nolibm_sqrt_complex64") in text


@slow
def test_c_gives_the_jits_bits(tmp_path):
    ops = targets()["c"].default_ops(None)
    graphs = [nolibm.graph(*request, ops=ops) for request in (("expm1", "complex64"), ("multiply", "complex128"))]
    named = name_routines(graphs, "nolibm_")
    library = build(tmp_path, emit_all(named, "c"), "gcc", "-O1")
    check_library(library, [Routine(routine.name, routine.by_parts) for routine in named])


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("sqrt -4+0j -4-0j (3+4j) 9 --format complex64", "0.0+2.0j\n0.0-2.0j\n2.0+1.0j\n3.0+0.0j\n"),
        ("divide 1e308-1e308j 2+2j 1 -2j", "0.0-5e+307j\n0.0+0.5j\n"),
        ("absolute 0x3p-1074+0x4p-1074j nan-infj", "2.5e-323\ninf\n"),
        ("cis -0 --hex --format complex64", "0x1p+0-0x0p+0j\n"),
    ],
)
def test_eval(words, printed, capsys):
    assert command(capsys, "eval", *words.split()) == (0, printed)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("eval exp 1+j2", "is not a number"),
        ("eval exp 1j --format float32", "1j is no float32"),
        ("check exp complex64 --exhaustive", "too many values"),
        ("check exp complex64 --of libm.so.6:cexpf", "cannot check"),
        ("check exp complex64 --reference x", "takes no reference"),
        ("emit exp complex64 --to libm", "only real formats"),
    ],
)
def test_errors(words, message, capsys):
    status, printed = command(capsys, *words.split())
    assert status == 2 and message in printed


def test_check_reads_a_file_and_finds_numpys_cancellation(tmp_path, capsys):
    (path := tmp_path / "cases.txt").write_text("# near 0\n1e-20+1e-20j\n(0.5-2j)\n")
    status, printed = command(
        capsys, "check", "log1p", "complex128", "--of", "nolibm,numpy", "--inputs", path, "--json"
    )
    ours, numpys = json.loads(printed)
    assert (status, ours["passed"], ours["inputs"], numpys["passed"]) == (1, True, 2, False)
    assert numpys["worst_input"] == [f"{(1e-20).hex()}+{(1e-20).hex()}j"]


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda y: y + 2j * np.spacing(y.imag), "over_bound"),
        (lambda y: np.where(y.imag == 0, y.conj(), y), "wrong_zero_sign"),
        (lambda y: np.where(np.isinf(y), np.nan, y), "wrong_nan"),
        (lambda y: np.nan_to_num(y), "wrong_infinity"),
    ],
)
def test_check_sees_each_kind_of_fault(spoil, fault):
    inputs = np.append(ordinary("c8", 20), [4, np.inf])
    report = nolibm.check("sqrt", "complex64", of=lambda z: spoil(nolibm.sqrt(z)), inputs=inputs)
    assert fault in report.failures


def test_list_shows_a_passing_record_for_each(capsys):
    status, printed = command(capsys, "list", "--json")
    rows = [row for row in json.loads(printed) if row["format"].startswith("complex")]
    assert status == 0 and all(row["passed"] for row in rows)
    assert len({(row["function"], row["format"], row["ops"]) for row in rows}) == 4 * len(COMPLEX)
