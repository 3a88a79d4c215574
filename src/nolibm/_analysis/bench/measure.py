"""Carry out a plan: time every contender, and measure the error of what it wrote."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

import nolibm
from nolibm._analysis.bench import arguments, isa, timing
from nolibm._analysis.bench.arguments import DISTINCT, Operands
from nolibm._analysis.bench.cases import OURS, Case, Entry, Measurement, Plan
from nolibm._analysis.bench.isolation import isolated
from nolibm._analysis.bench.peers import COPIES, PEERS, Contender
from nolibm._analysis.bench.rare import rare_share
from nolibm._analysis.check.inputs import read_cases
from nolibm._analysis.check.reference import Truth
from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import REFERENCES, Reference
from nolibm._analysis.progress import progress_bar
from nolibm._core.errors import RequestError
from nolibm._core.formats import FORMATS, Array, Format
from nolibm._core.ir import Accuracy
from nolibm._math.functions import FUNCTIONS, Function

ERROR_SAMPLE = 4096
MAX_SECONDS = 60
_BATCH_BYTES = 1 << 28


def measure(plan: Plan, seconds: float) -> dict[Case, Measurement]:
    """Spends about `seconds` on each contender, and returns the measurements in the plan's order."""
    if not 0 <= seconds <= MAX_SECONDS:
        raise RequestError(f"--seconds must be from 0 to {MAX_SECONDS}, not {seconds:g}")
    for case in plan:  # refuse a wrong request before any time is spent
        case.graph()
        if case.inputs:
            _columns(case, 1)
    found: dict[Case, Measurement] = {}
    with progress_bar(threaded=False) as show:
        for name in dict.fromkeys(case.isa for case in plan):
            for batch in _batches({case: peers for case, peers in plan.items() if case.isa == name}):
                show("Timing", len(found), len(plan))
                if isa.is_current(isa.ISAS[name]):
                    found |= _measure_batch(batch, seconds)
                else:
                    found |= isolated(isa.environment(isa.ISAS[name]), _measure_batch, batch, seconds)
    return {case: found[case] for case in plan}


def _batches(plan: Plan) -> list[Plan]:
    """Splits the plan into batches whose cases take turns.

    Each is as large as memory allows, so that a busy second spoils none of them.

    Cases of one function, format and size stay together, since they are compared with each other.
    """
    groups: dict[tuple[str, str, int], Plan] = defaultdict(dict)
    for case, peers in plan.items():
        groups[case.function, case.format, case.size][case] = peers
    batches: list[Plan] = []
    for group in groups.values():
        if batches and _memory(batches[-1] | group) <= _BATCH_BYTES:
            batches[-1] |= group
        else:
            batches.append(group)
    return batches


def _memory(plan: Plan) -> int:
    """Returns a bound on the plan's bytes: each case has at most three float64 arrays, on huge pages."""
    return sum(24 * case.size + arguments.HUGE_PAGE for case in plan)


def _measure_batch(batch: Plan, seconds: float) -> dict[Case, Measurement]:
    # Cases that differ only in nolibm's settings share their arrays, and so their peers' times.
    placed: dict[Case, Operands] = {}
    contenders: dict[tuple[Case, str], Contender] = {}
    for case, peers in batch.items():
        if (data := _data_of(case)) not in placed:
            placed[data] = _place(case)
        contenders[case, OURS] = _public_call(case, placed[data])
        for name in peers:
            peer = PEERS[name]
            if peer.version() is not None and (
                bound := peer.bind(FUNCTIONS[case.function], placed[data], isa.ISAS[case.isa])
            ):
                contenders[data, name] = bound
    with np.errstate(all="ignore"):
        errors = [_error(case, name, c, placed[_data_of(case)]) for (case, name), c in contenders.items()]
        times = timing.fastest([contender.call for contender in contenders.values()], seconds)
    entries = {
        (case, name): Entry(time / case.size * 1e9, error, contender.symbol)
        for ((case, name), contender), time, error in zip(contenders.items(), times, errors, strict=True)
    }
    return {
        case: Measurement(
            case,
            {OURS: entries[case, OURS]} | {n: entries[key] for n in peers if (key := (_data_of(case), n)) in entries},
            # A correctly rounded kernel's rare path is too rare to be counted on a short array.
            rare_share(case.graph(), _columns(case, DISTINCT if case.ulp < 1 else DISTINCT // 16)),
        )
        for case, peers in batch.items()
    }


def _data_of(case: Case) -> Case:
    """Returns the case without the settings that only nolibm has."""
    return replace(case, ulp=1.0, threads=1, ops="standard", rounding=None)


def _columns(case: Case, count: int) -> list[Array]:
    fmt = FORMATS[case.format]
    if case.inputs:
        return arguments.shuffle(_read(case.inputs, fmt, FUNCTIONS[case.function]), count)
    return arguments.draw(case.function, fmt, case.arguments, count)


@lru_cache(maxsize=16)
def _read(path: str, fmt: Format, function: Function) -> tuple[Array, ...]:
    return read_cases(path, function.arity).rounded(fmt, function.integers)


def _place(case: Case) -> Operands:
    try:
        columns = _columns(case, min(case.size, DISTINCT))
        _, results = FUNCTIONS[case.function].types(FORMATS[case.format])
        return Operands.place(columns, results, case.size, case.offset)
    except MemoryError:
        raise RequestError(f"not enough memory for arrays of {case.size:,} elements; try a smaller --size") from None


def _public_call(case: Case, operands: Operands) -> Contender:
    """Returns the call as a user writes it.

    Unpacking the arguments, or `partial` with keywords, would add to its time.
    """
    out = operands.outputs if len(operands.outputs) > 1 else operands.outputs[0]
    function, symbol = getattr(nolibm, case.function), f"nolibm.{case.function}"
    x, y, ulp, ops, threads = operands.inputs[0], operands.inputs[-1], case.ulp, case.ops, case.threads
    if rounding := case.rounding:
        return Contender(
            lambda: function(*operands.inputs, out=out, rounding=rounding, ops=ops, threads=threads), symbol
        )
    if len(operands.inputs) == 1:
        return Contender(lambda: function(x, out=out, ulp=ulp, ops=ops, threads=threads), symbol)
    if len(operands.inputs) == 2:
        return Contender(lambda: function(x, y, out=out, ulp=ulp, ops=ops, threads=threads), symbol)
    return Contender(lambda: function(*operands.inputs, out=out, ulp=ulp, ops=ops, threads=threads), symbol)


def _error(case: Case, library: str, contender: Contender, operands: Operands) -> float | None:
    """Make the very call that is timed, and judge the start of its output. This also compiles it and warms it."""
    fmt = FORMATS[case.format]
    samples = [output[:ERROR_SAMPLE] for output in operands.outputs]
    for sample in samples:
        # A call that writes nothing must be found out.
        sample[:] = fmt.largest if sample.dtype == fmt.dtype else -9999
    contender.call()
    if library in COPIES:
        return None
    inputs = [array[:ERROR_SAMPLE].copy() for array in operands.inputs]
    tally = Tally(fmt, Accuracy(ulp=1))
    for reference, sample in zip(REFERENCES[case.function], samples, strict=True):
        truth = _truth(reference, fmt, tuple((array.tobytes(), array.dtype) for array in inputs))
        tally.add(reference, inputs, sample.copy(), truth)
    return math.inf if tally.faults.keys() & {"wrong_nan", "wrong_infinity"} else tally.max_ulp


@lru_cache(maxsize=32)
def _truth(reference: Reference, fmt: Format, inputs: tuple[tuple[bytes, np.dtype[Any]], ...]) -> Truth:
    return reference.settle(fmt, [np.frombuffer(*column) for column in inputs])
