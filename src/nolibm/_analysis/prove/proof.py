"""One proof: its searches, lemmas and single points, and what it leaves assumed."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import ctx

from nolibm._analysis.check.wide import REFERENCES
from nolibm._analysis.prove import ASSUMPTIONS, gappa
from nolibm._analysis.prove.blocks import Summary
from nolibm._analysis.prove.budget import budget_of
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.coverage import uncovered
from nolibm._analysis.prove.exponents import ExponentGoal, ExponentialGoal
from nolibm._analysis.prove.gaps import GapGoal
from nolibm._analysis.prove.goals import Goal, MarginGoal
from nolibm._analysis.prove.lemmas import lemmas
from nolibm._analysis.prove.mantissas import UnpackGoal
from nolibm._analysis.prove.reductions import ReductionGoal
from nolibm._analysis.prove.scripts import Script
from nolibm._analysis.prove.search import Search
from nolibm._analysis.prove.slow_paths import SlowGoal, TinyGoal, slow_unit
from nolibm._analysis.prove.statements import OF_BLOCKS, OF_EXPONENTIAL, STATEMENTS, of_block
from nolibm._analysis.prove.summaries import BlockGoal
from nolibm._analysis.prove.traces import Tracing, trace_of
from nolibm._analysis.prove.ulps import UlpGoal
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import OpSet
from nolibm._core.ir.claims import Brackets, Computes, Raises
from nolibm._core.ir.interpreter import interpret
from nolibm._math.enclosures.balls import PRECISION
from nolibm._math.functions import Function

Progress: TypeAlias = Callable[[str, int, int], None]
"""A progress callback takes what is being bounded, the boxes that are good enough, and all boxes so far."""


class Bounding(NamedTuple):
    """This is the outcome of one search."""

    name: str
    bound: float
    boxes: int
    regions: dict[str, float]  # the bound in each
    worst_box: str
    budget: list[tuple[str, float]]  # of that box
    shares: list[float]
    scripts: list[Script]


@dataclass
class Proof:
    function: str
    format: str
    ulp: float
    ops: str
    digest: str
    proved_ulp: float = 0.5
    margin_used: float | None = None
    slow_path_error: float | None = None
    assumed: list[str] = field(default_factory=list)  # keys of ASSUMPTIONS
    stages: list[Bounding] = field(default_factory=list)
    lemmas: list[Script] = field(default_factory=list)

    @property
    def scripts(self) -> list[Script]:
        return [*self.lemmas, *(script for stage in self.stages for script in stage.scripts)]

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if not isinstance(value, list)}
        stages = [
            {name: getattr(stage, name) for name in ("name", "bound", "boxes", "regions", "worst_box")}
            | {"budget": [{"step": step, "adds": adds} for step, adds in stage.budget]}
            for stage in self.stages
        ]
        assumptions = [f"{name}: {ASSUMPTIONS[name]}" for name in self.assumed]
        return plain | {"assumptions": assumptions, "stages": stages, "lemmas": [s.name for s in self.lemmas]}


_WIDENINGS = (1.0, 4.0, 64.0)  # a search ends only once it is within its margin, so a wider one is tried next
_shared: dict[tuple[object, ...], Bounding] = {}  # the claims that this process has proved


@contextmanager
def wide_balls() -> Iterator[None]:
    """Sets Arb's precision, and makes room on the stack, since a walk recurses along the graph."""
    before, depth = (ctx.prec, ctx.cap), sys.getrecursionlimit()
    ctx.prec, ctx.cap = PRECISION, 64
    sys.setrecursionlimit(max(depth, 4000))
    try:
        yield
    finally:
        ctx.prec, ctx.cap = before
        sys.setrecursionlimit(depth)


def require_statement(function: Function, fmt: Format, ulp: float) -> None:
    if function.name not in STATEMENTS:
        raise RequestError(f"there is no proof for {function.name}; these have one: {', '.join(sorted(STATEMENTS))}")
    if fmt is not FLOAT64 and (fmt is not FLOAT32 or ulp < 1):
        what = f"{fmt} at --ulp 0.5" if fmt is FLOAT32 else fmt
        raise RequestError(f"there are no proofs for {what}; try nolibm check {function.name} {fmt} --exhaustive")


def prove(function: Function, fmt: Format, ulp: float, ops: OpSet, progress: Progress = lambda *_: None) -> Proof:
    require_statement(function, fmt, ulp)
    return prove_trace(trace_of(function, fmt, ulp, ops), ulp, progress)


def prove_trace(trace: Tracing, ulp: float, progress: Progress = lambda *_: None, *, slow_path: bool = True) -> Proof:
    """The slow path may be left out, since its proof is kept apart."""
    name = trace.function.name
    proof = Proof(name, trace.format.name, ulp, str(trace.ops), trace.graph.digest)
    proof.assumed = ["IEEE 754", "classical theorems", "the prover"]
    bound = partial(_of_each_output, trace, proof.stages, progress)
    with wide_balls():
        if trace.claims_of(Brackets):
            proof.margin_used = bound(MarginGoal, "the fast path's error over its margin")
            for output, statement in enumerate(STATEMENTS[name]):
                if not trace.ops._processor and TinyGoal.is_needed(trace, output):
                    _search(TinyGoal(trace, statement, output), "the path of tiny arguments", progress)
            if trace.ops._processor:
                proof.assumed.append("the portable graph")
                if trace.rounding:
                    proof.assumed.append("the outward shift")
            elif slow_path:
                proof.assumed += ["the last rounding", "hard cases"]
                proof.slow_path_error = slow_path_error(trace, proof.stages, progress)
            else:
                proof.assumed.append("the slow path")
        else:
            kind: Callable[..., Goal] = UlpGoal
            if raises := trace.claims_of(Raises):
                exponential = ExponentialGoal(trace, OF_EXPONENTIAL, claim=raises[0])
                proof.stages.append(_search(exponential, "the exponential's error in ULP", progress))
                kind = partial(ExponentGoal, claim=raises[0], ulps=proof.stages[0].bound)
            proof.proved_ulp = max(0.5, bound(kind, "the error in ULP"))
            if trace.before_overflow:
                proof.assumed.append("overflow")
        _try_single_points(trace)
        progress("the bit-level lemmas", 0, 1)
        proof.lemmas = lemmas(trace)
    return proof


def slow_path_error(trace: Tracing, stages: list[Bounding], progress: Progress = lambda *_: None) -> float:
    """Returns a bound on the slow path's relative error, and adds its searches to the stages."""
    what = f"the slow path's relative error, in units of 2^{slow_unit(trace)}"
    slow = STATEMENTS[trace.function.name][0].slow
    if slow.floor:
        what += f" of the larger of the result and {slow.floor:.3g}"
    with wide_balls():
        bound = _of_each_output(trace, stages, progress, GapGoal if slow.by_gap else SlowGoal, what)
    return bound * 2.0 ** slow_unit(trace)


def _of_each_output(
    trace: Tracing, stages: list[Bounding], progress: Progress, kind: Callable[..., Goal], what: str
) -> float:
    goals = [kind(trace, statement, output) for output, statement in enumerate(STATEMENTS[trace.function.name])]
    labels = [f"{what}, output {goal.output + 1}" if len(goals) > 1 else what for goal in goals]
    return max(_with_claims(goal, label, stages, progress) for goal, label in zip(goals, labels, strict=True))


def margin_needed(trace: Tracing, output: int) -> float:
    """Returns how many times its present margin holds a fast path's error."""

    def need(widened: float) -> float:
        goal = MarginGoal(trace, STATEMENTS[trace.function.name][output], output, widened=widened)
        with wide_balls():
            return widened * _with_claims(goal, "the fast path's error over its margin", [], lambda *_: None)

    for widened in _WIDENINGS[:-1]:
        with suppress(ProofError):
            return need(widened)
    return need(_WIDENINGS[-1])


def _with_claims(goal: Goal, name: str, stages: list[Bounding], progress: Progress) -> float:
    """Proves the claims that a goal rests on, and then the goal."""
    trace = goal.trace

    def once(key: tuple[object, ...], lemma: Goal, label: str) -> Bounding:
        if key not in _shared:
            _with_claims(lemma, label, stages, progress)
            _shared[key] = stages[-1]
        if _shared[key] not in stages:
            stages.append(_shared[key])
        return _shared[key]

    for claim in goal.blocks:
        arguments = [*claim.argument, *([] if claim.doublings is None else [claim.doublings])]
        key = trace.digest_between(claim.results, arguments), claim.function, claim.domain, claim.allowance
        stage = once(key, BlockGoal(trace, of_block(trace.function, claim), claim=claim), _label(claim))
        goal.summaries |= dict.fromkeys((value.id for value in claim.results), Summary(claim, stage.shares))
    for parts in goal.unpacked:
        once(
            (trace.digest_between(parts[1:], [parts.x]),),
            UnpackGoal(trace, OF_BLOCKS["log"], claim=parts),
            "the error of a mantissa",
        )
    if angle := goal.angle:
        results, least = [*angle.words, angle.counter, *angle.wholes], goal.scope.limit
        lemma = ReductionGoal(trace, goal.statement, claim=angle, least=least)
        label = f"the error of Payne-Hanek's {len(angle.words)} words over its claim"
        once((trace.digest_between(results, [angle.x]), angle.offset, float(least), *angle[5:]), lemma, label)
    stages.append(_search(goal, name, progress))
    return stages[-1].bound


def _label(claim: Computes) -> str:
    return f"the error of {claim.function}, from {len(claim.argument)} to {len(claim.words)} words, over its claim"


def _search(goal: Goal, name: str, progress: Progress) -> Bounding:
    boxes = goal.boxes()
    if gap := uncovered(goal.trace.format, boxes, goal.left_out):
        raise ProofError(f"the proof of {name} leaves a gap: no box holds {gap}")
    pieces = Search(goal, lambda done, total: progress(name, done, total)).run(
        part for box in boxes for part in goal.laid_out(box)
    )
    worst, regions = pieces[0], dict[str, float]()
    for piece in pieces:
        regions.setdefault(piece.box.region.name, _rounded_up(piece.bound))
    budget = budget_of(goal, worst.box)
    bound = _rounded_up(max(worst.bound, budget.total) * (1 + 2.0**-40))
    stem = f"{goal.name}-{hashlib.sha256(repr((goal.trace.graph.digest, goal.roots)).encode()).hexdigest()[:6]}"
    scripts = [gappa.roundings(goal.facts, f"{stem}-roundings"), gappa.total(budget, bound, stem, str(worst.box))]
    shares = [max(column) for column in zip(*(piece.shares for piece in pieces if piece.shares), strict=True)]
    lines = budget.lines
    return Bounding(name, bound, len(pieces), regions, str(worst.box), lines, shares, [*map(gappa.check, scripts)])


def _rounded_up(x: float) -> float:
    """Rounds x up to four digits. Since x is a float, the float nearest to those digits is no less."""
    return float(Context(prec=4, rounding=ROUND_CEILING).create_decimal_from_float(x))


def _try_single_points(trace: Tracing) -> None:
    """Runs the graph on the zeros and the ends of the domain. The results there must be MPFR's, bit for bit."""
    name, fmt = trace.function.name, trace.format
    for point in STATEMENTS[name][0].single_points:
        x = np.array([point], fmt.dtype)
        for got, reference in zip(interpret(trace.graph, x), REFERENCES[name], strict=True):
            truth = reference.settle(fmt, [x])
            if trace.rounding:
                truth = reference.toward(trace.rounding, fmt, [x], truth)
            right = truth.right.astype(fmt.dtype)
            if got.tobytes() != right.tobytes() and not (got != got and right != right):
                raise ProofError(f"the proof fails at the single point {point!r}: it gives {got[0]}, not {right[0]}")
