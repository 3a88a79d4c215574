"""Reference values for long runs of consecutive inputs, at a small part of the cost of one library call each.

Each is good to 2**-41 of its size, within the sizes that it calls trusted.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from nolibm._analysis.check.reference import widen
from nolibm._analysis.check.wide import Reference
from nolibm._core.formats import FLOAT32, Array, Format

RUN = 256
CHUNK = 1 << 16
Filler = Callable[[int, Array], None]
"""A filler writes the values of one chunk of a piece, given its number."""
EVERYWHERE = (0.0, math.inf)

# Near Chebyshev's nodes, and unlike modulo 4 so that cospi cannot look constant where it alternates.
_NODES = (0, 65, 190, 255)
_PROBES = (27, 128)
_TOLERANCE = 2.0**-45
_ROTATE_FROM = 4.0
# Angle addition errs by 2**-51 in absolute terms.
_ROTATED = (2.0**-9, 2.0**9)


@cache
def _basis() -> Array:
    """Returns 1, and Lagrange's cubics for the last three nodes. They weigh differences, so a constant stays exact."""
    j = np.arange(RUN)
    cubics = [np.prod([(j - other) / (node - other) for other in _NODES if other != node], axis=0) for node in _NODES]
    return np.array([np.ones(RUN), *cubics[1:]])


def from_bits(bits: Array) -> Array:
    """Returns the float32 values of bit patterns."""
    return bits.astype(np.uint32).view(np.float32)


def float32_values(reference: Reference, start: int, length: int) -> tuple[Filler, tuple[float, float]]:
    """Returns the values at `length` float32 bit patterns from `start`, all of one binade, and the sizes to trust."""
    starts = np.arange(start, start + length, RUN)
    first = abs(FLOAT32.decode(start))
    if reference.from_angle and _ROTATE_FROM <= first < math.inf:
        return _rotated(reference, starts), _ROTATED
    trusted = EVERYWHERE
    if reference.scale:  # the error of a sum that cancels is absolute
        with np.errstate(all="ignore"):
            scales = reference.scale(widen(from_bits(starts)))
        trusted = _ROTATED[0] * float(np.max(scales, initial=0, where=np.isfinite(scales))), math.inf
    if reference.amplitudes and _ROTATE_FROM <= first < math.inf:
        return _modulated(reference, starts), trusted
    return (_interpolated if reference.smooth else _one_by_one)(reference, starts), trusted


def _one_by_one(reference: Reference, starts: Array) -> Filler:
    counting = np.arange(CHUNK, dtype=np.uint32)

    def fill(chunk: int, out: Array) -> None:
        out[:] = reference.approximate((counting + np.uint32(starts[0] + chunk * CHUNK)).view(np.float32))

    return fill


def _interpolated(reference: Reference, starts: Array) -> Filler:
    """Interpolates by a cubic through four values of each run.

    A run that two more values don't confirm is evaluated in full.
    """
    values = reference.approximate(from_bits(np.add.outer(_NODES + _PROBES, starts)))
    with np.errstate(all="ignore"):
        # Far beyond overflow every value rounds alike.
        values = np.where(abs(values) > 2.0**130, values * np.inf, values)
        constant = ((values == values[0]) & (np.signbit(values) == np.signbit(values[0]))).all(axis=0)
        constant |= np.isnan(values).all(axis=0)
        weights = np.where(constant, 0.0, values[:4] - values[0])
        weights[0] = values[0]
        miss = abs(_basis()[:, _PROBES].T @ weights - values[4:]).max(axis=0)
        floor = np.maximum(abs(values).min(axis=0), FLOAT32.smallest_normal)
        smooth = (miss <= _TOLERANCE * floor) & (abs(values).max(axis=0) <= 2 * floor)
        smooth &= (np.signbit(values) == np.signbit(values[0])).all(axis=0)
    # The product would turn -0 into +0, so give it a value that is as good as -0 to any float32.
    weights[0, (values[0] == 0) & np.signbit(values[0])] = -(2.0**-300)
    rough = ~(smooth | constant).reshape(-1, CHUNK // RUN)
    weights, starts = weights.T.copy().reshape(*rough.shape, 4), starts.reshape(rough.shape)
    any_rough = rough.any(axis=1).tolist()

    def fill(chunk: int, out: Array) -> None:
        rows = out.reshape(-1, RUN)
        np.matmul(weights[chunk], _basis(), out=rows)
        if any_rough[chunk]:
            redo = rough[chunk]
            rows[redo] = reference.approximate(from_bits(np.add.outer(starts[chunk, redo], np.arange(RUN))))

    return fill


def _rotated(reference: Reference, starts: Array) -> Filler:
    """Computes by angle addition.

    The steps from the start of a run are exact, and the same for every run of a binade.
    """
    x = widen(from_bits(starts)).reshape(-1, CHUNK // RUN)
    steps = widen(from_bits(starts[0] + np.arange(RUN))) - x[0, 0]
    turns = np.array([np.cos(steps), np.sin(steps)])
    sine, cosine = np.sin(x), np.cos(x)
    for_sine, for_cosine = np.stack([sine, cosine], axis=-1), np.stack([cosine, -sine], axis=-1)

    def fill(chunk: int, out: Array) -> None:
        out[:] = reference.from_angle(lambda: for_sine[chunk] @ turns, lambda: for_cosine[chunk] @ turns).ravel()

    return fill


def _modulated(reference: Reference, starts: Array) -> Filler:
    """Computes a sin x + b cos x, with a cubic for each amplitude and angle addition for the rest."""
    x = widen(from_bits(np.add.outer(_NODES, starts)))
    with np.errstate(all="ignore"):
        a, b = (np.vstack([values[:1], values[1:] - values[0]]) for values in reference.amplitudes(x))
    steps = widen(from_bits(starts[0] + np.arange(RUN))) - x[0, 0]
    turns = np.vstack([_basis() * np.cos(steps), _basis() * np.sin(steps)])
    sine, cosine = np.sin(x[0]), np.cos(x[0])
    weights = np.vstack([a * sine + b * cosine, a * cosine - b * sine]).T.reshape(-1, CHUNK // RUN, len(turns))

    def fill(chunk: int, out: Array) -> None:
        np.matmul(weights[chunk], turns, out=out.reshape(-1, RUN))

    return fill


@cache
def every_value(fmt: Format) -> Array:
    """Returns every value of a 16-bit format, in the order of the bit patterns."""
    return np.arange(CHUNK, dtype=np.uint16).view(fmt.dtype)


def pair_values(reference: Reference, fmt: Format, magnitudes: Array) -> Filler:
    """Returns a filler whose chunks 2i and 2i + 1 pair +-magnitudes[i] with every 16-bit value.

    Symmetry gives three quadrants of four.
    """
    seconds, half, firsts = widen(every_value(fmt)), CHUNK // 2, widen(magnitudes).tolist()
    reference = reference.in_format(fmt)

    def fill(chunk: int, out: Array) -> None:
        first, negative = firsts[chunk // 2], chunk % 2
        if not reference.mirrors or not 0 < first < math.inf:
            out[:] = reference.approximate(np.array([-first if negative else first]), seconds)
        elif negative:  # `out` still holds the values for the positive one
            out[:] = reference.mirrors[0](out, seconds)
        else:
            out[:half] = quadrant = reference.approximate(np.array([first]), seconds[:half])
            out[half:] = reference.mirrors[1](quadrant)

    return fill
