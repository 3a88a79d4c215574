"""Whether a kernel's error budget is spent: would it keep its bound if one of its polynomials had a term less?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import gmpy2

import nolibm
from nolibm._core.formats import Format
from nolibm._core.ir import Graph
from nolibm._math.constants import minimax
from nolibm._math.functions import FUNCTIONS, folder_of
from tools.refresh.constants import constants_text, folders
from tools.tuning.kernels import kernels

_SAMPLES = 1 << 18


class Trial(NamedTuple):
    kernel: str
    terms: int
    error: float
    shorter_error: float
    spare: bool

    def __str__(self) -> str:
        change = f"{self.error:.2f} ULP with {self.terms} terms, {self.shorter_error:.2f} with one less"
        verdict = ", which keeps the bound on this sample" if self.spare else ""
        return f"{self.kernel}: {change}{verdict}"


class Problem(NamedTuple):
    samples: list[minimax.Sample]
    format: Format
    coefficients: tuple[float, ...]

    def shorter(self) -> tuple[float, ...]:
        with gmpy2.context(precision=minimax.PRECISION):
            ideal = minimax.remez(self.samples, len(self.coefficients) - 1)
            return *minimax.round_coefficients(ideal, self.samples, self.format), 0.0


def trials(function: str) -> Iterator[Trial]:
    sources = [f for f in folders() if f.parent.name == "blocks" or f == folder_of(FUNCTIONS[function])]
    problems = {problem.coefficients: problem for folder in sources for problem in _problems(folder)}
    for kernel in kernels([function]):
        error = nolibm.check(kernel.graph, samples=_SAMPLES).max_ulp
        used = [problem for problem in problems.values() if _holds(kernel.graph, problem, tables=False)]
        rows = [problem for problem in problems.values() if _holds(kernel.graph, problem, tables=True)]
        for group in filter(None, [*([problem] for problem in used), rows]):  # a table's rows share their length
            report = nolibm.check(reduce(_with_shorter, group, kernel.graph), samples=_SAMPLES)
            yield Trial(str(kernel), len(group[-1].coefficients), error, report.max_ulp, report.passed)


@cache
def _problems(folder: Path) -> list[Problem]:
    """Returns every polynomial fit that the folder's generator makes."""
    found, real = [], minimax.round_coefficients

    def noted(ideal: list[minimax.Real], samples: list[minimax.Sample], fmt: Format) -> tuple[float, ...]:
        found.append(Problem(samples, fmt, real(ideal, samples, fmt)))
        return found[-1].coefficients

    with patch.object(minimax, "round_coefficients", noted):
        constants_text(folder)
    return [problem for problem in found if len(problem.coefficients) > 1]


def _holds(graph: Graph, problem: Problem, *, tables: bool) -> bool:
    """Returns whether all the coefficients are there, of either sign: as constants, or else in tables."""
    fmt = problem.format
    held = {bits for node in graph.nodes if node.type is fmt for bits in (node.table if tables else [node.bits])}
    return all({fmt.encode(c), fmt.encode(-c)} & held for c in problem.coefficients)


def _with_shorter(graph: Graph, problem: Problem) -> Graph:
    fmt = problem.format
    pairs = zip(problem.coefficients, problem.shorter(), strict=True)
    swaps = {fmt.encode(sign * old): fmt.encode(sign * new) for old, new in pairs for sign in (1, -1) if old % 0.5}
    nodes = (
        node._replace(bits=swaps.get(node.bits, node.bits), table=tuple(swaps.get(bits, bits) for bits in node.table))
        if node.type is fmt
        else node
        for node in graph.nodes
    )
    return replace(graph, nodes=tuple(nodes))
