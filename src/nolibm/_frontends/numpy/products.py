"""Inner loops for NumPy's `matmul`, `vecdot`, `matvec` and `vecmat`.

A small product is planned and run in machine code, since Python would take longer than it does. A large one goes to
Python, which shares it among threads. So does the rare one that may have overflowed or been invalid, to find out which.
"""

import ctypes
from functools import cache, partial
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.products.small import Sizes, SmallProduct, Stack
from nolibm._codegen.llvm.products.vectors import Vectors
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Module, Register, foreign_call
from nolibm._codegen.llvm.words import Word, both, on_stack
from nolibm._core.formats import Array, Format
from nolibm._frontends.numpy.flagged import INVALID, OVERFLOW, raise_flags
from nolibm._frontends.numpy.lazy import call_python, lazy_loop, place_for_ever
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.matmul import multiply
from nolibm._runtime.products import product_kernel

_SMALL = 1 << 23  # multiply-adds, which take some tenths of a millisecond
_READING = 8  # the multiply-adds that reading an element is worth


class _Signature(NamedTuple):
    """Where a loop's arguments hold the rows, terms and columns, and each operand's two strides. None means 1 or 0."""

    sizes: tuple[int | None, ...]
    strides: tuple[int | None, ...]


SIGNATURES = {
    "matmul": _Signature((1, 2, 3), (3, 4, 5, 6, 7, 8)),
    "vecdot": _Signature((None, 1, None), (None, 3, 4, None, None, None)),
    "matvec": _Signature((1, 2, None), (3, 4, 5, None, 6, None)),
    "vecmat": _Signature((None, 1, 2), (None, 3, 4, 5, None, 6)),
}
# What Python is told: four sizes, then the address and three strides of each operand, and last a word for its answer.
_Call = ctypes.c_int64 * 17


@cache
def product_loop(name: str, fmt: Format) -> int:
    """The address of the loop for one of the ufuncs."""

    def compile_loop() -> int:
        product, vectors = product_kernel(fmt)
        kernel = Kernel.of_text(_loop_module(SIGNATURES[name], vectors), "loop")
        return place_for_ever(kernel, {"product": product.address}, partial(_in_python, fmt))

    return lazy_loop(compile_loop)


def _loop_module(signature: _Signature, vectors: Vectors) -> Module:
    module = Module(vectors.machine.triple, "nounwind")
    code = module.function(f"void @loop({LOOP_PARAMETERS})")
    code.do("%sink = alloca double")
    call, small = on_stack(code, ctypes.sizeof(_Call)), SmallProduct(code, vectors)

    def read(array: str, k: int | None, absent: int = 0) -> Word:
        return Word(code, absent if k is None else code.word(array, k))

    sizes = Sizes(read("%count", 0), *(read("%count", k, 1) for k in signature.sizes))
    inner = [read("%strides", k) for k in signature.strides]
    a, b, out = (Stack(read("%pointers", k), read("%strides", k), *inner[2 * k : 2 * k + 2]) for k in range(3))
    if not vectors.stored.is_narrow:
        is_contiguous = code.let(f"or i1 {out.columns.equals(vectors.size)}, {sizes.columns.equals(1)}")
        with code.when(both(code, _is_small(sizes), is_contiguous, *(size > 0 for size in sizes))):
            scratch = Word(code, foreign_call(code, code.address("PyMem_RawMalloc"), "i64", f"i64 {small.room}"))
            with code.when(scratch.differs(0)):
                suspicion = small.run(code.address("product"), sizes, a, b, out, scratch)
                foreign_call(code, code.address("PyMem_RawFree"), "void", f"i64 {scratch}")
                with code.when(suspicion.equals(0)):
                    code.give("void")
    words = [*sizes, *a, *b, *out]
    for k, word in enumerate(words):
        call[k] = word
    call[len(words)] = 0
    with in_default_mode(code, vectors.machine):
        call_python(code, call.name)
    raise_flags(code, code.spread(code.convert("trunc", Register("i64", 0, call[len(words)].name), "i8"), 1))
    code.do("ret void")
    return module


def _is_small(sizes: Sizes) -> str:
    work = sizes.matrices.at_most(_SMALL)
    for size in (sizes.rows + _READING, sizes.depth, sizes.columns + _READING):
        work = (work * size.at_most(_SMALL)).at_most(_SMALL)
    return work < _SMALL


def _in_python(fmt: Format, address: int) -> None:
    call = _Call.from_address(address)
    matrices, rows, depth, columns, *words = call
    shapes = (matrices, rows, depth), (matrices, depth, columns), (matrices, rows, columns)
    a, b, out = (_view(fmt, shape, *words[4 * k : 4 * k + 4]) for k, shape in enumerate(shapes))
    suspicion = ctypes.c_int64(fmt.is_narrow)  # the rounding to a narrow format may overflow too
    if (result := multiply(fmt, a, b, None, out, ctypes.addressof(suspicion))) is not out:
        out[...] = result
    if suspicion.value:
        call[-1] = _exceptions(a, b, result)


def _view(fmt: Format, shape: tuple[int, ...], start: int, *strides: int) -> Array:
    interface = {"version": 3, "typestr": fmt.dtype.str, "shape": shape, "strides": strides, "data": (start, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _exceptions(a: Array, b: Array, result: Array) -> int:
    """A result is invalid if it is NaN and no term is. It has overflowed if its terms are finite and it is not."""

    def terms_are(left: Array, right: Array) -> Array:
        return np.logical_and(left.all(2, keepdims=True), right.all(1, keepdims=True))

    if (finite := np.isfinite(result)).all():
        return 0
    is_invalid = (np.isnan(result) & terms_are(~np.isnan(a), ~np.isnan(b))).any()
    has_overflowed = (~finite & terms_are(np.isfinite(a), np.isfinite(b))).any()
    return (INVALID if is_invalid else 0) | (OVERFLOW if has_overflowed else 0)
