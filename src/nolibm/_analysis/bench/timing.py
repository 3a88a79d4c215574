"""Time several calls against each other on a machine that is doing other things."""

import math
from collections.abc import Callable, Sequence
from itertools import repeat
from time import perf_counter

_SAMPLE = 20e-6  # long enough that reading the clock costs under 1%, short enough to fit between interrupts
_TURN = 1e-3  # long enough to warm the caches and the vector units after another contender
_ROUNDS = 3


def fastest(calls: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """Returns the least time of each call, in seconds, after about `seconds` spent on each.

    The calls take short turns, so a change of clock speed or of load falls on all alike. Noise only adds time,
    so the minimum is the estimate that repeats.
    """
    best = [math.inf] * len(calls)
    deadline = perf_counter() + seconds * len(calls)
    rounds = 0
    while rounds < _ROUNDS or perf_counter() < deadline:
        best = [_turn(call, least) for call, least in zip(calls, best, strict=True)]
        rounds += 1
    return best


def _turn(call: Callable[[], object], least: float) -> float:
    end = perf_counter() + _TURN
    while True:
        batch = max(1, round(_SAMPLE / least))
        calls = repeat(None, batch)
        start = perf_counter()
        for _ in calls:
            call()
        now = perf_counter()
        least = min(least, max(now - start, 1e-9) / batch)
        if now >= end:
            return least
