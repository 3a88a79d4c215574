"""`nolibm emit FILE.py:NAME`."""

import sys

import pytest

import nolibm
from nolibm._cli import main

SOURCE = """\
import nolibm
from neighbour import RATE

print("loading")
wave = nolibm.fuse(lambda t, phase: nolibm.sin(t + phase))
fitted = nolibm.graph("exp2", "float32", ulp=3.5)
number = 3

def damped(t):
    print("tracing")
    return nolibm.exp(-RATE * t)

def broken(t):
    return t + missing

def branching(t):
    return t if t > 0 else -t

if __name__ == "__main__":
    raise SystemExit("not to be run")
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a, b").mkdir()
    (tmp_path / "a, b" / "math.py").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "a, b" / "neighbour.py").write_text("RATE = 0.25")
    (tmp_path / "unfinished.py").write_text("def f(x:\n")
    (tmp_path / "script.py").write_text("import sys\nsys.exit(0)")

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(words))
        return stop.value.code, *capsys.readouterr()

    yield run
    sys.modules.pop("neighbour", None)


def test_fused_and_plain_functions_are_emitted_under_their_names(command):
    def wave(t, phase):
        return nolibm.sin(t + phase)

    def damped(t):
        return nolibm.exp(-0.25 * t)

    status, printed, _ = command("emit", "a, b/math.py:wave", "a, b/math.py:damped", "cos", "f32", "f64", "--to", "c")
    assert status == 0
    assert printed == nolibm.emit([nolibm.fuse(wave), nolibm.fuse(damped), "cos"], ["f32", "f64"], to="c")
    assert "float nolibm_wave_float32(float x0, float x1);" in printed


def test_a_graph_needs_no_format(command):
    assert command("emit", "a, b/math.py:fitted", "--to", "json")[1] == nolibm.graph("exp2", "f32", ulp=3.5).to_json()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.py:f", "f32"], "cannot read absent.py"),
        (["script.py", "f32"], "as in script.py:NAME"),
        (["script.py:f", "f32"], "exits when it is run"),
        (["unfinished.py:f", "f32"], "SyntaxError"),
        (["a, b/math.py:wav", "f32"], "has no 'wav'; it defines wave, damped"),
        (["a, b/math.py:number", "f32"], "not a function"),
        (["a, b/math.py:broken", "f32"], "line 14: NameError"),
        (["a, b/math.py:branching", "f32"], "line 17"),
        (["a, b/math.py:wave"], "needs a format"),
    ],
)
def test_refusals(command, words, message):
    status, printed, complaint = command("emit", *words, "--to", "c")
    assert (status, printed) == (2, "")
    assert message in complaint
