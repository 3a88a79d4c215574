"""`out=` and `where=`, and the memory that a call touches."""

import ctypes
import mmap
import sys
import tracemalloc

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._core.formats import FORMATS


def test_out_is_filled_and_returned():
    x = mixed("float32")
    for out in (np.empty_like(x), np.empty(2000, "f4")[::-2], np.empty(1000, ">f4"), np.empty((2, 1000), "f4")):
        assert nolibm.sin(x, out) is out
        assert nolibm.sin(x, out=(out,)) is out
        assert_same_bits(out.astype("f4"), np.broadcast_to(nolibm.sin(x), out.shape))


@pytest.mark.parametrize("size", [10, 5000, 1 << 19])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_arrays_at_odd_addresses(dtype, size):
    aligned = mixed(dtype, size + 1)
    x, out = (np.frombuffer(bytearray(b"." + aligned.tobytes()), dtype, offset=1) for _ in range(2))
    expected = nolibm.exp2(aligned)
    assert nolibm.exp2(x, out=out, threads=2) is out
    assert_same_bits(out.copy(), expected)
    assert_same_bits(nolibm.exp2(x[:-1], out=x[1:]).copy(), expected[:-1])
    wide = np.frombuffer(bytearray(8 * out.size + 1), "f8", offset=1)
    nolibm.fuse(lambda a, n: (a.astype("f8") * n, a > 0))(out, np.int8(1), out=(wide, np.empty(out.size, bool)))
    assert_same_bits(wide.astype(dtype), expected)


def test_a_wider_out_takes_the_result_exactly():
    x = mixed("float32")
    assert_same_bits(nolibm.sin(x, out=np.empty(1000)).astype("f4"), nolibm.sin(x))


def test_a_pair_of_results():
    x = mixed("float64")
    expected, z = nolibm.sincos(x), np.empty(1000, complex)
    nolibm.sincos(x, out=(z.imag, z.real))
    assert_same_bits((z.imag, z.real), expected)
    assert_same_bits(nolibm.sincos(x, out=(None, x)), expected)
    for wrong, message in [(x, "tuple of 2"), ((x, x), "overlap"), ((x, np.empty(3)), "shape")]:
        with pytest.raises(ValueError, match=message):
            nolibm.sincos(x, out=wrong)
    assert_same_bits(x, expected[1])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("size", [4, 1 << 20])
@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda n: np.zeros(n, "float32"), TypeError, "float32, which cannot hold .* float64 result; use float64"),
        (lambda n: np.zeros(n, "int64"), TypeError, "cannot hold"),
        (lambda n: np.zeros(n, "bfloat16"), TypeError, "cannot hold"),
        (lambda n: np.zeros(n + 1), ValueError, "out has shape"),
        (lambda n: np.zeros(1), ValueError, "out has shape"),
        (lambda n: read_only(np.zeros(n)), ValueError, "read-only"),
        (lambda n: [0.0] * 4, TypeError, "NumPy array"),
    ],
)
def test_a_wrong_out_is_refused_and_untouched(size, make, error, message):
    x, out = np.ones(size), make(size)
    nolibm.pow(nolibm.sin(x[:2]), x[:2])  # so that the short way is open
    for call in (lambda: nolibm.sin(x, out=out), lambda: nolibm.pow(x, x, out=out), lambda: nolibm.pow(x, 2, out)):
        with pytest.raises(error, match=message):
            call()
    assert not np.any(out)


views = st.tuples(st.integers(0, 300), st.sampled_from([1, 1, 2, 3, -1, -2]))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(views, views, st.integers(0, 700))
def test_overlap_acts_as_if_the_input_were_read_first(source, target, length):
    memory = mixed("float32", 6000)
    x, out = (memory[2000 + start :: step][:length] for start, step in (source, target))
    expected = nolibm.sin(x.copy())
    assert_same_bits(nolibm.sin(x, out=out), expected)


@pytest.mark.parametrize("size", [1000, 1 << 19])
def test_where(size):
    x = mixed("float32", size)
    mask = np.arange(size) % 50 < 30
    assert_same_bits(nolibm.exp2(x, out=np.full_like(x, 7), where=mask), np.where(mask, nolibm.exp2(x), 7))
    assert_same_bits(nolibm.exp2(x, where=mask), np.where(mask, nolibm.exp2(x), 0))
    assert_same_bits(nolibm.exp2(x, out=np.full(size, 0.1), where=mask)[~mask], np.full(size, 0.1)[~mask])
    assert_same_bits(nolibm.exp2(x, out=x.copy(), where=False), x)
    assert nolibm.exp2(3.0, where=[True, False]).tolist() == [8, 0]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("dtype", ["f8", ">f8", "i4", "in place", "strided"])
def test_with_out_extra_memory_does_not_grow(dtype, threads):
    out = np.ones(1 << 21)
    x = out if dtype == "in place" else np.ones(2 * out.size)[::2] if dtype == "strided" else out.astype(dtype)
    nolibm.exp2(x, out=out, threads=threads)
    tracemalloc.start()
    try:
        nolibm.exp2(x, out=out, threads=threads)
        assert tracemalloc.get_traced_memory()[1] < out.nbytes / 20
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("fmt", FORMATS)
def test_no_byte_beyond_an_array_is_touched(fmt):
    def fenced():
        memory = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint8)
        for page in (0, 2):
            address = ctypes.c_void_p(memory.ctypes.data + page * mmap.PAGESIZE)
            assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
        return memory[mmap.PAGESIZE : -mmap.PAGESIZE].view(FORMATS[fmt].dtype)

    x, out = fenced(), fenced()
    x[:] = mixed(x.dtype, x.size)
    expected = nolibm.sin(x)
    for length in range(1, 140):
        for part in (slice(length), slice(-length, None)):
            out[:] = 3
            assert_same_bits(nolibm.sin(x[part], out=out[part]), expected[part])
            assert np.count_nonzero(out == 3) == out.size - length


@pytest.mark.skipif(sys.platform != "linux", reason="needs memory that is committed only when touched")
def test_more_elements_than_int32_counts():
    size = 2**31 + 77
    x = np.zeros(size, np.uint8).view("float8_e5m2")
    x[-1] = 3
    last = np.zeros(1, x.dtype)
    nolibm.exp2(x, out=np.ndarray(size, x.dtype, last, strides=(0,)), threads=1)  # every result lands on one byte
    assert last[0] == 8
