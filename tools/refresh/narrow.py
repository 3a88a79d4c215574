"""Tuning one-argument functions until every input of a narrow format rounds correctly. See `catalog/narrow.py`."""

import random
from typing import Any

import numpy as np

from nolibm._analysis.check.samples import to_format
from nolibm._analysis.check.tally import differ
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import BFLOAT16, FLOAT32, NARROW_FORMATS, Array, Format
from nolibm._core.ir import Accuracy, Graph, Node, OpSet
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.opset import PROCESSORS, numeric_variants
from nolibm._math.catalog import suited
from nolibm._math.catalog.narrow import apply_tuning, round_plainly, tuning_file
from nolibm._math.catalog.selector import choose, numerics
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import TUNED, Recipe, Setting

# More near misses than this mean that the recipe is wrong on a whole kind of input, which no list should hide.
MAX_MISSES = 12
_ROUNDS, _CANDIDATES = 12, 400
_WATCHED = 300  # inputs nearest a midpoint, on which the candidates are compared


def tunings(function: Function) -> dict[str, dict[str, Any]]:
    """Returns a tuning for the digest of each graph whose recipe asks for one.

    A special function's graphs are long, so one that has a tuning keeps it.
    """
    known = read(tuning_file(function)) if function.special else {}
    entries: dict[str, dict[str, Any]] = {}
    variants = dict.fromkeys(numerics(function, ops) for ops in numeric_variants())
    for fmt in NARROW_FORMATS if function.arity == 1 else ():
        own = (suited(function, fmt, Accuracy(0.5), OpSet.STANDARD, processor) for processor in PROCESSORS)
        choices = (choose(function, Setting.of(fmt, ops), 0.5) for ops in dict.fromkeys((*variants, *own)))
        tuned = {choice.traced.digest: choice for choice in choices if choice.recipe.bound == TUNED}
        if tuned.keys() <= known.keys():
            entries |= {digest: _decoded(known[digest]) for digest in tuned}
        else:
            x = np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)
            right = tuple(to_format(fmt, y.truth(fmt, [x]).right) for y in REFERENCES[function.name])
            entries |= {digest: _tune(choice.traced, choice.recipe, fmt, x, right) for digest, choice in tuned.items()}
            for digest, choice in tuned.items():
                if choice.for_processor and fmt is BFLOAT16 and needs_cast(choice.traced, entries[digest], x, right):
                    entries[digest]["needs_cast"] = True
    return entries


def _decoded(tuning: dict[str, Any]) -> dict[str, Any]:
    return tuning | {"misses": [(k, *map(float.fromhex, pair)) for k, *pair in tuning["misses"]]}


def _tune(graph: Graph, recipe: Recipe, fmt: Format, x: Array, right: tuple[Array, ...]) -> dict[str, Any]:
    def misses(nudges: list[tuple[int, int]]) -> list[tuple[int, int]]:
        results = interpret(apply_tuning(graph, {"nudges": nudges, "misses": []}), x)
        return [(k, int(i)) for k, y in enumerate(results) for i in np.flatnonzero(differ(y, right[k]))]

    nudges: list[tuple[int, int]] = []
    missed = misses(nudges)
    knobs = _coefficient_nodes(graph, recipe)
    if missed and knobs:
        generator = random.Random(graph.digest)
        watched = {i for _, i in missed} | _near_midpoints(graph, fmt, x)
        for _ in range(_ROUNDS):
            rows = sorted(watched)
            candidate = _best_candidate(graph, knobs, dict(nudges), generator, x[rows], [y[rows] for y in right])
            wrong = misses(candidate)
            watched.update(i for _, i in wrong[:_WATCHED])
            if len(wrong) < len(missed):
                nudges, missed = candidate, wrong
            if not missed:
                break
    if len(missed) > MAX_MISSES:
        some = ", ".join(repr(float(x[i])) for _, i in missed[:: len(missed) // 6])
        raise ArithmeticError(f"{graph.function} in {fmt} rounds {len(missed)} inputs wrongly, among them {some}")
    return {"nudges": nudges, "misses": [(k, float(x[i]), float(right[k][i])) for k, i in missed]}


def needs_cast(graph: Graph, tuning: dict[str, Any], x: Array, right: tuple[Array, ...]) -> bool:
    """Says whether some input meets a tie or a NaN that `round_plainly` gets wrong."""
    as_stored = tuning | {"misses": [(k, a.hex(), b.hex()) for k, a, b in tuning["misses"]]}
    results = interpret(round_plainly(apply_tuning(graph, as_stored)), x)
    return any(differ(y, r).any() for y, r in zip(results, right, strict=True))


def _coefficient_nodes(graph: Graph, recipe: Recipe) -> list[int]:
    """Returns the float32 constants that come from the `polynomial` of a recipe's constants, and so may be moved a
    little.
    """
    sizes = {abs(c) for c in getattr(recipe.constants, "polynomial", ())} - {0.0, 0.5, 1.0}
    constants = ((i, node) for i, node in enumerate(graph.nodes) if node.op == "const" and node.type is FLOAT32)
    return [i for i, node in constants if abs(FLOAT32.decode(node.bits)) in sizes]


def _near_midpoints(graph: Graph, fmt: Format, x: Array) -> set[int]:
    unrounded = Graph(graph.function, graph.nodes, tuple(graph.nodes[i].args[0] for i in graph.outputs))
    dropped = 1 << (FLOAT32.precision - fmt.precision)
    distance = np.min([abs(y.view(np.int32) % dropped - dropped // 2) for y in interpret(unrounded, x)], axis=0)
    return set(np.argsort(distance, kind="stable")[:_WATCHED].tolist())


def _best_candidate(
    graph: Graph, knobs: list[int], start: dict[int, int], generator: random.Random, x: Array, right: list[Array]
) -> list[tuple[int, int]]:
    """Returns the one of many random steps from `start` that has the fewest misses.

    Coefficients become inputs to try them all.
    """

    def step(rank: int) -> int:  # higher terms matter less, so they move further; `random()` is stable across Pythons
        return int(round((2 * generator.random() - 1) * 4.0 ** (rank * generator.random() + generator.random()), 0))

    ranks = range(len(knobs) - 1, -1, -1)  # Horner's scheme meets the highest term first
    steps = [[start.get(i, 0) + step(rank) for i, rank in zip(knobs, ranks, strict=True)] for _ in range(_CANDIDATES)]
    patterns = (np.array(steps) + [graph.nodes[i].bits for i in knobs]).astype(np.uint32)
    nodes = list(graph.nodes)
    for position, i in enumerate(knobs, 1):
        nodes[i] = Node("input", FLOAT32, position=position)
    coefficients = patterns.view(np.float32).T[:, :, None]
    results = interpret(Graph(graph.function, tuple(nodes), graph.outputs), x, *coefficients)
    wrong = np.sum([differ(y, r).sum(axis=1) for y, r in zip(results, right, strict=True)], axis=0)
    return list(zip(knobs, steps[int(np.argmin(wrong))], strict=True))
