"""Proofs that go through, and proofs that must not."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
import z3
from flint import arb
from prove.planting import constant_near, traced, with_claim, with_node
from selection import slow

from nolibm._analysis.check.offerings import Offering
from nolibm._analysis.check.records import Records
from nolibm._analysis.prove import gappa, plans
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.coverage import uncovered
from nolibm._analysis.prove.goals import MarginGoal
from nolibm._analysis.prove.lemmas import Lemma
from nolibm._analysis.prove.proof import margin_needed, prove, prove_trace, wide_balls
from nolibm._analysis.prove.scripts import Script
from nolibm._analysis.prove.statements import STATEMENTS
from nolibm._cli import main
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet, Value
from nolibm._core.ir.claims import Angle, Brackets, Computes, Exact, Within
from nolibm._core.ir.structure import loop
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import STRICT, WIDE, row
from tools.refresh import proofs


@slow
@pytest.mark.parametrize("ops", [OpSet.STANDARD, OpSet.MINIMAL], ids=str)
@pytest.mark.parametrize("name", ["exp2", "log2", "sin"])
@pytest.mark.thinned(each_function=False)
def test_the_core_is_proved_afresh(name, ops):
    proof = prove(FUNCTIONS[name], FLOAT64, 1, ops)
    assert proof.proved_ulp < 1
    assert proof.proved_ulp == pytest.approx(proofs.load()[proof.digest]["proved_ulp"], abs=0.01)


@pytest.mark.parametrize("name", ["exp", *(pytest.param(name, marks=slow) for name in ("log", "asin", "exp2"))])
def test_no_float32_bound_is_under_the_exhaustive_maximum(name):
    swept = Records.load(name).find(Offering(name, FLOAT32, 1, OpSet.STANDARD))
    assert swept["exhaustive"]
    assert swept["max_ulp"] <= prove(FUNCTIONS[name], FLOAT32, 1, OpSet.STANDARD).proved_ulp < swept["max_ulp"] + 0.3


def test_an_altered_coefficient_is_rejected():
    trace = traced("exp", FLOAT32)
    i = constant_near(trace, 1 / 6)
    with pytest.raises(ProofError, match=r"fails at approximation, for x in .*the bound there is"):
        prove_trace(with_node(trace, i, bits=trace.nodes[i].bits + (1 << 21)), 1)


def test_a_dropped_low_word_loses_the_bound():
    """The word is the low one of log 2."""
    trace = traced("exp", FLOAT32)
    steps = [trace.nodes[i] for i in trace.live if trace.nodes[i].op == "fma"]
    factors = [arg for step in steps for arg in step.args[:2] if trace.nodes[arg].op == "const"]
    low = min(factors, key=lambda i: abs(FLOAT32.decode(trace.nodes[i].bits)))
    assert 0 < abs(FLOAT32.decode(trace.nodes[low].bits)) < 1e-5
    assert prove_trace(with_node(trace, low, bits=0), 1).proved_ulp > 3


def test_a_widened_interval_is_rejected():
    """The ordinary path would then build the exponents of subnormal results."""
    trace = traced("exp2")
    i = constant_near(trace, 1021)
    with pytest.raises(ProofError, match=r"for x in \[-?10[23]\d"):
        prove_trace(with_node(trace, i, bits=FLOAT64.encode(1030.0)), 1)


def test_a_gap_between_intervals_is_rejected(monkeypatch):
    def without_a_float(statement, scope):
        *boxes, last = plans.plan(statement, scope)
        return [*boxes, replace(last, high=last.high - arb(2) ** 971)]

    monkeypatch.setattr("nolibm._analysis.prove.goals.plan", without_a_float)
    with pytest.raises(ProofError, match=r"leaves a gap: no box holds x in \[1.7976931348623157e\+308, 1.797"):
        prove_trace(traced("exp2"), 1)


@pytest.mark.parametrize("name", ["exp2", "log", "sin", "sinpi", "hypot", "pow"])
def test_no_first_box_can_go(name):
    """Some boxes of pairs could go, since they overlap at their edges."""
    with wide_balls():
        goal = MarginGoal(traced(name, ulp=0.5), STATEMENTS[name][0])
        boxes = goal.boxes()
        assert uncovered(FLOAT64, boxes, goal.left_out) is None
        for i in range(0, len(boxes), 1 + len(boxes) // 9):
            assert uncovered(FLOAT64, boxes[:i] + boxes[i + 1 :], goal.left_out), str(boxes[i])


def test_a_false_claim_of_exactness_is_rejected():
    trace = traced("exp", FLOAT32)
    tracer = trace.claims[0][0].tracer
    i = next(i for i in trace.live if trace.nodes[i].op == "mul")
    with pytest.raises(ProofError, match=r"at mul in \w+ \(.*py:\d+\), for x in .*that this step is exact is not met"):
        prove_trace(replace(trace, claims=[*trace.claims, Exact(Value(tracer, i))]), 1)


def test_a_false_claim_of_an_interval_is_rejected():
    trace = traced("exp2")
    assert trace.claims_of(Within)
    with pytest.raises(ProofError, match=r"lies in \[-0.01, 0.01\] is not met"):
        prove_trace(with_claim(trace, Within, low=-0.01, high=0.01), 1)


@slow
def test_a_false_claim_of_a_reduction_is_rejected():
    with pytest.raises(ProofError, match="every binade"):
        prove_trace(with_claim(traced("sin", FLOAT32), Angle, absolute=2.0**-70), 1)


@slow
def test_a_false_claim_of_a_block_is_rejected():
    trace = traced("log", ulp=0.5)
    allowance = trace.claims_of(Computes)[0].allowance
    with pytest.raises(ProofError, match="the bound there is"):
        prove_trace(with_claim(trace, Computes, allowance=allowance._replace(relative=allowance.relative / 8)), 0.5)


@slow
def test_a_margin_that_is_too_small_is_widened():
    trace = traced("hypot", ulp=0.5)
    i = constant_near(trace, 2.0**-102)
    narrowed = with_node(trace, i, bits=FLOAT64.encode(FLOAT64.decode(trace.nodes[i].bits) / 2))
    assert 1.4 < margin_needed(narrowed, 0) < 3  # an upper bound, of a need near 1.6


def test_a_result_that_ignores_the_rounding_test_is_rejected():
    trace = traced("hypot", ulp=0.5)
    (claim,) = trace.claims_of(Brackets)
    with pytest.raises(ProofError, match="does not wait on it"):
        prove_trace(with_node(trace, claim.unsure.id, args=(claim.low.id, claim.low.id)), 0.5)


def test_a_recipe_with_a_loop_is_refused(monkeypatch):
    looping = row(STRICT, WIDE, "", lambda x: loop(2, lambda y: (y < 1, y * 0.5), [x])[0])
    monkeypatch.setitem(FUNCTIONS["sqrt"].table("recipes", "RECIPES"), "sqrt", [looping])
    with pytest.raises(ValueError, match="cannot follow the calls and loops in sqrt"):
        traced("sqrt")


def test_each_statement_belongs_to_a_result_of_its_family():
    for function in FUNCTIONS.values():
        own = {y.name for other in FUNCTIONS.values() if other.package == function.package for y in other.outputs}
        assert function.table("proof", "STATEMENTS").keys() <= own
        assert len(STATEMENTS.get(function.name, function.outputs)) == len(function.outputs)
        assert function.name in STATEMENTS or not function.proofs


def test_the_outside_provers_refuse_what_is_false():
    with pytest.raises(ProofError, match="Gappa says"):
        gappa.check(Script("wrong", "{ z in [1,2] -> |float<53,-1074,ne>(z) - z| <= 1b-54 }"))
    a = z3.BitVec("a", 32)
    with pytest.raises(ProofError, match="the lemma of doubling: it is false for"):
        Lemma("doubling", z3.UGE(a + a, a)).prove()


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["prove", *arguments])
    return stop.value.code, *capsys.readouterr()


def test_the_command_keeps_scripts_that_run_again(capsys, tmp_path):
    status, out, _ = run(capsys, "sqrt", "--json", "--keep", str(tmp_path / "new"))
    (entry,) = json.loads(out)
    assert (status, entry["function"], entry["format"]) == (0, "sqrt", "float64")
    assert 0.5 <= entry["proved_ulp"] < 0.501
    assert [text.partition(":")[0] for text in entry["assumptions"]] == ["IEEE 754", "classical theorems", "the prover"]
    scripts = sorted((tmp_path / "new").iterdir())
    assert {path.suffix for path in scripts} == {".gappa", ".smt2"}
    for path in scripts:
        if path.suffix == ".gappa":
            subprocess.run(["gappa", path], check=True)
    solver = z3.Solver()
    solver.from_file(str(tmp_path / "new" / "the-sign-bit-in-float64.smt2"))
    assert solver.check() == z3.unsat


def test_the_command_shows_a_budget(capsys):
    status, out, _ = run(capsys, "exp2", "float32")
    assert status == 0
    assert "ULP on every finite input" in out
    assert "0.5000  " in out
    assert "  approximation" in out


def test_a_failing_proof_exits_with_1(capsys, monkeypatch):
    monkeypatch.setitem(STATEMENTS, "sqrt", STATEMENTS["rsqrt"])
    status, out, error = run(capsys, "sqrt", "--json")
    assert (status, json.loads(out)[0]["proved_ulp"]) == (1, None)
    assert "the proof fails" in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("floor", "no proof for floor; these have one: acos"),
        ("sin float16", "try nolibm check sin float16 --exhaustive"),
        ("sin float32 --ulp 0.5", "no proofs for float32 at --ulp 0.5"),
        (f"sin --keep {os.devnull}/scripts", "cannot make the folder"),
    ],
)
def test_what_cannot_be_proved_is_refused(capsys, arguments, message):
    status, _, error = run(capsys, *arguments.split())
    assert status == 2
    assert message in error
