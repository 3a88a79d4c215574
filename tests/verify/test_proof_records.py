"""The record of proofs, which needs no prover."""

from dataclasses import replace
from fractions import Fraction

import pytest

from nolibm._analysis.check.records import Records
from nolibm._analysis.prove.traces import trace_of
from nolibm._cli import main
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Node, OpSet
from nolibm._core.ir.claims import Brackets
from nolibm._math.blocks.formula import _SPARE_BITS
from nolibm._math.functions import FUNCTIONS, folder_of
from tools.refresh import proofs, slow_paths
from tools.site.tables import measured


def test_no_proved_bound_is_under_a_measured_error():
    ordinary = {digest: record for digest, record in proofs.load().items() if record["ulp"] == 1}
    for digest, record in ordinary.items():
        assert Records.load(record["function"]).graphs[digest]["max_ulp"] <= record["proved_ulp"], record
    above = {record["function"] for record in ordinary.values() if record["proved_ulp"] >= 1}
    assert len(ordinary) >= 45 and not above


def test_the_records_name_the_slow_paths_that_are_proved():
    errors = {name: record["error"] for name, record in slow_paths.load().items()}
    assert set(errors) == {record["function"] for record in proofs.load().values() if record["ulp"] < 1}
    for row in measured("hard-cases.csv"):
        if errors.get(row["Function"]) and row["Closest approach"].startswith("2^"):
            assert errors[row["Function"]] < 2.0 ** float(row["Closest approach"][2:]), row


def test_what_is_cleared_as_noise_holds_the_slow_path_s_error():
    """Otherwise an exact midpoint would be decided by that error."""
    for name, record in slow_paths.load().items():
        formula = FUNCTIONS[name].formula[0]
        if formula.midpoints:
            assert record["error"] < 2.0 ** (_SPARE_BITS - formula.depth * FLOAT64.precision) / 2, name


def test_every_margin_is_proved():
    """sqrt and the exact functions have none."""
    margins = {record["function"]: record["margin_used"] for record in proofs.load().values() if record["ulp"] == 0.5}
    rounded = {name for name in FUNCTIONS if "float64, ulp 0.5, standard" in Records.load(name).requests}
    exact = {name for name in rounded if folder_of(FUNCTIONS[name]).name == "exact"}
    assert set(margins) == rounded - exact - {"sqrt"}
    assert max(record.get("margin_used", 0) for record in proofs.load().values()) <= 1


def test_a_proof_goes_stale_with_its_graph(monkeypatch, tmp_path):
    records = proofs.load()
    digest = next(digest for digest, record in records.items() if record["function"] == "sqrt")
    assert proofs.stale("sqrt") == ({}, [])
    monkeypatch.setattr(proofs, "PATH", tmp_path / "proofs.json")
    proofs.save({"another graph": records[digest]})
    missing, unused = proofs.stale("sqrt")
    assert (list(missing), unused) == ([digest], ["another graph"])


def test_a_slow_path_s_proof_goes_stale_only_with_what_it_reads():
    def is_read(i, **changes):
        nodes = (*trace.nodes[:i], trace.nodes[i]._replace(**changes), *trace.nodes[i + 1 :])
        return replace(trace, nodes=nodes).slow_digest(0) != trace.slow_digest(0)

    trace = trace_of(FUNCTIONS["expm1"], FLOAT64, 0.5, OpSet.STANDARD)
    assert [trace.slow_digest(0)] == slow_paths.load()["expm1"]["digests"]
    assert not is_read(trace.claims_of(Brackets)[0].low.id, op="mul")
    end, clamp, tiny, low_word = 712, -45, 2.0**-800, float(Fraction(1, 6) - Fraction(1 / 6))
    for bits in map(FLOAT64.encode, (end, clamp, tiny, low_word)):
        assert is_read(trace.nodes.index(Node("const", FLOAT64, bits=bits)), bits=bits + 1)


def test_a_missing_prover_is_named(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("nolibm._analysis.prove.find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="2"):
        main(["prove", "sin"])
    error = capsys.readouterr().err
    assert "pip install python-flint z3-solver" in error
    assert "apt install gappa" in error
