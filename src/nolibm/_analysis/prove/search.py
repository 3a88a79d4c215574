"""Branch and bound: the box with the worst bound is cut, until the worst is good enough or cannot improve."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from nolibm._analysis.prove.budget import budget_of
from nolibm._analysis.prove.cases import EmptyBoxError, ProofError
from nolibm._analysis.prove.goals import Goal
from nolibm._math.enclosures.boxes import Box, UndecidedError

MAX_WALKS = 100_000
_MAX_DEPTH = 400
_SETTLE_AFTER = 30_000  # walks, after which any bound within the limit would do
_MAX_STALLS = 8  # cuts in a row that may fail to lower a bound that would do


class Assessed(NamedTuple):
    box: Box
    bound: float
    problem: UndecidedError | None = None
    mixes_scales: bool = False
    shares: Sequence[float] = ()
    has_short_series: bool = False
    stalls: int = 0  # the cuts since the bound last fell


class Search:
    def __init__(self, goal: Goal, advance: Callable[[int, int], None]) -> None:
        """`advance` is told how many boxes are good enough, and how many there are."""
        self.goal, self.advance, self.walks = goal, advance, 0

    def assess(self, box: Box) -> Assessed | None:
        self.walks += 1
        walk, x = self.goal.start(box)
        try:
            finding = self.goal.find(walk, x)
        except EmptyBoxError:
            return None
        except UndecidedError as problem:
            return Assessed(box, math.inf, problem.with_traceback(None), walk.space.mixes_scales)
        if not finding:
            return Assessed(box, 0.0)
        return Assessed(
            box,
            finding.bound,
            None,
            walk.space.mixes_scales,
            finding.shares,
            walk.space.has_short_series or walk.space.is_too_wide,
        )

    def run(self, boxes: Iterable[Box]) -> list[Assessed]:
        """Returns pieces that cover the boxes, the worst first."""
        heap: list[tuple[tuple[int, float], int, Assessed]] = []
        order, rounds, deadline, bar = count(), count(), math.inf, self.goal.aim
        parts = [part for box in boxes for part in box.child(box.low, box.high)]
        settled: list[Assessed] = []
        worst = None
        while True:
            for done, piece in enumerate(filter(None, map(self.assess, parts))):
                if worst and 0.99 * worst.bound <= piece.bound < math.inf:
                    piece = piece._replace(stalls=worst.stalls + 1)
                # Above the limit the deepest goes first, and under it depth breaks near ties. A bound that cannot be
                # met is thus found out in one descent.
                urgency = piece.bound * (1 + 0.002 * piece.box.depth * (piece.bound >= bar))
                rank = -piece.box.depth * (piece.bound > self.goal.limit), -urgency
                heapq.heappush(heap, (rank, -next(order), piece))
                if not worst:
                    self.advance(done, len(parts))
            if next(rounds) % (1 + len(heap) // 20) == 0:
                self.advance(sum(entry[2].bound < bar for entry in heap), len(heap))
            if not heap:
                break
            worst = heap[0][2]
            if worst.bound < bar:
                deadline = min(deadline, 0 if settled or not worst.bound else self.walks * 1.1 + self.goal.extra_walks)
                if self.walks >= deadline:
                    break
            heapq.heappop(heap)
            if (cut := self._cut(worst, bar)) is not None:
                parts = cut
                continue
            if worst.bound > self.goal.limit or self.walks > MAX_WALKS:
                raise self._failure(worst)
            # No bound can be under this one, so the rest need not be, unless that would cost the claim.
            parts, near = [], worst.bound * 1.03
            bar = max(bar, min(near, self.goal.enough) if worst.bound < self.goal.enough else near)
            settled.append(worst)
        return sorted([*settled, *(entry[2] for entry in heap)], key=lambda piece: -piece.bound)

    def _cut(self, piece: Assessed, bar: float) -> list[Box] | None:
        box = piece.box
        if box.depth > _MAX_DEPTH or self.walks > MAX_WALKS:
            return None
        would_do = self.goal.enough if self.walks < _SETTLE_AFTER else self.goal.limit
        if piece.stalls >= _MAX_STALLS and piece.bound < would_do:
            return None
        if piece.problem and piece.problem.parts:
            return piece.problem.parts()
        if box.can_cut_m and (not box.can_halve or (not piece.has_short_series and self._m_matters(piece, bar))):
            return box.halves_of_m()
        return box.halves() if box.can_halve else None

    def _m_matters(self, piece: Assessed, bar: float) -> bool:
        """Says whether cutting m would lower the bound, by trying one m alone at every other depth."""
        if piece.box.depth % 2 and (not piece.mixes_scales or piece.bound > 100 * bar):
            return piece.mixes_scales
        m = min(piece.box.first, piece.box.last, key=abs)
        bound = max((probe.bound for probe in map(self.assess, piece.box.with_m(m, m)) if probe), default=0.0)
        return bound < 0.8 * piece.bound or bound < bar <= piece.bound

    def _failure(self, piece: Assessed) -> ProofError:
        trace, problem = self.goal.trace, piece.problem
        step = f" at {trace.step(problem.node)}" if problem and problem.node is not None else ""
        reason = problem or f"the bound there is {piece.bound:.4g}"
        if not problem and piece.bound < math.inf:
            step = f" at {max(budget_of(self.goal, piece.box).lines, key=lambda line: line[1])[0]}"
        if self.walks > MAX_WALKS:
            reason = f"{MAX_WALKS:,} boxes were not enough, and {reason}"
        return ProofError(f"the proof fails{step}, for {piece.box} ({piece.box.region.name}): {reason}")
