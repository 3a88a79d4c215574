"""Run one check: choose the inputs, share the work among threads, and write the reports."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial
from numbers import Integral

import numpy as np

from nolibm._analysis.check.report import Fault, Report
from nolibm._analysis.check.samples import Batch, Space, around, landmarks, random_batch
from nolibm._analysis.check.subjects import Subject, shuffled
from nolibm._analysis.check.sweep import Task, can_sweep, sweep_tasks
from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import Reference
from nolibm._core.errors import RequestError
from nolibm._core.formats import Array
from nolibm._runtime.scheduler import usable_cores

BATCH = 1 << 15
MAX_INPUTS = 1 << 32
"""A check enumerates or samples at most this many inputs."""
_ALWAYS_ENUMERATED = 1 << 16
_SEARCH_ROUNDS = 4
# Tasks start from the maxima known this many tasks ago, whatever the number of threads. So reports don't depend on it.
_WINDOW = 64

Progress = Callable[[int, int], None]
"""A progress callback takes the number of inputs done, and the number expected."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C raises this, with the reports of what had been found by then."""

    def __init__(self, reports: list[Report]) -> None:
        super().__init__()
        self.reports = reports


@dataclass(frozen=True)
class Coverage:
    """A coverage says which inputs a check tries, and how."""

    exhaustive: bool = False
    samples: int | None = None
    """The number of random inputs. The default takes about a second."""
    seed: int = 0
    inputs: Batch | None = None
    """If these inputs are given, no others are tried."""
    extra: Batch | None = None
    """These inputs are tried besides the sample."""
    threads: int | None = None
    profile: bool = False
    """If set, the errors are kept for a plot."""
    progress: Progress | None = None
    settle_all: bool = False
    """If set, MPFR settles every doubtful result, however long that takes."""

    def validate(self) -> None:
        for name, value, least in (("samples", self.samples, 0), ("seed", self.seed, 0), ("threads", self.threads, 1)):
            if value is not None and not (isinstance(value, Integral) and least <= value <= MAX_INPUTS):
                raise RequestError(f"{name} must be a whole number from {least} to 2**32, not {value!r}")


@cache
def _shuffle(length: int) -> Array:
    return np.random.default_rng(length).permutation(length)


@dataclass
class _Run:
    space: Space
    references: Sequence[Reference]
    subjects: Sequence[Subject]
    plan: Coverage
    tallies: list[Tally] = field(default_factory=list)
    expected: int = 0

    def judge(self, batch: Batch, tallies: Sequence[Tally]) -> None:
        """Try every subject on a batch. The reference is computed once for all of them."""
        count = len(batch[0])
        if not count:
            return
        truths = [reference.truth(self.space.fmt, batch) for reference in self.references]
        order = _shuffle(BATCH)
        for subject, tally in zip(self.subjects, tallies, strict=True):
            results = shuffled(subject, batch, order[order < count] if count <= BATCH else _shuffle(count))
            for reference, result, truth in zip(self.references, results, truths, strict=True):
                tally.add(reference, batch, result, truth)
                tally.add_breaks(batch, result, truth)
            tally.inputs += count

    def given(self, batch: Batch) -> list[Task]:
        starts = range(0, len(batch[0]), BATCH)
        return [partial(self.judge, tuple(x[start : start + BATCH] for x in batch)) for start in starts]

    def perform(self, tasks: Iterable[Task]) -> None:
        """Runs the tasks, and merges their findings in order.

        The first runs alone, to give the others maxima to beat.
        """
        threads = 1 if any(s.one_thread for s in self.subjects) else self.plan.threads or usable_cores()
        pending: deque[tuple[Callable[[], object], list[Tally]]] = deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for number, task in enumerate(tasks):
                copies = [tally.empty_copy() for tally in self.tallies]
                wait = pool.submit(task, copies).result if threads > 1 else partial(task, copies)
                pending.append((wait, copies))
                while len(pending) > min(number, _WINDOW):
                    self._merge(*pending.popleft())
            while pending:
                self._merge(*pending.popleft())
        finally:
            pool.shutdown(cancel_futures=True)

    def _merge(self, wait: Callable[[], object], copies: list[Tally]) -> None:
        wait()
        for tally, copy in zip(self.tallies, copies, strict=True):
            tally.merge(copy)
        if self.plan.progress:
            self.plan.progress(self.tallies[0].inputs, max(self.expected, self.tallies[0].inputs))

    def sample(self, count: int) -> None:
        space, seed = self.space, self.plan.seed
        marks = landmarks(space, self.references, [c for subject in self.subjects for c in subject.constants])
        extra = self.given(space.keep(self.plan.extra)) if self.plan.extra else []
        self.perform([*self.given(marks), *extra])
        centres = marks if len(marks[0]) else space.part(0, 1)

        def draw(start: int, tallies: Sequence[Tally]) -> None:
            rng = np.random.default_rng([seed, 0, start])
            self.judge(random_batch(space, centres, min(BATCH, count - start), rng), tallies)

        self.perform(partial(draw, start) for start in range(0, count, BATCH))
        for number in range(_SEARCH_ROUNDS):
            if worst := [case.input for tally in self.tallies for _, case in tally.worst_cases]:
                rng = np.random.default_rng([seed, 1, number])
                self.perform(self.given(around(space, worst, min(count // 16, 4 * BATCH), rng)))

    def enumerate(self) -> None:
        def part(start: int, tallies: Sequence[Tally]) -> None:
            self.judge(self.space.part(start, start + 2 * BATCH), tallies)

        self.perform(partial(part, start) for start in range(0, self.space.size, 2 * BATCH))

    def sweep(self, samples: int) -> None:
        """Tries every input, after a shuffled sample.

        The sample gives the screen its maxima, and finds what depends on a neighbour.
        """
        self.sample(samples)
        sampled = self.tallies
        self.tallies = [tally.empty_copy() for tally in sampled]
        try:
            self.perform(sweep_tasks(self.space, self.references, self.subjects, lambda b: partial(self.judge, b)))
        finally:
            for tally, before in zip(self.tallies, sampled, strict=True):
                if tally.profile is not None:
                    tally.profile += before.profile or []
                for name, fault in before.faults.items():
                    swept = tally.faults.get(name, fault)
                    tally.faults[name] = Fault(swept.count, swept.example or fault.example)

    def reports(self, function: str, exhaustive: bool, interrupted: bool = False) -> list[Report]:
        pairs = zip(self.subjects, self.tallies, strict=True)
        return [tally.report(function, s.name, exhaustive=exhaustive, interrupted=interrupted) for s, tally in pairs]


def measure(
    function: str, space: Space, references: Sequence[Reference], subjects: Sequence[Subject], plan: Coverage
) -> list[Report]:
    """Returns one report for each subject, all from the same inputs. Ctrl-C raises `Interrupted`."""
    directed = any(subject.bound.rounding for subject in subjects)
    references = [replace(reference, sided=directed) for reference in references]
    fast = not directed and all(reference.is_fast(space.fmt) for reference in references)
    samples = (1 << 20 if fast else 1 << 16) if plan.samples is None else plan.samples
    exhaustive = plan.inputs is None and (plan.exhaustive or space.size <= max(samples, _ALWAYS_ENUMERATED))
    if exhaustive and space.size > MAX_INPUTS:
        raise RequestError(
            f"{function} has {space.size:.2g} inputs in {space.fmt}, and an exhaustive check takes at most 2**32; "
            "narrow the domain, or raise the number of samples"
        )
    if exhaustive and directed and space.arity > 1 and space.size > MAX_INPUTS >> 8:
        raise RequestError(
            f"too many results of {function} are near a float to try them all in a direction; take samples"
        )
    tallies = [Tally(space.fmt, s.bound, plan.settle_all, profile=[] if plan.profile else None) for s in subjects]
    run = _Run(space, references, subjects, plan, tallies, space.size if exhaustive else samples)
    try:
        if plan.inputs is not None:
            run.expected = len(plan.inputs[0])
            run.perform(run.given(plan.inputs))
        elif not exhaustive:
            run.sample(samples)
        elif can_sweep(space):
            run.sweep(samples)
        else:
            run.enumerate()
    except KeyboardInterrupt:
        raise Interrupted(run.reports(function, exhaustive=False, interrupted=True)) from None
    return run.reports(function, exhaustive)
