"""Cutting a graph's usual path into the stages of a software pipeline.

A processor overlaps only what fits in its queues, which is less than the hundred or so cycles that a vector takes from
its load to its store. In a pipeline, the operations that lie side by side belong to different vectors and are ready.
"""

from functools import cache, partial

from nolibm._codegen.llvm.shapes import Interleaving
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import usual_conditions, usual_nodes

_LATENCIES = {"fma": 4, "mul": 4, "cast": 4, "rint": 3, "lookup": 5, "div": 14, "sqrt": 20}  # typical, in cycles
_SIMPLE, _BY_ROWS, _PERMUTED = 2, 16, 32  # any other operation's latency; a long table's; the longest short table
_UNEVEN = 4  # moving a cut by a whole stage must save this many values that cross it


def _is_free(node: Node) -> bool:
    """Whether a stage that needs the node makes it again, since it is a load or no instruction at all."""
    return node.op in LEAVES or node.op == "bitcast" or node.rare or (node.op == "neg" and node.type.kind == "float")


def _latency(node: Node) -> int:
    return _BY_ROWS if len(node.table) > _PERMUTED else _LATENCIES.get(node.op, _SIMPLE)


class Stages:
    """Each operation of the usual path has a `stage`, and its value is needed up to the stage `last`.

    `order` lists the operations as they are to be written. The rare conditions are known after the operation `tested`.
    """

    def __init__(self, graph: Graph, how: Interleaving) -> None:
        self.nodes, self.count, self.conditions = graph.nodes, how.stages, usual_conditions(graph)
        path = usual_nodes(graph, graph.outputs)
        self._sources: dict[int, set[int]] = {}  # the operations that each node is, or is made from at no cost
        self._arguments: dict[int, set[int]] = {}
        for i in path:
            node = self.nodes[i]
            self._sources[i] = arguments = self._behind(node.args[2:] if node.rare else node.args)
            if not _is_free(node):
                self._sources[i], self._arguments[i] = {i}, arguments
        self._users: dict[int, list[int]] = {i: [] for i in self._arguments}
        for i, arguments in self._arguments.items():
            for argument in arguments:
                self._users[argument].append(i)
        self._results, self._tests = self._behind(graph.outputs), self._behind(self.conditions)

        if self.count == 1 or len(self._users) < self.count:
            first = [i for i in usual_nodes(graph, self.conditions) if i in self._users]
            self.order = list(dict.fromkeys([*first, *self._users]))
            self.stage = dict.fromkeys(self.order, 0)
        elif how.in_registers:
            self.order, self.stage = self._by_time(self._times())
        else:
            order = sorted(self._users, key=self._times().__getitem__) if how.passing == "cache" else [*self._users]
            self.order, self.stage = order, self._by_work(order)
        self.tested = max(self._tests, key=lambda i: (self.stage[i], self.order.index(i)), default=None)
        self.last = {i: max(self.stage[j] for j in (i, *users)) for i, users in self._users.items()}
        for i in self._tests:
            self.last[i] = max(self.last[i], *(self.stage[j] for j in self._tests))
        self.last |= dict.fromkeys(self._results, self.count - 1)
        self.members = cache(lambda stage: [i for i in self._users if self.stage[i] == stage])

    def carried_into(self, stage: int) -> list[int]:
        return [i for i in self._users if self.stage[i] < stage <= self.last[i]]

    def _behind(self, nodes: tuple[int, ...]) -> set[int]:
        return set().union(*(self._sources[i] for i in nodes))

    def _times(self) -> dict[int, int]:
        """Returns the cycle in which each operation starts: as late as can be, or earlier to free registers."""
        times: dict[int, int] = {}
        latency = {i: _latency(self.nodes[i]) for i in self._users}

        def earliest(i: int) -> int:
            return max((times[j] + latency[j] for j in self._arguments[i]), default=0)

        for i in self._users:
            times[i] = earliest(i)
        due: dict[int, list[int]] = {}
        for sinks in (self._results, self._tests):
            end = max((times[i] + latency[i] for i in sinks), default=0)
            for i in sinks:
                due.setdefault(i, []).append(end)

        def uses(i: int) -> list[int]:
            return [*(times[j] for j in self._users[i]), *due.get(i, ())]

        def lifetimes(i: int, start: int) -> int:
            times[i] = start
            return sum(max(uses(j)) - times[j] for j in (i, *self._arguments[i]))

        for i in reversed(self._users):
            times[i] = min(uses(i)) - latency[i]
        for i in self._users:
            times[i] = min((times[i], earliest(i)), key=partial(lifetimes, i))
        return times

    def _by_time(self, times: dict[int, int]) -> tuple[list[int], dict[int, int]]:
        """Gives each stage an equal time, and interleaves the stages' operations."""
        length = max(times.values()) + 1
        stage = {i: time * self.count // length for i, time in times.items()}
        return sorted(times, key=lambda i: (times[i] * self.count % length, -stage[i])), stage

    def _by_work(self, order: list[int]) -> dict[int, int]:
        """Gives each stage about as many operations, and cuts where few values have to pass through memory."""
        place, size = {i: k for k, i in enumerate(order)}, len(order)
        ends = [size if i in self._results else max(place[j] for j in (i, *self._users[i])) for i in order]

        def cost(k: int, cut: int) -> float:
            return sum(end >= cut for end in ends[:cut]) + _UNEVEN * abs(cut * self.count / size - k)

        cuts = [min(range(1, size), key=partial(cost, k)) for k in range(1, self.count)]
        return {i: sum(place[i] >= cut for cut in cuts) for i in order}
