"""Arguments that try a library's seams."""

from functools import cache

import numpy as np
from selection import EVERYTHING

from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._codegen.libm.kernels import STANDARDS

COUNT = 1 << (14 if EVERYTHING else 9)


def within_reach(function, fmt, count, seed=0):
    """Even in the bit pattern, even in value, next to both ends of the reach, and with few digits."""
    random, columns = np.random.default_rng(seed), []
    for reach in STANDARDS[function].reaches:
        least, greatest = reach.sizes(fmt)
        anywhere = random.integers(least, greatest, count, np.uint64)
        steps = (2 ** random.uniform(0, fmt.mantissa_bits, count)).astype(np.uint64) - 1
        top = min(fmt.decode(greatest), 2.0 ** random.integers(1, 12))
        even = (
            random.uniform(fmt.decode(least), top, count).astype(fmt.dtype).view(fmt.unsigned.dtype).astype(np.uint64)
        )
        cut = random.integers(fmt.mantissa_bits - 9, fmt.precision, count, np.uint64)
        kinds = [anywhere, even, least + steps, greatest - 1 - steps, even >> cut << cut, (even >> cut << cut) - 1]
        sizes = np.choose(random.integers(len(kinds), size=count), kinds).clip(least, greatest - 1)
        x = sizes.astype(fmt.unsigned.dtype).view(fmt.dtype)
        columns.append(
            np.where((random.random(count) < 0.5) & (-x > (-np.inf if reach.floor is None else reach.floor)), -x, x)
        )
    return columns


@cache
def arguments(function, fmt):
    """First a run that keeps vectors on the usual path. Then all kinds side by side, and every power of two."""
    reaches = STANDARDS[function].reaches
    ends = [end + step for reach in reaches for end in reach.sizes(fmt) for step in (-1, 0, 1)]
    binades = np.arange(0, fmt.overflow_bits, 1 << fmt.mantissa_bits, np.uint64)[:: 1 if EVERYTHING else fmt.bits // 6]
    sizes = np.concatenate([np.array(ends, np.uint64), binades]).astype(fmt.unsigned.dtype)
    seams = np.concatenate([sizes, sizes | fmt.sign_bit]).view(fmt.dtype)
    parts = zip(within_reach(function, fmt, COUNT), pinned_inputs(fmt, len(reaches), COUNT), strict=True)
    columns = [np.concatenate([*pair, np.roll(seams, 77 * k)]) for k, pair in enumerate(parts)]
    return [np.resize(column, len(column) + -len(column) % 16) for column in columns]


def bits(x):
    return x.view(f"u{x.itemsize}").astype(np.uint64)


def signals(x):
    return np.isnan(x) & (bits(x) >> np.finfo(x.dtype).nmant - 1 & 1 == 0)
