"""The records stand in for the long sweeps: every graph must have one, and it must still be true."""

from pathlib import Path

import pytest

import nolibm
from nolibm._analysis import hashes
from nolibm._analysis.check import records
from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering, offerings
from nolibm._analysis.check.records import Records
from nolibm._codegen.target import targets
from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS
from tools import evidence
from tools.refresh import everything
from tools.refresh import records as refresh
from tools.site import tables

REFRESH = "run `python -m tools.refresh`"
HARD_CASES = Path(__file__).parents[3] / "shared" / "hard-cases"
LISTS = sorted(path for path in HARD_CASES.rglob("*.txt") if path.stem in FUNCTIONS)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_record_is_within_its_bound(function):
    """`make check` builds the graphs of every op set, to see that each has a record. This builds `standard`'s."""
    known = Records.load(function)
    assert known == evidence.load(function), REFRESH
    for digest, record in known.graphs.items():
        assert record["passed"] and "unsettled" not in record, digest
        if record["bound"].get("rounding"):
            assert record["max_ulp"] < 1 == record["correctly_rounded"], digest
        else:
            assert record["max_ulp"] <= record["bound"]["ulp"], digest
    for request in offerings(function):
        if request.ops in MAIN_OP_SETS and (record := known.find(request)):
            own = FUNCTIONS[function].bound if request.fmt.bits == 64 else None
            assert record["bound"]["ulp"] <= (0.5 if request.fmt.is_narrow else own or request.ulp), request
        if request.ops == OpSet.STANDARD and (graph := request.graph()) is not None:
            assert known.digest(request) == graph.digest in known.graphs, REFRESH


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("fmt", ["float32", "float64"])
@pytest.mark.thinned
def test_the_recorded_worst_input_still_gives_the_recorded_error(function, fmt):
    graph = nolibm.graph(function, fmt)
    record = Records.load(function).graphs[graph.digest]
    report = nolibm.check(graph, inputs=tuple([float.fromhex(x)] for x in record["worst_input"]))
    assert report.max_ulp == pytest.approx(record["max_ulp"], abs=0.01)


@pytest.mark.parametrize("target", targets())
def test_float32_is_swept_in_every_targets_default_op_set(target):
    ops = targets()[target].default_ops(FLOAT32)
    for name in (name for name, function in FUNCTIONS.items() if function.arity == 1 and not function.special):
        found = [Records.load(name).find(Offering(name, FLOAT32, ulp, ops)) for ulp in (0.5, 1.0, 3.5)]
        assert all(found[1:]) and all(record["exhaustive"] for record in found if record), name


def test_special_functions_of_one_argument_are_swept_in_standard():
    for name in (name for name, function in FUNCTIONS.items() if function.arity == 1 and function.special):
        assert Records.load(name).find(Offering(name, FLOAT32, 1.0, OpSet.STANDARD))["exhaustive"], name


def test_the_manual_shows_the_records():
    pages = dict(tables.pages())
    assert len(pages) >= 4
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], REFRESH


@pytest.mark.skipif(not HARD_CASES.is_dir(), reason="the hard-to-round cases are not part of the repository")
@pytest.mark.parametrize("path", LISTS, ids=lambda path: path.stem)
def test_hard_to_round_cases(path):
    report = nolibm.check(path.stem, FLOAT64, inputs=path)
    assert report.passed, report


def test_a_changed_graph_is_stale_until_refreshed(tmp_path, monkeypatch):
    request = Offering("exp2", FLOAT16, 1.0, OpSet.STANDARD)
    graphs = {request: nolibm.graph("exp2", FLOAT16)}
    monkeypatch.setattr(evidence, "ACCURACY", tmp_path)
    for module in (records, everything):
        monkeypatch.setattr(module, "SUMMARY", tmp_path / "summary.json")
    monkeypatch.setattr(everything, "pages", list)
    monkeypatch.setattr(everything, "_sources", lambda *arguments: [])
    monkeypatch.setattr(hashes, "refresh_pins", lambda cases: 0)
    monkeypatch.setattr(refresh, "shipped", lambda function: graphs)
    assert [everything.refresh(["exp2"], check=check) for check in (True, False, True)] == [False, True, True]
    assert list(refresh.refresh("exp2")) == []
    assert Records.load("exp2").find(request)["inputs"] == 65536

    (tmp_path / "summary.json").write_text("{}")
    assert [everything.refresh(["exp2"], check=check) for check in (True, False, True)] == [False, True, True]

    graphs[request] = nolibm.graph("log2", FLOAT16)  # as a recipe that has gone wrong
    assert [everything.refresh(["exp2"], check=check) for check in (True, False)] == [False, False]
    assert [record["passed"] for record in Records.load("exp2").graphs.values()] == [False]
