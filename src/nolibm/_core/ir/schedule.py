"""Ordering a graph for targets that branch, so that work which only rare lanes need stays behind a test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from nolibm._core.ir.graph import Graph, body_of
from nolibm._core.ir.nodes import Node

_MAX_DEPTH = 16  # of branches within branches; the library's own graphs reach 3
_MAX_GROWTH = 16  # steps for each node of the graph


class Branch(NamedTuple):
    """If `condition` holds, run `steps`, and if not, run `otherwise`. Then each `where` in `merges` has its value.

    `schedule` makes only rare branches, whose `otherwise` is empty.
    """

    condition: int
    steps: list[int | Branch]
    merges: list[int]
    otherwise: list[int | Branch]
    rare: bool = True


class _TooIntricateError(Exception):
    pass


def schedule(
    graph: Graph, roots: Iterable[int] | None = None, known: frozenset[int] = frozenset()
) -> list[int | Branch]:
    """Node numbers and branches, in an order that can be run. A node that two branches need appears in both.

    Where that would nest too deep or repeat too much, there are no branches: each rare `where` is an ordinary step,
    which evaluates both sides and gives the same bits.

    It computes the outputs, or else `roots`, from what is `known`.
    """
    roots = graph.outputs if roots is None else list(roots)
    try:
        return _schedule(graph, roots, known, 0, iter(range(_MAX_GROWTH * len(graph))))
    except _TooIntricateError:
        return [*sorted(ancestors(graph, roots, known, repairs=True))]


def usual_nodes(graph: Graph, roots: Iterable[int], known: frozenset[int] = frozenset()) -> list[int]:
    """The nodes that `roots` need, beyond `known`, when no rare condition holds."""
    return sorted(ancestors(graph, roots, known, repairs=False))


def usual_conditions(graph: Graph) -> tuple[int, ...]:
    """The rare conditions that the usual path takes to be false."""
    usual = (graph.nodes[i] for i in usual_nodes(graph, graph.outputs))
    return tuple(dict.fromkeys(node.args[0] for node in usual if node.rare))


def without_repairs(graph: Graph) -> Graph:
    """The usual path, whose outputs are the graph's and then the rare conditions that it takes to be false.

    Callees and the bodies of loops keep their own rare paths.
    """
    nodes = tuple(Node("bitcast", node.type, node.args[2:]) if node.rare else node for node in graph.nodes)  # a copy
    return replace(graph, nodes=nodes, outputs=(*graph.outputs, *usual_conditions(graph)))


def without_short_branches(graph: Graph, least: float) -> Graph:
    """Make ordinary selections of the rare paths whose condition guards fewer operations than `least`."""
    usual = frozenset(usual_nodes(graph, graph.outputs))
    repairs: dict[int, list[int]] = {}
    for node in graph.nodes:
        if node.rare:
            repairs.setdefault(node.args[0], []).append(node.args[1])

    def cost(roots: list[int]) -> int:
        nodes = [graph.nodes[i] for i in ancestors(graph, roots, usual, repairs=True)]
        inside = {node.site: body_of(node).operations for node in nodes if node.callee is not None}
        return sum(node.op not in ("const", "bitcast") for node in nodes) + sum(inside.values())

    kept = {condition for condition, roots in repairs.items() if cost(roots) >= least}
    return replace(graph, nodes=tuple(node._replace(rare=node.rare and node.args[0] in kept) for node in graph.nodes))


def ancestors(graph: Graph, roots: Iterable[int], known: frozenset[int], *, repairs: bool) -> set[int]:
    found: set[int] = set()
    pending = list(roots)
    while pending:
        if (i := pending.pop()) not in found and i not in known:
            found.add(i)
            node = graph.nodes[i]
            pending += node.args if repairs or not node.rare else node.args[::2]
    return found


def _schedule(
    graph: Graph, roots: Iterable[int], known: frozenset[int], depth: int, budget: Iterator[int]
) -> list[int | Branch]:
    nodes = graph.nodes
    waiting = usual_nodes(graph, roots, known)
    if depth > _MAX_DEPTH or any(next(budget, None) is None for _ in waiting):
        raise _TooIntricateError
    # A repair may use any of the usual nodes, so it waits for those that it does.
    needs = {
        i: ancestors(graph, nodes[i].args, known, repairs=True) if nodes[i].rare else set(nodes[i].args)
        for i in waiting
    }
    steps: list[int | Branch] = []
    left, done = set(waiting), set(known)
    while waiting:
        for i in waiting:
            if not nodes[i].rare and left.isdisjoint(needs[i]):
                steps.append(i)
                left.remove(i)
                done.add(i)
        if ready := [i for i in waiting if i in left and left.isdisjoint(needs[i])]:
            condition = nodes[ready[0]].args[0]
            merges = [i for i in ready if nodes[i].args[0] == condition]
            repairs = _schedule(graph, [nodes[i].args[1] for i in merges], frozenset(done), depth + 1, budget)
            steps.append(Branch(condition, repairs, merges, []))
            left.difference_update(merges)
            done.update(merges)
        waiting = [i for i in waiting if i in left]
    return steps
