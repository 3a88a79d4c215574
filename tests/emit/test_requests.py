"""What `emit` and its command accept, name and refuse."""

import json
import re
import sys
import types
from dataclasses import replace

import pytest
from emit.cases import program, run
from emit.loaders import check_library

import nolibm
from nolibm._cli import main
from nolibm._codegen.target import targets
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import rare, trace
from nolibm._core.ir.serialize import MAX_BYTES
from nolibm._frontends.emit.routines import name_routines
from nolibm._math.functions import FUNCTIONS

DEFAULT_OPS = {
    "c": "standard without fma, sqrt",
    "wasm": "standard without fma",
    "js": "standard without fma",
    "rust": "standard without fma, sqrt",
    "mlir": "standard without fma, sqrt",
    "glsl": "standard without div, float64, fma, int64, sqrt",
    "opencl": "standard without div, float64, sqrt",
    "wgsl": "standard without div, float64, fma, int64, sqrt",
}
AWKWARD = 'x */ "quoted" $y {0} %s\n#error broken\r\u2028 é ??/ \\'


def as_text(code):
    return code if isinstance(code, str) else code.decode("latin-1")


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main(["emit", *map(str, words)])
    return stop.value.code


@pytest.mark.parametrize("to", [name for name in targets() if name != "json"])
def test_the_header_names_the_bound_and_the_op_set(to):
    code = nolibm.emit("exp2", "f32", to=to, domain=(-1, 2))
    assert isinstance(code, bytes if to in ("bin", "obj", "wasm") else str)
    stated = (
        f"nolibm_exp2_float32: exp2, under 1 ULP for inputs in [-1.0, 2.0]; op set: {DEFAULT_OPS.get(to, 'standard')}\n"
    )
    assert stated in as_text(code)


def test_the_op_set_follows_the_request_and_the_cpu():
    def stated(*arguments, **options):
        return re.search("op set: (.*)", nolibm.emit(*arguments, **options))[1]

    assert stated("exp2", "f32", to="c", ops="standard") == "standard"
    assert stated("exp2", "f32", to="c", without="lookup") == "standard without fma, lookup, sqrt"
    assert stated("exp2", "f64", to="opencl") == "standard"
    assert stated("exp2", "f32", to="llvm", target="amd64", cpu="x86-64-v2") == "standard without fma"
    assert stated(nolibm.graph("exp2", "f32", ops="minimal"), to="cuda") == "minimal"


def test_json_is_the_graph():
    assert (
        nolibm.emit("log2", "bf16", to="json", ops="minimal") == nolibm.graph("log2", "bf16", ops="minimal").to_json()
    )


@pytest.mark.parametrize("to", [name for name in targets() if name != "json"])
def test_a_graphs_text_stays_in_one_comment(to):
    graph = trace("plain", lambda x: x + 1, [FLOAT32])
    plain, awkward = (
        nolibm.emit(replace(graph, function=text), to=to) for text in ("x_quoted_y_0_s_error_broken", AWKWARD)
    )
    assert json.dumps(AWKWARD) in as_text(awkward)
    if isinstance(plain, str):
        assert awkward.replace(json.dumps(AWKWARD), "x_quoted_y_0_s_error_broken") == plain


def test_names_are_short_identifiers_and_differ():
    graph = trace("", lambda x: x + 1, [FLOAT32])
    texts = ["", "é", "a+b", "a-b", "a-b", "9" * 1000]
    assert [routine.name for routine in name_routines([replace(graph, function=text) for text in texts], "p_")] == [
        f"p_{stem}_float32" for stem in ("function", "function_2", "a_b", "a_b_2", "9" * 40)
    ]


@pytest.mark.parametrize("prefix", ["my", "my_"])
def test_a_prefix_replaces_every_name(prefix):
    source = nolibm.emit("sin", "float64", to="c", prefix=prefix, ops="standard")
    assert "double my_sin_float64(double x);" in source
    assert "nolibm_" not in source


def test_fused_functions_fits_and_deep_rare_paths_compile(tmp_path):
    def staircase(x, steps=120):
        return rare(x > 120 - steps, x, lambda: staircase(x, steps - 1) + 1) if steps else x

    fused = nolibm.fuse(lambda a, b: (a * nolibm.sin(b), a < b))
    fit = nolibm.fit("x * exp(-x)", domain=(1, 2), rtol=1e-4, ops="minimal")
    deep = trace("deep", staircase, [FLOAT32])
    (tmp_path / "code.c").write_text(nolibm.emit([fused, fit, deep], "float32", to="c", ops="minimal"))
    run(program("gcc"), "-Wall", "-Werror", "-shared", "-fPIC", "code.c", "-o", "code.so", cwd=tmp_path)
    graphs = [fused.graph("float32", ops="minimal"), fit, deep]
    check_library(tmp_path / "code.so", name_routines(graphs, "nolibm_"))


def test_a_saved_fit_is_made_anew_only_for_a_target_that_needs_it():
    fit = nolibm.Graph.from_json(nolibm.fit("x * exp(-x)", domain=(1, 2), rtol=1e-4).to_json())
    assert nolibm.emit(fit, to="json") == fit.to_json()
    assert f"{fit.accuracy}; op set: {DEFAULT_OPS['wgsl']}" in nolibm.emit(fit, to="wgsl")
    assert "fma" not in nolibm.emit(fit, to="js").partition("\n\n")[2]
    assert nolibm.emit(fit, to="js", ops="standard").count("nolibm_fma_f32(") == fit.to_json().count('"op": "fma"') + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"prefix": prefix}, "no identifier") for prefix in ("", "9a", "a b", "a\n", "é", "a;", "a" * 65, None)),
        ({"to": "wgsl", "prefix": "__a"}, "two underscores"),
        ({"to": "cobol"}, "the choices are c, cuda"),
        ({"function": "sine"}, "unknown function"),
        ({"function": []}, "takes 1 to"),
        ({"function": ["sin"] * 10_000}, "takes 1 to 512"),
        ({"format": None}, "needs a format"),
        ({"format": "float31"}, "unknown format"),
        ({"ulp": 0.1}, "cannot be met"),
        ({"without": "add"}, "cannot do without"),
        ({"cpu": "znver3"}, "apply to bin"),
        ({"to": "bin", "header_only": True}, "no header-only form"),
        ({"to": "bin", "target": "mips"}, "the targets are"),
        ({"to": "obj", "target": "x86_64-pc-windows-msvc"}, "the targets are"),
        ({"to": "bin", "target": "aarch64", "cpu": "znver3"}, "unknown cpu"),
        ({"to": "bin", "target": "riscv64", "cpu": "native"}, "cannot stand for"),
        ({"to": "bin", "function": ["sin", "cos"]}, "one function"),
        ({"to": "json", "format": ["f32", "f64"]}, "one function"),
        ({"function": trace("f", lambda x: x, [FLOAT32]), "ulp": 1}, "accuracy was fixed"),
        ({"function": trace("f", lambda x: x, [FLOAT32]), "format": "f64"}, "is in float32"),
        ({"function": trace("f", lambda x: [x] * 200, [FLOAT32])}, "the limit is 126"),
        ({"function": trace("f", lambda x: x.cast(FLOAT64), [FLOAT32]), "without": "float64"}, "needs float64"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(RequestError, match=message):
        nolibm.emit(**{"function": "sin", "format": "float32", "to": "c"} | options)


@pytest.mark.parametrize("options", [{"function": 3}, {"function": None}, {"cpu": 3}, {"without": 3}])
def test_wrong_types(options):
    with pytest.raises(OperandError):
        nolibm.emit(**{"function": "sin", "format": "float32", "to": "bin"} | options)


def test_the_public_functions_stand_for_their_names():
    assert nolibm.emit(nolibm.exp2, "f32", to="c", ulp=3.5) == nolibm.emit("exp2", "f32", to="c", ulp=3.5)


def test_the_command_takes_lists_and_files(tmp_path, capsys):
    assert command("exp2,log2", "sin", "f32", "half", "--to", "cuda") == 0
    assert capsys.readouterr().out == nolibm.emit(["exp2", "log2", "sin"], ["f32", "f16"], to="cuda")
    assert command("all", "e4m3", "--to", "wgsl") == 0
    assert capsys.readouterr().out.count("@compute") == sum(not f.special for f in FUNCTIONS.values())
    assert command("exp2", "f32", "--to", "json", "--without", "fma", "-o", tmp_path / "a,b.json") == 0
    assert command(tmp_path / "a,b.json", "--to", "wasm", "-o", tmp_path / "a.wasm") == 0
    assert (tmp_path / "a.wasm").read_bytes() == nolibm.emit("exp2", "f32", to="wasm")


def test_binary_goes_to_a_pipe(capsysbinary):
    assert command("exp2", "f32", "--to", "bin") == 0
    assert capsysbinary.readouterr().out == nolibm.emit("exp2", "f32", to="bin")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sin f32 --prefix 1x", "no identifier"),
        ("sin f33", "unknown format"),
        ("sin", "needs a format"),
        ("absent.json", "cannot read absent.json"),
        ("broken.json", "not valid JSON"),
        ("huge.json", "limited to 16 MiB"),
    ],
)
def test_a_failed_run_leaves_the_file(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.c").write_text("kept")
    (tmp_path / "broken.json").write_text("{")
    with open("huge.json", "wb") as file:
        file.truncate(4 * MAX_BYTES)
    assert command(*words.split(), "--to", "c", "-o", "out.c") == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "out.c").read_text() == "kept"


def test_a_triton_file_refuses_a_triton_that_flushes_subnormals(monkeypatch):
    triton = types.SimpleNamespace(__version__="3.5.1", language=None)
    monkeypatch.setitem(sys.modules, "triton", triton)
    monkeypatch.setitem(sys.modules, "triton.language", types.ModuleType("language"))
    with pytest.raises(ImportError, match=r"needs Triton 3\.6 or later; 3\.5\.1 flushes"):
        exec(nolibm.emit("sqrt", "float32", to="triton"), {})
