"""Ordering a graph so that what only one side of a selection needs is computed only on that side.

Where a float operation is a call, and on a processor that has no conditional move, that beats evaluating both.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from nolibm._core.ir import Graph, Node
from nolibm._core.ir.schedule import Branch

_MAX_DEPTH = 12  # of the forks that are made here; compilers limit how deep blocks nest


def _arms(fork: Branch) -> tuple[list[int | Branch], list[int | Branch]]:
    return fork.steps, fork.otherwise


def _within(steps: Iterable[int | Branch]) -> Iterator[int]:
    for step in steps:
        yield from _within([*step.steps, *step.otherwise, *step.merges]) if isinstance(step, Branch) else [step]


class Forking:
    """This rearranges a schedule. A selection becomes a branch with two arms, a fork, if an arm holds a worthy node."""

    def __init__(self, graph: Graph, is_worth_a_fork: Callable[[Node], bool]) -> None:
        self.nodes, self.is_worth_a_fork = graph.nodes, is_worth_a_fork

    def sink(self, steps: Sequence[int | Branch], results: Iterable[int], depth: int = 0) -> list[int | Branch]:
        """Going from the last step back, move each step into an arm if that holds all of its users."""
        kept: list[int | Branch] = []  # last first
        # Where each value is used: the place in `kept`, and the arm. The results are used after everything.
        users: dict[int, set[tuple[int, int | None]]] = {result: {(-1, None)} for result in results}
        open_forks: dict[int, int] = {}  # by condition

        def use(values: Iterable[int], place: int, arm: int | None = None) -> None:
            for value in values:
                users.setdefault(value, set()).add((place, arm))

        for step in reversed(steps):
            places = {
                at for value in (step.merges if isinstance(step, Branch) else [step]) for at in users.pop(value, ())
            }
            place, arm = next(iter(places))
            if len(places) == 1 and arm is not None and isinstance(home := kept[place], Branch):
                _arms(home)[arm].insert(0, step)
                use(self._needs([step]), place, arm)
                continue
            if isinstance(step, int) and self.nodes[step].op == "where" and depth < _MAX_DEPTH:
                condition, *sides = self.nodes[step].args
                place = open_forks.get(condition, -1)
                if place >= 0 and all(at < place for at, _ in places) and isinstance(fork := kept[place], Branch):
                    fork.merges.insert(0, step)
                    use(sides[:1], place, 0)
                    use(sides[1:], place, 1)
                    continue
                open_forks[condition] = len(kept)
                step = Branch(condition, [], [step], [], rare=False)
            if isinstance(step, Branch):
                use([step.condition], len(kept))
                for arm in (0, 1):
                    use(self._needs(_arms(step)[arm], self._sides(step, arm)), len(kept), arm)
            else:
                use(self.nodes[step].args, len(kept))
            kept.append(step)
        return [settled for step in reversed(kept) for settled in self._settle(step, depth)]

    def _sides(self, fork: Branch, arm: int) -> list[int]:
        return [self.nodes[merge].args[1 + arm] for merge in fork.merges]

    def _needs(self, steps: Sequence[int | Branch], results: Iterable[int] = ()) -> set[int]:
        """The values that the steps and their results take from outside."""
        inside = set(_within(steps))
        return {*results, *(arg for i in inside for arg in self.nodes[i].args)} - inside

    def _settle(self, step: int | Branch, depth: int) -> list[int | Branch]:
        if isinstance(step, int):
            return [step]
        then, otherwise = (self.sink(_arms(step)[arm], self._sides(step, arm), depth + 1) for arm in (0, 1))
        both = [*then, *otherwise]
        worthy = [*both, *step.merges[1:]]  # several selections on one condition may be worth a fork themselves
        if step.rare or any(isinstance(each, Branch) or self.is_worth_a_fork(self.nodes[each]) for each in worthy):
            return [step._replace(steps=then, otherwise=otherwise)]
        return [*both, *step.merges]
