import numpy as np
import pytest
from array_checks import mixed

import nolibm
from nolibm._cli import main
from nolibm._cli.evaluate import _read, _show
from nolibm._core.formats import FORMATS


@pytest.fixture
def run(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([word for group in words for word in (group.split() if isinstance(group, str) else [str(group)])])
        printed = capsys.readouterr()
        return printed.out.splitlines() if stop.value.code == 0 else (stop.value.code, printed.err)

    return run


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        ("sin 1e22", ["-0.8522008497671888"]),
        ("sin -1e22 -0 -inf nan", ["0.8522008497671888", "-0.0", "nan", "nan"]),
        ("LOG2 0x1p-1074 0X.8P1 +8. 1e99999999999 1e-99999999999", ["-1074.0", "0.0", "3.0", "inf", "-inf"]),
        ("--format half exp2 -1 16 --ulp 3.5 --ops minimal", ["0.5", "inf"]),
        ("exp2 -149 --format=f32 --without fma,float64 --hex", ["0x1p-149"]),
        ("power -2 3 4 -.5", ["-8.0", "0.5"]),
        ("sincos 0", ["0.0 1.0"]),
        # Just above a tie in float32, but exactly the tie once rounded to float64.
        ("pow 1.00000005960464477539062500001 1 0x1.0000010000000001p0 1 --format f32", ["1.0000001"] * 2),
    ],
)
def test_results(run, words, lines):
    assert run("eval", words) == lines


@pytest.mark.parametrize("fmt", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("as_hex", [False, True])
def test_what_is_printed_reads_back(fmt, as_hex):
    for value in mixed(fmt.dtype, 100):
        assert repr(_read(_show(value, fmt, as_hex), fmt)) == repr(float(value))


def test_a_graph_file(run, tmp_path):
    path = tmp_path / "graph.json"
    function = nolibm.fuse(lambda x, n, keep: (nolibm.where(keep, nolibm.exp2(x) * n, 0), x < 0))
    path.write_text(function.graph((np.float32, "int8", "bool")).to_json())
    assert run("eval", path, "-1 -3 true 1 1 0") == ["-1.5 True", "0.0 False"]
    for words, message in [("1 128 1", "no int8"), ("1 1 1 --ulp 1", "fixed"), ("1 1 1 --format f64", "takes float32")]:
        assert message in run("eval", path, words)[1]
    path.write_text("{")
    assert run("eval", path, "1")[0] == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sine 1", "the functions are sin"),
        ("sin 1 --format f31", "the formats are"),
        ("sin 1 --ops tiny", "the op sets are"),
        ("sin 1 --ulp 0.1", "0.5"),
        ("sin 1 --fromat f32", "unknown option --fromat"),
        ("sin 1 1+2", "'1+2' is not a number"),
        ("sin .", "not a number"),
        ("sin 0x", "not a number"),
        ("sin " + "1" * 5000, "at most 2048 characters"),
        ("pow 1 2 3", "groups of 2"),
        ("absent.json 1", "cannot read absent.json"),
    ],
    ids=lambda text: text[:20],
)
def test_wrong_calls(run, words, message):
    status, printed = run("eval", words)
    assert status == 2 and message in printed and "Traceback" not in printed


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("nolibm ev", ["eval"]),
        ("nolibm eval exp1", ["exp10", "exp10m1", "exp1"]),
        ("nolibm eval sin 1 --format b", ["bfloat16"]),
    ],
)
def test_shell_completion(run, monkeypatch, typed, offered):
    monkeypatch.setenv("_NOLIBM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert run() == offered
