"""The margins of correct rounding come from the proofs, and belong to one fast path each."""

import json

import pytest
from prove.planting import bound, point, traced, with_node
from selection import slow

from nolibm._analysis.check.offerings import Offering
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.goals import MarginGoal
from nolibm._analysis.prove.proof import prove, wide_balls
from nolibm._analysis.prove.statements import STATEMENTS
from nolibm._analysis.prove.traces import trace_of
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.claims import Brackets
from nolibm._math import catalog
from nolibm._math.blocks import ziv
from nolibm._math.constants import read
from nolibm._math.functions import FUNCTIONS
from tools.refresh import margins, proofs

HYPOT = Offering("hypot", FLOAT64, 0.5, OpSet.STANDARD)


def keys_of(function, ops=OpSet.STANDARD):
    return [claim.key for claim in trace_of(FUNCTIONS[function], FLOAT64, 0.5, ops).claims_of(Brackets)]


@pytest.fixture
def store(monkeypatch, tmp_path):
    """Replaces the file of margins, and the graphs that were built from it. Proofs are recorded aside."""
    monkeypatch.setattr(proofs, "PATH", tmp_path / "proofs.json")
    proofs.save({})

    def replace(entries):
        monkeypatch.setattr(ziv, "MARGINS", tmp_path / "margins.json")
        ziv.MARGINS.write_text(json.dumps(entries))
        read.cache_clear()
        catalog.build.cache_clear()

    yield replace
    catalog.build.cache_clear()


def test_every_margin_is_generated():
    rounded = {record["function"] for record in proofs.load().values() if record["ulp"] == 0.5}
    requests = [request for function in rounded for request in proofs.wanted(function) if request.ulp == 0.5]
    assert {key for request in requests for key in keys_of(request.function, request.ops)} == read(ziv.MARGINS).keys()


def test_an_edited_fast_path_loses_its_margin(store):
    def graph(slope):
        def rounded(x):
            test = ziv.with_proved_margin(ziv.Fast(x, x * slope, 2.0**-70), lambda unsure, rounded: unsure)
            keys.append(test.key)
            return test.result, test.doubt

        return trace("line", rounded, [FLOAT64], OpSet.STANDARD)

    keys = []
    estimated = graph(2.0**-60), graph(2.0**-61)
    store({keys[0]: {"function": "line", "factor": 0.5}})
    assert graph(2.0**-60).digest != estimated[0].digest
    assert graph(2.0**-61).digest == estimated[1].digest


@slow
def test_a_margin_is_generated_afresh(store):
    """A margin is kept until its fast path changes, so the shipped one may be wider than the prover now needs."""
    (key,) = keys_of("hypot")
    shipped, fresh = read(ziv.MARGINS)[key], {"function": "hypot", "factor": 0.017}
    assert fresh["factor"] <= shipped["factor"] <= 1.2 * fresh["factor"]
    others = {"of another function": {"function": "sin", "factor": 0.5}}
    store(others | {"of an earlier graph": {"function": "hypot", "factor": 0.5}})
    margins.refresh(HYPOT)
    assert read(ziv.MARGINS) == others | {key: fresh}
    assert list(proofs.load()) == [HYPOT.graph().digest]


def test_a_margin_is_widened_once_and_kept_only_with_its_proof(store, monkeypatch):
    def fail(request):
        tried.extend(entry["factor"] for entry in read(ziv.MARGINS).values())
        raise ProofError("out of boxes")

    tried = []
    store({})
    monkeypatch.setattr("nolibm._analysis.prove.proof.margin_needed", lambda trace, output: 0.49)
    monkeypatch.setattr("tools.refresh.proofs.record", fail)
    with pytest.raises(ProofError):
        margins.refresh(HYPOT)
    assert (tried, read(ziv.MARGINS)) == ([0.52, 0.64], {})


@slow
def test_too_small_a_margin_is_rejected(store):
    (key,) = keys_of("hypot")
    store({key: {"function": "hypot", "factor": read(ziv.MARGINS)[key]["factor"] / 2}})
    with pytest.raises(ProofError, match="the bound there is"):
        prove(FUNCTIONS["hypot"], HYPOT.fmt, HYPOT.ulp, HYPOT.ops)


@pytest.mark.parametrize(("x", "is_clamped"), [(1.0, False), (19.0, False), (30.0, True)])
def test_a_clamped_argument_serves_only_rounding_to_nearest(x, is_clamped):
    """The planted fault drops the limits on x that a direction adds."""
    ops = OpSet.STANDARD._on("avx2")
    nearest, directed = (traced("tanh", FLOAT64, 0.5, ops, rounding) for rounding in (None, "up"))
    (claim,) = directed.claims_of(Brackets)
    faulty = with_node(directed, claim.doubt.id, args=(claim.unsure.id, claim.unsure.id))
    with wide_balls():
        bounds = [bound(MarginGoal(each, STATEMENTS["tanh"][0]), point(x)) for each in (nearest, directed, faulty)]
    assert [found <= 1 for found in bounds] == [True, True, not is_clamped]
