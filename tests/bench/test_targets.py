"""Verdicts and the manual's figures, from made-up times."""

import csv
from dataclasses import replace

import pytest

from nolibm._analysis.bench.cases import Case, Entry, Measurement
from nolibm._analysis.bench.peers import PEERS, NumPy
from tools.speed import report, targets, verdicts
from tools.speed.judge import Relative, SpeedTarget, Versus, judge, plan_for

SIN, LOG2 = Case("sin", "float32"), Case("log2", "float32")


def timed(case, **ns):
    return {case: Measurement(case, {name: Entry(time, 0.5, name) for name, time in ns.items()}, 0.0)}


RESULTS = timed(SIN, nolibm=1, numpy=8, copy=9) | timed(LOG2, nolibm=2, numpy=4, copy=1)
BOTH = [SIN, LOG2], Versus(("numpy", "copy"))


@pytest.mark.parametrize(
    ("mean", "worst", "verdict"),
    [(1.9, 0.5, "met"), (2.1, 0.5, "missed"), (1.9, 0.6, "missed"), (None, None, "no target")],
)
def test_a_speed_is_against_the_fastest_peer_of_each_case(mean, worst, verdict):
    outcome = judge(SpeedTarget("t", "", *BOTH, mean, worst), RESULTS)
    assert [(figure.value, figure.against) for figure in outcome.figures] == [(8, "NumPy"), (0.5, "copy")]
    assert (outcome.mean, outcome.worst.case, outcome.verdict) == (pytest.approx(2), LOG2, verdict)


@pytest.mark.parametrize(("limit", "verdict"), [(3, "missed"), (4, "met")])
def test_a_cost_must_stay_under_its_limit(limit, verdict):
    nan, zeros = replace(SIN, arguments="nan"), replace(SIN, arguments="zeros")
    target = SpeedTarget("t", "", [nan, zeros], Relative(arguments="ordinary"), worst=limit, unit="cost")
    outcome = judge(target, RESULTS | timed(nan, nolibm=4) | timed(zeros, nolibm=1))
    assert (outcome.worst.value, outcome.worst.against, outcome.verdict) == (4, "ordinary", verdict)
    assert ("sin float32 nan" in verdicts.losses([outcome])) == (verdict == "missed")


def test_a_target_is_not_met_while_a_case_or_peer_is_absent(monkeypatch):
    target = SpeedTarget("t", "", *BOTH, 1, 1)
    assert judge(target, {SIN: RESULTS[SIN]}).verdict == "incomplete"
    assert judge(target, {}).verdict == "not measured"
    monkeypatch.setattr(NumPy, "version", lambda self: None)
    outcome = judge(target, timed(SIN, nolibm=1, copy=2) | timed(LOG2, nolibm=1, copy=2))
    assert outcome.verdict == "incomplete"
    assert "t lacks NumPy" in verdicts.summary([outcome])


def test_a_loss_is_listed_even_within_the_limit():
    text = verdicts.losses([judge(SpeedTarget("t", "", *BOTH, worst=0.1), RESULTS)])
    assert "log2 float32" in text
    assert "sin" not in text


def test_targets_share_their_cases():
    plan = plan_for(targets.select(targets.targets(), ["defaults", "ulp1"], ["sin"]))
    peers = ("mkl-ha", "svml-ha", "sleef-u10", "numpy", "torch", "copy")
    assert plan == dict.fromkeys((SIN, Case("sin", "float64")), peers)


def test_the_report_writes_every_case_and_each_loss(tmp_path):
    pytest.importorskip("matplotlib")
    chosen = [target for target in targets.targets() if target.name != "startup"]
    results = {}
    for target in chosen:
        for plan in map(target.comparison.plan, target.cases):
            for case in plan:
                results |= timed(case, nolibm=1, **dict.fromkeys(PEERS, 0.25 if case.function == "tan" else 9))
    (tmp_path / "data").mkdir()
    report.write_report(tmp_path, [judge(target, results) for target in chosen], results)
    cases, groups, losses = (
        list(csv.DictReader((tmp_path / "data" / f"speed{part}.csv").read_text().splitlines()))
        for part in ("", "-groups", "-losses")
    )
    assert len({row["set"] for row in cases if row["function"] == "sin"}) == 4  # once in each tier
    assert {row["speed"] for row in cases if row["function"] == "tan"} == {"0.25"}
    assert {row["Worst"] for row in groups if row["Cases"] == "15 common functions at ulp=1"} == {"0.25x"}
    assert {row["Case"].split()[0] for row in losses} == {"tan"}
    assert "SVML HA" in (tmp_path / "speed.svg").read_text()
