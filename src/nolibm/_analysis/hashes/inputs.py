"""Inputs that are the same on every machine and in every release: integer arithmetic on the output of SHAKE-128."""

import hashlib
from itertools import product

import numpy as np

from nolibm._core.formats import Array, Format


def noise(label: str, count: int) -> Array:
    """Returns reproducible 64-bit words."""
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(8 * count), "<u8").astype(np.uint64)


def pinned_inputs(fmt: Format, arity: int, count: int = 1 << 14) -> list[Array]:
    """Returns every input, if the arguments have at most 16 bits in all.

    Otherwise it returns `count` samples, and all combinations of special values.
    """
    if fmt.bits * arity <= 16:
        columns = list(np.indices([1 << fmt.bits] * arity).reshape(arity, -1))
    else:
        specials = np.array(list(product(_specials(fmt), repeat=arity)), np.uint64).T
        columns = [np.concatenate([_samples(fmt, k, count // 8), specials[k]]) for k in range(arity)]
    return [column.astype(fmt.unsigned.dtype).view(fmt.dtype) for column in columns]


def pinned_exponents(fmt: Format, count: int) -> Array:
    """Returns the exponents for an int32 argument: small ones, then any that can matter, then any at all."""
    words = noise(f"{fmt} exponents", count)
    reach = np.array([8, 8, 3 * fmt.bias, 1 << 31])[np.arange(count) * 4 // count]
    return np.asarray((words >> 1).astype(np.int64) % (2 * reach) - reach, np.int32)


def _specials(fmt: Format) -> list[int]:
    numbers = (0, fmt.smallest, fmt.smallest_normal, 0.5, 1, 2, 3, fmt.largest)
    patterns = [*map(fmt.encode, numbers), fmt.overflow_bits, fmt.overflow_bits + 1, fmt.nan_bits]
    return [bits | sign for bits in patterns for sign in (0, fmt.sign_bit)]


def _samples(fmt: Format, position: int, run: int) -> Array:
    """Returns runs of like magnitude, which stay on the usual path, and then as many with unlike ones side by side."""
    words, choices = (noise(f"{fmt} {position} {use}", 8 * run) for use in ("bits", "choices"))
    words >>= 64 - fmt.bits
    sign, fraction = words & fmt.sign_bit, words & ((1 << fmt.mantissa_bits) - 1)

    def binades(low: int, high: int) -> Array:
        low, high = max(low, fmt.emin), min(high, fmt.emax)
        return np.asarray((fmt.bias + low + choices % (high - low)) << fmt.mantissa_bits)

    kinds = [
        binades(-6, 0) | fraction,
        sign | binades(-3, 4) | fraction,
        sign | binades(-30, 30) | fraction,
        words,
        sign | binades(3, 11) | fraction,  # where exponentials overflow and underflow
        sign | binades(-2, 6) | fraction & (15 << fmt.mantissa_bits >> 4),  # small integers, and exact cases
        sign | fraction >> choices % fmt.mantissa_bits,  # subnormals
    ]
    place = np.arange(8 * run) // run
    mixed = ((choices >> 32) % len(kinds)).astype(np.intp)
    return np.asarray(np.choose(np.where(place < 4, place, mixed), kinds))
