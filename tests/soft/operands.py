"""Operands that try a float operation's corners: special values, ties, cancellation and both ends of the range."""

import itertools

import numpy as np


def from_bits(fmt, bits):
    return np.asarray(bits, np.uint64).astype(fmt.unsigned.dtype).view(fmt.dtype)


def specials(fmt):
    """Both signs of zero, subnormals, the ends of binades, infinity, and signalling and quiet NaNs."""
    unit, top = 1 << fmt.mantissa_bits, 2 * fmt.bias + 1
    fields = [0, 1, 2, fmt.bias - fmt.precision, fmt.bias - 1, fmt.bias, fmt.bias + fmt.precision, top - 1, top]
    sizes = [field * unit + fraction for field in fields for fraction in (0, 1, unit // 2, unit - 1)]
    return from_bits(fmt, [sign | size for sign in (0, fmt.sign_bit) for size in sizes])


def special_tuples(fmt, arity):
    return list(
        np.array(list(itertools.product(specials(fmt).view(fmt.unsigned.dtype), repeat=arity))).T.copy().view(fmt.dtype)
    )


def patterns(rng, bits, count):
    """Random integers. Three in four have a long run of zeros or ones, which makes exact results, ties and carries."""
    noise = rng.integers(0, 1 << 64, count, np.uint64)
    one = np.uint64(1)
    first, second = ((one << rng.integers(0, bits, count, np.uint64)) - one for _ in range(2))
    kinds = [noise, noise & ~first, noise | first, noise & ~(first ^ second), first ^ second, ~(first ^ second)]
    return np.choose(rng.choice([0, 0, 1, 1, 2, 3, 4, 5], count), kinds) & np.uint64((1 << bits) - 1)


def floats(rng, fmt, fields):
    count, fields = len(fields), np.clip(fields, 0, 2 * fmt.bias + 1).astype(np.uint64)
    signs = rng.integers(0, 2, count, np.uint64) << np.uint64(fmt.bits - 1)
    fractions = patterns(rng, fmt.mantissa_bits, count)
    fractions[::4] &= np.uint64(-1 << (fmt.mantissa_bits - 2) & (1 << 64) - 1)  # in these rows all operands are short
    return from_bits(fmt, signs | fields << np.uint64(fmt.mantissa_bits) | fractions)


def _fields(rng, fmt, count):
    """Anywhere, or near 1, or near either end, or near the least subnormal."""
    centres = [rng.integers(0, 2 * fmt.bias + 2, count), fmt.bias, 0, 2 * fmt.bias, 2 - fmt.precision]
    near = rng.integers(-fmt.precision, fmt.precision + 1, count) >> rng.integers(0, 5, count)
    return np.choose(rng.choice([0, 0, 1, 1, 2, 3, 4], count), centres) + near


def _nudged(rng, fmt, x):
    steps = rng.integers(-3, 4, len(x)) << (rng.integers(0, fmt.precision, len(x)) * rng.integers(0, 2, len(x)))
    return from_bits(fmt, x.view(fmt.unsigned.dtype).astype(np.uint64) + steps.view(np.uint64))


def operands(op, fmt, count, seed):
    """The exponents are chosen so that the result too lies anywhere, near 1, or near either end."""
    rng = np.random.default_rng(seed)
    first, result = _fields(rng, fmt, count), _fields(rng, fmt, count)
    gap = rng.integers(-3 * fmt.precision, 3 * fmt.precision, count) >> rng.integers(0, 7, count)
    a, related = floats(rng, fmt, first), rng.random(count) < 0.3
    with np.errstate(all="ignore"):
        if op in ("mul", "fma"):
            b = floats(rng, fmt, result - first + fmt.bias)
            c = np.where(related, _nudged(rng, fmt, -a * b), floats(rng, fmt, result + gap))
            return [a, b, c] if op == "fma" else [a, b]
        if op == "div":
            b = floats(rng, fmt, first - result + fmt.bias)
            return [np.where(related, _nudged(rng, fmt, b * floats(rng, fmt, result)), a), b]
        if op == "sqrt":
            root = floats(rng, fmt, (first + fmt.bias) // 2)
            return [np.where(related, _nudged(rng, fmt, root * _nudged(rng, fmt, root)), np.where(gap > 40, a, abs(a)))]
        return [a, np.where(related, _nudged(rng, fmt, -a), floats(rng, fmt, first + gap))]
