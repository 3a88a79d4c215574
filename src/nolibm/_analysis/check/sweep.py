"""All 2**32 inputs of a float32 function, or of a two-argument 16-bit one, in pieces that threads can share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from nolibm._analysis.check.directed_sweep import sweep_piece
from nolibm._analysis.check.reference import widen
from nolibm._analysis.check.runs import CHUNK, EVERYWHERE, Filler, every_value, float32_values, from_bits, pair_values
from nolibm._analysis.check.samples import Batch, Space
from nolibm._analysis.check.screen import Screen
from nolibm._analysis.check.subjects import Subject
from nolibm._analysis.check.tally import Tally
from nolibm._analysis.check.wide import Reference
from nolibm._core.formats import FLOAT32, Array, Format

PIECE = 1 << 22
_PAD = 16
_SUSPECTS_AT_ONCE = 1 << 18

Task = Callable[[Sequence[Tally]], None]
"""A task is a share of a check. It adds its findings to one tally for each subject."""


@dataclass(frozen=True)
class _Piece:
    chunks: int
    arguments: Callable[[int], Batch]
    """This gives the arguments of one chunk."""
    at: Callable[[Array], Batch]
    """This gives the arguments at some positions in the piece."""
    values: list[tuple[Filler, tuple[float, float]]]
    """Each reference has a filler of true values, and the range of magnitudes in which to trust them."""


def can_sweep(space: Space) -> bool:
    if space.arity == 1:
        return space.fmt is FLOAT32 and space.size > 4 * CHUNK
    return space.fmt.bits == 16 and space.arity == 2 and space.domain is None and not space.integers


def sweep_tasks(
    space: Space, references: Sequence[Reference], subjects: Sequence[Subject], plain: Callable[[Batch], Task]
) -> Iterator[Task]:
    """Yields tasks that cover the space once. `plain` makes one for the ragged ends of a domain."""
    if space.arity == 2:
        for magnitudes in every_value(space.fmt)[: CHUNK // 2].reshape(-1, PIECE // CHUNK // 2):
            yield partial(_run, partial(_pairs, references, space.fmt, magnitudes), references, subjects)
        return
    first, last = space.span
    sign = FLOAT32.sign_bit
    for low, high in ((max(first, 0), last + 1), (sign + ~min(last, -1), sign + ~first + 1)):
        if low >= high:
            continue
        start = min(-(-low // CHUNK) * CHUNK, high)
        stop = max(high // CHUNK * CHUNK, start)
        for ragged in (np.arange(low, start), np.arange(stop, high)):
            if ragged.size:
                yield plain((from_bits(ragged),))
        while start < stop:
            length = min(PIECE - start % PIECE, stop - start)
            if subjects[0].bound.rounding:
                yield partial(sweep_piece, start, length, references, subjects)
            else:
                yield partial(_run, partial(_consecutive, references, start, length), references, subjects)
            start += length
        if not subjects[0].bound.rounding:  # there, every result must be the right one
            yield partial(_seams, np.arange(low // CHUNK * CHUNK + CHUNK, high, CHUNK), references, subjects)


def _consecutive(references: Sequence[Reference], start: int, length: int) -> _Piece:
    counting, bits = np.arange(CHUNK, dtype=np.uint32), np.empty(CHUNK, dtype=np.uint32)
    return _Piece(
        length // CHUNK,
        lambda chunk: (np.add(counting, start + chunk * CHUNK, out=bits).view(np.float32),),
        lambda positions: (from_bits(start + positions),),
        [float32_values(reference, start, length) for reference in references],
    )


def _pairs(references: Sequence[Reference], fmt: Format, magnitudes: Array) -> _Piece:
    bits = np.bitwise_or.outer(magnitudes.view(np.uint16), np.array([0, fmt.sign_bit], dtype=np.uint16)).ravel()
    seconds = every_value(fmt)
    return _Piece(
        len(bits),
        lambda chunk: (np.full(CHUNK, bits[chunk]).view(fmt.dtype), seconds),
        lambda positions: (bits[positions // CHUNK].view(fmt.dtype), seconds[positions % CHUNK]),
        [(pair_values(reference, fmt, magnitudes), EVERYWHERE) for reference in references],
    )


@cache
def _as_float32(fmt: Format) -> Array:
    return widen(every_value(fmt)).astype(np.float32)


def _buffer(dtype: type) -> tuple[Array, int]:
    """Returns a chunk with NaN before it, and its address."""
    chunk: Array = np.full(_PAD + CHUNK, np.nan, dtype)[_PAD:]
    return chunk, chunk.ctypes.data


def _evaluate(subject: Subject, batch: Batch, results: Sequence[Array]) -> None:
    """Write the subject's results, as float32."""
    if subject.fmt is FLOAT32 and isinstance(subject.function, np.ufunc):
        subject.function(*batch, *results)
        return
    for value, result in zip(subject(batch), results, strict=True):
        if subject.fmt is FLOAT32:
            result[:] = value
        else:
            _as_float32(subject.fmt).take(value.view(np.uint16), out=result, mode="wrap")


def _run(
    make: Callable[[], _Piece], references: Sequence[Reference], subjects: Sequence[Subject], tallies: Sequence[Tally]
) -> None:
    piece, fmt = make(), tallies[0].fmt
    fillers, trusted = zip(*piece.values, strict=True)
    size = piece.chunks * CHUNK
    screens = [[Screen(tally, *each, size) for each in zip(references, trusted, strict=True)] for tally in tallies]
    truths = [_buffer(np.float64) for _ in references]
    outputs = [_buffer(np.float32) for _ in references]
    results = [result for result, _ in outputs]
    with np.errstate(all="ignore"):
        for chunk in range(piece.chunks):
            batch = piece.arguments(chunk)
            for fill, (values, _) in zip(fillers, truths, strict=True):
                fill(chunk, values)
            for subject, its_screens in zip(subjects, screens, strict=True):
                _evaluate(subject, batch, results)
                for screen, truth, output in zip(its_screens, truths, outputs, strict=True):
                    screen.run(truth[1], output[1], CHUNK)
    for tally, its_screens in zip(tallies, screens, strict=True):
        tally.inputs += size
        for reference, screen in zip(references, its_screens, strict=True):
            positions, suspects = screen.finish()
            for start in range(0, len(positions), _SUSPECTS_AT_ONCE):
                part = slice(start, start + _SUSPECTS_AT_ONCE)
                batch = piece.at(positions[part])
                tally.add(reference, batch, suspects[part], reference.truth(fmt, batch))


def _seams(
    starts: Array, references: Sequence[Reference], subjects: Sequence[Subject], tallies: Sequence[Tally]
) -> None:
    """The screen sees one chunk at a time, so monotonicity from each chunk to the next is tested here."""
    if starts.size:
        batch = (from_bits(np.add.outer(starts, [-1, 0]).ravel()),)
        truths = [reference.truth(FLOAT32, batch) for reference in references]
        for subject, tally in zip(subjects, tallies, strict=True):
            for result, truth in zip(subject(batch), truths, strict=True):
                tally.add_breaks(batch, result, truth)
