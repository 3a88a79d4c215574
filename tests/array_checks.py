"""Shared by the tests of arrays, fused functions and integrations."""

import os
import subprocess
import sys
import textwrap

import ml_dtypes  # noqa: F401 (it registers its dtypes under their names)
import numpy as np


def assert_same_bits(actual, expected):
    """Equal dtypes, shapes and bits, except that any NaN matches any other."""
    if isinstance(expected, tuple):
        assert isinstance(actual, tuple)
        for one, other in zip(actual, expected, strict=True):
            assert_same_bits(one, other)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    with np.errstate(all="ignore"):
        patterns = (np.where(x != x, 0x7F, x.view(f"u{x.itemsize}")) for x in (actual, expected))
        np.testing.assert_array_equal(actual != actual, expected != expected)
        np.testing.assert_array_equal(*patterns)


def mixed(dtype, size=1000, seed=0):
    """Ordinary values, with special ones and arbitrary bit patterns in the neighbouring lanes."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    x = np.frombuffer(random.bytes(size * dtype.itemsize), dtype).copy()
    if dtype.kind in "biu":
        return x.view(np.uint8) > 127 if dtype.kind == "b" else x
    x[::2] = random.uniform(-4, 4, x[::2].size)
    x[1::7] = random.choice([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0], x[1::7].size)
    return x


def run_python(code, *arguments, **environment):
    """What a fresh interpreter prints."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout
