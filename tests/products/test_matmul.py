"""nolibm.matmul: its order of summation, and that nothing else reaches its bits."""

import ctypes
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from emit import loaders
from hypothesis import given, settings
from hypothesis import strategies as st
from products import pinned
from selection import slow

import nolibm
from nolibm._codegen.llvm.jit import link
from nolibm._codegen.llvm.products import ENTRY, product_module
from nolibm._codegen.llvm.products.plan import Way
from nolibm._codegen.llvm.products.vectors import Vectors
from nolibm._codegen.native.processors import choose_machine
from nolibm._core.formats import FORMATS
from nolibm._runtime import products, scheduler
from nolibm._runtime.matmul import layouts
from nolibm._runtime.mode import _exchanger

TESTS = str(Path(__file__).parents[1])


def in_order(row, column):
    """One element as the manual defines it, by MPFR."""
    with gmpy2.ieee(64 if row.dtype == np.float64 else 32):
        terms, runs = list(zip(row.astype(float).tolist(), column.astype(float).tolist(), strict=True)), []
        for first in range(0, len(terms), 256):
            runs.append(gmpy2.mpfr(0))
            for a, b in terms[first : first + 256]:
                runs[-1] = gmpy2.fma(a, b, runs[-1])
        total = float(sum(runs[1:], runs[0]))
    with np.errstate(over="ignore"):
        return np.array(total).astype(row.dtype)


def assert_in_order(result, a, b):
    assert_same_bits(result, np.array([[in_order(row, column) for column in b.T] for row in a]))


def plan_of(a, b):
    return products.Product(FORMATS[a.dtype.name], *layouts(a.shape, a.strides, b.shape, b.strides, max(a.itemsize, 4)))


@pytest.mark.parametrize("name", pinned.HASHES)
def test_the_pinned_products_have_the_order_of_the_manual(name):
    pinned.check([name])
    assert {plan_of(a, b).way for a, b in pinned.cases(name)} == set(Way)
    for a, b in pinned.cases(name):
        assert_in_order(nolibm.matmul(a, b)[::-17, ::-23], a[::-17], b[:, ::-23])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_values_and_the_sign_of_zero(dtype):
    tiny = np.finfo(dtype).smallest_normal
    a, b = mixed(dtype, 9 * 3).reshape(9, 3), mixed(dtype, 3 * 37, seed=1).reshape(3, 37)
    a[0], b[:, 0], b[:, 1] = -tiny, tiny, 0.125  # these give -0 and a subnormal number
    for rows, columns in ((9, 37), (2, 37), (1, 37), (1, 1)):
        for right in (b, np.asfortranarray(b)):
            assert_in_order(nolibm.matmul(a[:rows], right[:, :columns]), a[:rows], b[:, :columns])


def test_the_error_bound_holds_where_a_plain_loop_would_break_it():
    terms, unit = 1 << 16, Fraction(1, 2**24)
    a = np.full(terms, 0.1, np.float32)
    true, steps = terms * Fraction(float(a[0])), 255 + terms // 256
    error, plain = (abs(Fraction(float(y)) - true) for y in (nolibm.matmul(a, np.ones_like(a)), a.cumsum()[-1]))
    assert error <= true * steps * unit / (1 - steps * unit) < plain


LAYOUTS = [
    lambda x: x,
    lambda x: x.mT.copy().mT,
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: np.repeat(x, 2, -1)[..., ::2],
    lambda x: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    lambda x: x.astype(x.dtype.newbyteorder()),
]
SIZES = st.sampled_from([1, 1, 2, 4, 5, 7, 16, 33, 64, 100, 270])
STACKS = st.sampled_from([((), ()), ((), ()), ((3,), ()), ((), (2,)), ((19,), (19,)), ((2, 1), (3,))])


@settings(max_examples=150)
@given(st.sampled_from(["float32", "float64"]), SIZES, SIZES | st.just(600), SIZES, STACKS, st.data())
def test_an_element_depends_on_its_row_and_column_alone(name, rows, terms, columns, stacks, data):
    a, b = pinned.numbers(name, *stacks[0], rows, terms), pinned.numbers(name, *stacks[1], terms, columns)
    left, right = (data.draw(st.sampled_from(LAYOUTS))(x) for x in (a, b))
    result = nolibm.matmul(left, right, threads=data.draw(st.integers(1, 3)))
    alone = nolibm.matmul(a[..., None, None, :], b.mT[..., None, :, :, None], threads=1)  # a stack of dot products
    assert_same_bits(result, alone[..., 0, 0])
    a, b, last = (x.reshape(-1, *x.shape[-2:])[-1] for x in (a, b, result))
    assert_in_order(last[-1:, -1:], a[-1:], b[:, -1:])


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_a_stack_of_transposed_matrices_is_packed_across_its_seams(name):
    """A shared b makes one matrix of the stack, whose strips then end in the middle of a transposed square."""
    b = pinned.numbers(name, 40, 70)
    for rows in range(4, 50):
        a = pinned.numbers(name, 5, 40, rows).mT
        assert_same_bits(nolibm.matmul(a, b), nolibm.matmul(a.copy(), b))


@pytest.mark.parametrize(
    "shapes",
    [
        ((3,), (3,)),
        ((2, 3), (3,)),
        ((3,), (4, 3, 2)),
        ((4, 2, 3), (3,)),
        ((0, 3), (3, 2)),
        ((2, 0), (0, 3)),
        ((0, 2, 3), (3, 2)),
        ((0,), (0,)),
    ],
    ids=str,
)
def test_shapes_are_numpys(shapes):
    a, b = (np.arange(np.prod(shape), dtype=np.float32).reshape(shape) for shape in shapes)
    assert type(nolibm.matmul(a, b)) is type(a @ b)
    assert_same_bits(nolibm.matmul(a, b), a @ b)


def test_types_promote_as_for_the_other_functions():
    assert_same_bits(nolibm.matmul([[1, 2]], [3, 4]), np.array([11.0]))
    assert nolibm.matmul(np.ones(2, "f2"), np.ones(2, "f4")).dtype == np.float32
    assert nolibm.matmul(np.ones(5000, "f2"), np.ones(5000, "f2")) == 5000  # a sum in float16 would stop at 2048


def test_out_may_be_an_operand_strided_or_wider():
    a = pinned.numbers("float32", 300, 300)
    right = nolibm.matmul(a, a)
    for out in (np.empty_like(a), np.empty_like(a).T, np.empty(a.shape)):
        assert nolibm.matmul(a, a, out=out) is out
        assert_same_bits(out, right.astype(out.dtype))
    assert_same_bits(nolibm.matmul(a, a, out=a), right)


@pytest.mark.parametrize(
    ("a", "b", "options", "error", "message"),
    [
        (2.0, np.ones(2), {}, ValueError, "at least one axis"),
        (np.ones((2, 3)), np.ones((2, 3)), {}, ValueError, "a row has 3 terms, and a column 2"),
        (np.ones((2, 2, 2)), np.ones((3, 2, 2)), {}, ValueError, "cannot broadcast"),
        (np.ones((3, 2)), np.ones((2, 2)), {}, ValueError, "out has shape"),
        (np.eye(2), np.eye(2), {"threads": 0}, ValueError, "threads"),
        (np.eye(2), np.eye(2, dtype="U1"), {}, TypeError, "text"),
        (np.eye(2), np.eye(2) * 1j, {}, TypeError, "complex"),
        (np.eye(2), np.ma.masked_equal(np.eye(2), 0), {}, TypeError, "MaskedArray"),
    ],
)
def test_an_error_names_its_cause_and_leaves_out_alone(a, b, options, error, message):
    out = np.full((2, 2), 7.0)
    with pytest.raises(error, match=message):
        nolibm.matmul(a, b, out=out, **options)
    assert (out == 7).all()


def test_a_mode_that_flushes_changes_nothing():
    a, b = np.full((200, 300), 2.0**-140, np.float32), np.ones((300, 200), np.float32)
    right, exchange = nolibm.matmul(a, b), _exchanger()
    usual = exchange(0x9FC0 if products.host().arch == "x86_64" else 1 << 24)
    try:
        result = nolibm.matmul(a, b, threads=2)
    finally:
        exchange(usual)
    assert_same_bits(result, right)
    assert float(right[0, 0]) == 300 * 2.0**-140


def test_a_long_product_returns_to_python_between_jobs(monkeypatch):
    a, jobs, run = pinned.numbers("float32", 301, 301), [], scheduler._job_runner()
    right = nolibm.matmul(a, a, threads=1)
    for module in (scheduler, products):
        monkeypatch.setattr(module, "LONGEST_WORK", 1 << 21)
    monkeypatch.setattr(scheduler, "_job_runner", lambda: lambda job: jobs.append(run(job)))
    assert_same_bits(nolibm.matmul(a, a, threads=2), right)
    assert len(jobs) > 1


def test_callers_on_several_threads_share_the_pool():
    a = pinned.numbers("float64", 200, 200)
    right = nolibm.matmul(a, a, threads=1)
    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(lambda k: np.array_equal(nolibm.matmul(a, a, threads=1 + k % 4), right), range(80)))


def test_the_pool_takes_parts_of_a_job():
    """Each of two parts waits for the other."""
    barrier, met = scheduler.threading.Barrier(2), []

    @ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)
    def loop(*_):
        met.append(barrier.wait(timeout=2))

    for _ in range(5):  # a watcher may be leaving just as a job is posted
        barrier.reset()
        scheduler.run_steps(ctypes.cast(loop, ctypes.c_void_p).value, 2, (), 2, 64, 2, 0)
        if met:
            break
    assert sorted(met) == [0, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="it protects pages through Linux's C library")
@pytest.mark.parametrize("isa", ["avx512", pytest.param("avx2", marks=slow), pytest.param("sse2", marks=slow)])
def test_each_instruction_set_has_the_pinned_bits_and_stays_inside_its_arrays(isa):
    code = """
    import ctypes, mmap, numpy as np, nolibm
    from products import pinned

    def before_a_gap(x):
        size = -(-x.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
        pages = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
        assert not ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages.ctypes.data + size), mmap.PAGESIZE, 0)
        copy = pages[size - x.nbytes : size].view(x.dtype).reshape(x.shape, order="A" if x.flags.carray else "F")
        copy[...] = x
        return copy

    def multiply(a, b):
        out = before_a_gap(np.zeros((len(a), b.shape[1]), a.dtype))
        return nolibm.matmul(before_a_gap(a), before_a_gap(b), out=out, threads=3)

    pinned.check(["float32", "float64", "bfloat16"], multiply)
    """
    run_python(code, NOLIBM_ISA=isa, PYTHONPATH=":".join([TESTS, *sys.path]))


@pytest.mark.parametrize("name", ["float32", pytest.param("float64", marks=slow)])
def test_aarch64_has_the_pinned_bits(name, tmp_path, monkeypatch):
    guest, vectors = loaders.Guest("aarch64"), Vectors(FORMATS[name], choose_machine("aarch64", None))
    image = link(str(product_module(vectors)), ENTRY, vectors.machine)
    kernel, scratch = SimpleNamespace(address=guest.place(image.content) + image.entry), guest.place(bytes(1 << 20))
    monkeypatch.setattr(products, "product_kernel", lambda fmt: (kernel, vectors))
    outs, addresses, found = [], [], []
    for a, b in pinned.cases(name):
        cut = (plan := plan_of(a, b)).cut(1)
        factors = [guest.place(x.tobytes("A")) for x in ((b, a) if plan.swaps else (a, b))]
        outs.append(np.zeros(len(a) * b.shape[1], a.dtype))
        addresses.append(guest.place(outs[-1].tobytes()))
        words = 0, guest.place(bytes(cut.plan)), *factors, addresses[-1], 0, 0, cut.parts, 0, scratch
        start = guest.place(struct.pack("10q", *words))
        guest.calls.append((kernel.address, start, start + 56, 0, start + 64))
    guest.checks.append((None, outs, addresses))
    monkeypatch.setattr(loaders, "assert_same_bits", lambda _, results: found.extend(results))
    guest.check(tmp_path)
    assert pinned.digest(found) == pinned.HASHES[name]
