"""Fits meet their tolerance on inputs that the fitter never saw, and are graphs like any other."""

import json
import pickle
from functools import cache

import numpy as np
import pytest

import nolibm
from nolibm._analysis.fit import refit
from nolibm._cli import main
from nolibm._core.errors import RequestError
from nolibm._core.formats import parse_format


@cache
def softplus():
    return nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5)


def assert_within(graph, truth):
    fmt, bound = graph.input_types[0], graph.accuracy
    (low, high), rng = bound.domain, np.random.default_rng(5)
    near_low = low + (high - low) * np.exp2(-rng.uniform(0, 40, 20_000))
    x = np.concatenate([[low, high], rng.uniform(low, high, 100_000), near_low]).astype(fmt.dtype)
    right = truth(x.astype(np.longdouble))
    allowed = (bound.atol or 0) + (bound.rtol or 0) * abs(right) + fmt.smallest
    assert (abs(graph(x).astype(np.longdouble) - right) <= allowed).all()


@pytest.mark.parametrize(
    ("text", "truth", "domain", "options", "most_operations"),
    [
        ("sin(x)", np.sin, (-1.5, 1.5), {"rtol": 1e-5}, 5),
        ("sin(x)/x", lambda x: np.sinc(x / np.pi), (-3, 3), {"atol": 1e-5}, 6),
        ("log(x)", np.log, (0.5, 2), {"rtol": 1e-5, "max_pieces": 1}, 12),
        ("x^3 - x", lambda x: x * (x - 1) * (x + 1), (-2, 2), {"rtol": 1e-6}, 5),
        ("cos(x)", np.cos, (0, 3), {"rtol": 1e-5, "atol": 1e-7}, 8),
        ("sqrt(x)", np.sqrt, (0, 1), {"atol": 1e-3}, 9),
        ("1/x", lambda x: 1 / x, (-100, -0.01), {"rtol": 1e-3}, 14),
        ("exp(-abs(x))", lambda x: np.exp(-abs(x)), (-1, 1), {"rtol": 1e-4}, 5),
        ("exp(x)", np.exp, (0, 1), {"rtol": 7e-8}, 9),
        ("exp(x)", np.exp, (100, 101), {"rtol": 1e-13, "format": "float64"}, 11),
        ("tanh(x)", np.tanh, (-4, 4), {"rtol": 1e-3, "format": "float16"}, 12),
        ("atan(x)", np.arctan, (-1, 1), {"atol": 1e-5, "ops": "minimal"}, 12),
    ],
)
@pytest.mark.thinned(each_function=False)
def test_fits_hold_and_are_short(text, truth, domain, options, most_operations):
    graph = nolibm.fit(text, domain=domain, **options)
    assert graph.input_types == graph.output_types == (parse_format(options.get("format", "float32")),)
    assert graph.operations <= most_operations
    assert_within(graph, truth)


def test_pieces_are_used_where_they_are_cheaper():
    assert any(node.op == "lookup" for node in softplus().nodes)
    assert_within(softplus(), lambda x: np.log1p(np.exp(x)))
    assert nolibm.check(softplus(), samples=2000, seed=3).passed


def test_a_fit_is_saved_loaded_pickled_and_fused():
    x = np.linspace(-4, 4, 1001, dtype=np.float32)
    y, loaded = softplus()(x), nolibm.Graph.from_json(softplus().to_json())
    assert loaded == softplus()
    assert loaded(x).tobytes() == pickle.loads(pickle.dumps(softplus()))(x).tobytes() == y.tobytes()
    assert nolibm.fuse(lambda a: a * loaded(a))(x).tobytes() == (x * y).tobytes()


def test_any_input_is_safe_outside_the_domain():
    x = np.random.default_rng(0).integers(0, 1 << 32, 4096, dtype=np.uint32).view(np.float32)
    assert softplus()(x).shape == x.shape
    assert not any(node.op == "cast" for node in softplus().nodes)


def test_a_target_without_fma_gets_the_same_fit_made_without():
    graph = nolibm.Graph.from_json(nolibm.fit("exp(x)", domain=(0, 1), rtol=1e-4).to_json())
    assert "for inputs in [0.0, 1.0]" in nolibm.emit(graph, to="wgsl")
    assert refit(nolibm.graph("exp", "float32", domain=(0, 1), rtol=1e-4), nolibm.OpSet.MINIMAL) is None


@pytest.mark.parametrize(
    ("text", "domain", "options", "message"),
    [
        ("1/x", (-1, 2), {}, "pole at x = 0;"),
        ("tan(x)", (0, 2), {}, "pole at x = 1.5707963"),
        ("x + 1e-20/(x - 0.3)^2", (0, 2), {}, "pole at x = 0.3;"),
        ("log(abs(x - 0.3))", (0, 2), {}, "pole at x = 0.3;"),
        ("gamma(x)", (-1.4, -0.3), {}, "at x = -1;"),
        ("sqrt(x)", (-1, 1), {}, "undefined at x = -1"),
        ("exp(x)", (0, 100), {}, "overflows float32"),
        ("cos(x)", (0, 3), {"atol": None, "rtol": 1e-3}, "zero at x = 1.5707963"),
        ("(x - 0.3)^2", (0, 3), {"atol": None, "rtol": 1e-3}, "zero at x = 0.3,"),
        ("sqrt(x)", (0, 1), {"atol": None, "rtol": 1e-3}, "zero at x = 0,"),
        ("exp(x)", (0, 1), {"atol": 1e-9}, "rounding the result alone"),
        ("sin(x)", (0, 1e6), {}, "limit of degree 32"),
        ("exp(x)", (0, 1), {"degree": 1}, "no polynomial of degree 1"),
        ("x", (0, 1), {"degree": 33}, "limit of 32"),
        ("x", (0, 1), {"max_pieces": 257}, "limit of 256"),
        ("x", (0, 1), {"atol": None}, "needs a tolerance"),
        ("x", None, {}, "needs a domain"),
        ("x", (0, 1e39), {}, "finite"),
        ("x", (1, 1), {}, "distinct"),
        ("x", (1, 0), {}, "from low to high"),
    ],
)
def test_refusals(text, domain, options, message):
    with pytest.raises(RequestError, match=message):
        nolibm.fit(text, domain=domain, **{"atol": 1e-3} | options)


def run(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main([str(word) for word in words])
    return stop.value.code, *capsys.readouterr()


def test_the_command_saves_what_the_other_commands_read(tmp_path, capsys):
    saved = tmp_path / "f.json"
    status, out, _ = run(capsys, "fit", "exp(x)", "--domain", -1, 1, "--rtol", 1e-4, "-o", saved, "--json")
    summary = json.loads(out)
    assert (status, summary["degree"], summary["pieces"]) == (0, 5, 1)
    assert 1e-5 < summary["max_rel"] <= 1e-4
    assert float(run(capsys, "eval", saved, 1)[1]) == pytest.approx(np.e, rel=1e-4)
    assert run(capsys, "check", saved, "--samples", 1000)[0] == 0
    assert "within rtol 0.0001 for inputs in [-1.0, 1.0]" in run(capsys, "emit", saved, "--to", "c")[1]


def test_the_command_draws_the_error(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    status, out, _ = run(capsys, "fit", "log(x)", "--domain", 1, 2, "--atol", 1e-3, "--plot", tmp_path / "e.svg")
    assert (status, "degree 3" in out) == (0, True)
    assert "<svg" in (tmp_path / "e.svg").read_text()


def test_a_refused_command_leaves_the_file(tmp_path, capsys):
    saved = tmp_path / "f.json"
    saved.write_text("kept")
    status, out, err = run(capsys, "fit", "1/x", "--domain", -1, 1, "--atol", 1e-3, "-o", saved)
    assert (status, out, saved.read_text()) == (2, "", "kept")
    assert "pole" in err
