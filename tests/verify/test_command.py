import json
import os
import sys

import pytest

import nolibm
from nolibm._cli import main
from nolibm._core.formats import FORMATS
from nolibm._math.functions import FUNCTIONS


@pytest.fixture
def run(capsys):
    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes the user's `mine.py` in the current directory."""
    monkeypatch.chdir(tmp_path)
    yield lambda text: (tmp_path / "mine.py").write_text(f"import numpy as np\n{text}")
    sys.modules.pop("mine", None)


def test_json_has_one_object_for_each_format(run):
    status, out, _ = run("check exp2 --samples 1e3 --json")
    rows = json.loads(out)
    assert (status, [row["format"] for row in rows]) == (0, list(FORMATS))
    assert [row["exhaustive"] for row in rows] == [True] * 4 + [False] * 2
    for row in rows:
        assert (row["function"], row["passed"]) == ("exp2", True)
        again = nolibm.check("exp2", row["format"], inputs=[float.fromhex(x) for x in row["worst_input"]])
        assert again.max_ulp == pytest.approx(row["max_ulp"])


def test_a_broken_bound_is_status_1_and_is_shown(run, module):
    module("def sin(x):\n    print('noise')\n    return np.sin(x.astype(float)).astype(x.dtype) + x.dtype.type(0)")
    status, out, _ = run("check sin half --of mine:sin")
    assert status == 1
    assert "FAILED" in out
    assert "wrong sign of zero: 1, such as sin(-0.0) = 0.0, not -0.0" in out
    assert json.loads(run("check sin half --of mine.py:sin --json")[1])[0]["wrong_zero_sign"] == 1


def test_ctrl_c_prints_what_was_found(run, module):
    module(
        "calls = []\n"
        "def sin(x):\n"
        "    calls.append(len(x))\n"
        "    if len(calls) > 4:\n"
        "        raise KeyboardInterrupt\n"
        "    return np.sin(x)\n"
    )
    status, out, err = run("check sin f32 --of mine:sin --exhaustive --json --threads 1")
    (row,) = json.loads(out)
    assert (status, row["interrupted"], row["exhaustive"]) == (130, True, False)
    assert row["inputs"] > 0 < row["max_ulp"]
    assert "interrupted" in err


def test_standard_input_serves_every_format(run, monkeypatch):
    reading, writing = os.pipe()
    os.write(writing, "x\r\n1\r\n0x1p2\r\n".encode("utf-16"))
    os.close(writing)
    with open(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        status, out, _ = run("check log2 --inputs - --json")
    assert (status, [(row["inputs"], row["max_ulp"]) for row in json.loads(out)]) == (0, [(2, 0)] * 6)


def test_a_saved_graph(run, tmp_path):
    (tmp_path / "g.json").write_text(nolibm.graph("log2", "float16").to_json())
    status, out, _ = run("check --json", tmp_path / "g.json")
    assert (status, [(row["function"], row["format"]) for row in json.loads(out)]) == (0, [("log2", "float16")])


@pytest.mark.parametrize("library", ["numpy", "torch", "jax", "tinygrad"])
def test_libraries_by_name(run, library):
    pytest.importorskip(library)
    _, out, _ = run(f"check log2 float32 --of {library} --domain 2 2.001 --json")
    (row,) = json.loads(out)
    assert row["implementation"].startswith(library)
    assert row["exhaustive"]
    assert 0.4 < row["max_ulp"] < 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check sine", "unknown function"),
        ("check sin float31", "unknown format"),
        ("check sin --of nothing", "MODULE:NAME"),
        ("check sin float64 --exhaustive", "at most 2**32"),
        ("check sin float32 --samples 1.5", "whole number"),
        ("check sin float32 --inputs absent.txt", "cannot read absent.txt"),
        ("check absent.json", "cannot read absent.json"),
        ("check sin float32 --plot error.gif", ".png, .svg, .pdf"),
        ("check sin float32 --plot absent/error.png", "no folder"),
        ("list gamma", "unknown function"),
    ],
)
def test_wrong_calls_are_status_2(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    "options", ["float16 --of nolibm,numpy", "f32 --of numpy --rtol 1e-3 --domain 1 2 --samples 1000"]
)
def test_plot(run, tmp_path, options):
    pytest.importorskip("matplotlib")
    assert run(f"check exp2 {options} --plot", tmp_path / "error.svg")[0] == 0
    picture = (tmp_path / "error.svg").read_text()
    assert "exp2: the largest error" in picture
    assert "numpy, float" in picture


def test_list(run):
    status, out, _ = run("list")
    assert status == 0
    assert {line.split()[0] for line in out.splitlines() if line.strip()} >= set(FUNCTIONS)
    rows = json.loads(run("list exp2 --ulp 1 --ops minimal --json")[1])
    formats = *FORMATS, "complex64", "complex128"
    assert [row["digest"] for row in rows] == [nolibm.graph("exp2", fmt, ops="minimal").digest for fmt in formats]
    assert len(json.loads(run("list exp2 --ulp 1 --without fma --json")[1])) == len(formats)
