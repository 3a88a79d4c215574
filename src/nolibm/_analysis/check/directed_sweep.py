"""One piece of a float32 sweep for results that are rounded in a direction. All directions share its true values.

Nearly half of all true values hug a float more closely than float64 can show, as sin x hugs a tiny x. MPFR therefore
settles three inputs of each chunk. If all three hug a constant from one side, or all hug floats in step with their
inputs, the inputs between them are taken to do so too.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import and_

import numpy as np

from nolibm._analysis.check.runs import CHUNK, float32_values, from_bits
from nolibm._analysis.check.screen import MARGIN
from nolibm._analysis.check.subjects import Subject
from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import Reference
from nolibm._core.formats import FLOAT32, FLOAT64, Array
from nolibm._core.ir import Value, maximum, rint, trace, where
from nolibm._core.ir.accuracy import Direction
from nolibm._core.locking import COMPILE_LOCK
from nolibm._runtime.kernels import compile_graph

_PROBES = np.array([0, CHUNK // 2 + 1, CHUNK - 1])


def sweep_piece(
    start: int, length: int, references: Sequence[Reference], subjects: Sequence[Subject], tallies: Sequence[Tally]
) -> None:
    """Tries `length` bit patterns from `start`. Only the results that are not plainly right count in the errors."""
    directions = tuple(subject.bound.rounding for subject in subjects if subject.bound.rounding)
    counting, values = np.arange(CHUNK, dtype=np.uint32), np.empty(CHUNK)
    for k, reference in enumerate(references):
        fill, trusted = float32_values(reference, start, length)
        slopes, firsts = _hugging_runs(reference, np.arange(start, start + length, CHUNK), directions)
        with COMPILE_LOCK:
            is_suspect = _screen(directions, trusted)
        found = []
        for chunk, slope in enumerate(slopes.tolist()):
            x = (counting + np.uint32(start + chunk * CHUNK)).view(np.float32)
            results = [subject((x,))[k].astype(np.float32, copy=False) for subject in subjects]
            if slope < 0:
                with np.errstate(all="ignore"):
                    fill(chunk, values)
                suspects = np.flatnonzero(is_suspect(values, *results))
            else:
                bases = (y.view(np.uint32) - counting if slope else y.view(np.uint32) for y in results)
                suspects = np.flatnonzero(reduce(np.logical_or, map(np.not_equal, bases, firsts[:, chunk])))
            found.append([column[suspects] for column in (x, *results)])
        x, *results = np.concatenate(found, axis=1)
        truth = reference.truth(FLOAT32, (x,))
        for tally, result in zip(tallies, results, strict=True):
            tally.add(reference, (x,), result, truth)
            tally.results += length - len(x)
    for tally in tallies:
        tally.inputs += length


def _hugging_runs(reference: Reference, starts: Array, directions: Sequence[Direction]) -> tuple[Array, Array]:
    """Returns by how much each chunk's right bit patterns rise with its inputs, and the first one in each direction.

    The rise is 0 or 1 in a chunk that hugs floats, and -1 stands for any other.
    """
    probes = (from_bits(np.add.outer(starts, _PROBES).ravel()),)
    truth = reference.truth(FLOAT32, probes)
    sides = np.sign(truth.offset).reshape(len(starts), -1)
    hugs = ((abs(truth.offset) < 2 * MARGIN) | np.isinf(truth.right)) & ~np.isnan(truth.right)
    alike = hugs.reshape(sides.shape).all(axis=1) & (sides == sides[:, :1]).all(axis=1)
    rights = [reference.toward(direction, FLOAT32, probes, truth).right for direction in directions]
    bits = np.array(rights, np.float32).view(np.uint32).reshape(len(directions), *sides.shape)
    in_step = [alike & (bits - bits[:, :, :1] == slope * _PROBES).all(axis=(0, 2)) for slope in (0, 1)]
    return np.select(in_step, (0, 1), -1), bits[:, :, 0]


@cache
def _screen(directions: tuple[Direction, ...], trusted: tuple[float, float]) -> np.ufunc:
    """Returns a test of a true value and one result for each direction. It is false where all are plainly right."""

    def body(t: Value, *results: Value) -> Value:
        size = abs(t)
        binade = (maximum(FLOAT32.smallest_normal, size).bits & FLOAT64.overflow_bits).bitcast(FLOAT64)
        ulp = binade * 2.0**-FLOAT32.mantissa_bits
        units = size * (2 * FLOAT64.encode(1) - ulp.bits).bitcast(FLOAT64)  # exact, since ulp is a power of two
        inner = rint(units - 0.5)
        decided = (abs(units - inner - 0.5) < 0.5 - MARGIN) & (size >= trusted[0])
        decided &= size <= min(trusted[1], FLOAT32.largest)
        inner, outer = (where(t < 0, -n, n) * ulp for n in (abs(inner), inner + 1))
        rights = {"up": where(t < 0, inner, outer), "down": where(t < 0, outer, inner), "zero": inner}
        right = (y.cast(FLOAT64).bits == rights[d].bits for d, y in zip(directions, results, strict=True))
        return ~(reduce(and_, right, decided) | reduce(and_, (y != y for y in results), t != t))

    return compile_graph(trace("screen", body, [FLOAT64, *(FLOAT32 for _ in directions)]))
