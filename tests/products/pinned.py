"""Products whose bits never change. This needs no test tools, so that it also runs on other systems."""

import hashlib
from itertools import product

import numpy as np

import nolibm
from nolibm._analysis.hashes.inputs import noise
from nolibm._core.formats import FORMATS

# Rows, terms and columns. Between them they take every way through the kernel, with whole and ragged tiles.
SHAPES = (1, 4500, 1), (1, 4200, 19), (3, 531, 70), (37, 300, 1), (53, 270, 75), (6, 5, 300), (8, 64, 32)
HASHES = {
    "float32": "aef822e49685b986",
    "float64": "8277c78f5540b695",
    "float16": "75b97fbe4e4dbc7b",
    "bfloat16": "28e522a7cd388eea",
}


def numbers(name, *shape):
    """Numbers that fill their format's digits, of sizes up to 8."""
    fmt, words = FORMATS[name], noise(f"{name} {shape}", int(np.prod(shape)))
    digits = words.view(np.int64) >> (64 - fmt.precision)
    return np.ldexp(digits, (words & 7).astype(np.int32) - fmt.precision - 3).astype(fmt.dtype).reshape(shape)


def cases(name):
    """Pairs of operands, each laid out by rows and by columns."""
    for (rows, terms, columns), (left, right) in product(SHAPES, product("CF", repeat=2)):
        yield numbers(name, rows, terms).copy(left), numbers(name, terms, columns).copy(right)


def digest(results):
    return hashlib.sha256(b"".join(y.tobytes() for y in results)).hexdigest()[:16]


def check(names=HASHES, multiply=nolibm.matmul):
    found = {name: digest(multiply(a, b) for a, b in cases(name)) for name in names}
    assert found == {name: HASHES[name] for name in names}, found
