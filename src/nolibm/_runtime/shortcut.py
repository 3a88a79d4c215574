"""A shortcut: a built-in function, compiled for one form of call, that takes small arrays straight to a kernel's loop.

A ufunc call costs a third of a microsecond before its loop starts, and Python's own checks as much again. A shortcut
makes those checks in machine code, on the structures that CPython's and NumPy's ABIs fix. Whatever does not pass them
goes to a fallback, so it changes no result and no error.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.text import Builder, Module, foreign_call
from nolibm._core.formats import FLOAT32, FLOAT64, Type
from nolibm._core.ufunc import api_table
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.plan import Plan
from nolibm._runtime.scheduler import LARGE

_BODY = object.__basicsize__  # an object's own fields start here, just after its type
_DATA, _RANK, _SHAPE, _STRIDES, _DTYPE, _FLAGS = (_BODY + 8 * k for k in (0, 1, 2, 3, 5, 6))  # of an array
_CONTIGUOUS, _WRITEABLE, _WARNS_ON_WRITE = 1, 0x400, 1 << 31
_RETURN_ARRAY, _NEW_ARRAY = 76, 94  # slots of NumPy's array API
_FASTCALL, _EQUAL = 0x80, 2
_HOLDS_THE_GIL = 500  # elements, as in NumPy


class _Method(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


class CallForm(NamedTuple):
    """The arguments are the operands, `out`, some options that must be these very objects, and a dict of others."""

    operands: tuple[type, ...]  # each is ndarray, float or float64
    out: type
    options: tuple[Any, ...]
    more: dict[str, Any]


def can_serve(plan: Plan, operands: Sequence[Any], out: Any) -> bool:
    """Arrays must have the kernel's own dtypes. A Python float may be rounded to float32."""

    def passes(x: Any, type: Type) -> bool:
        if x.__class__ is np.ndarray:
            return x.dtype is type.dtype and x.size < LARGE
        return (x.__class__, type) in ((float, FLOAT64), (float, FLOAT32), (np.float64, FLOAT64))

    if out is not None:
        outs = out if type(out) is tuple and len(out) > 1 else (out,)
        if [type(y) for y in outs] != [np.ndarray] * len(plan.outputs) or not all(map(passes, outs, plan.outputs)):
            return False
    return all(map(passes, operands, plan.inputs))


def make_shortcut(plan: Plan, form: CallForm, fallback: Callable[..., Any]) -> Callable[..., Any]:
    module = Module(host().triple, "nounwind")
    writer = _Writer(module.function("ptr @shortcut(ptr %self, ptr %arguments, i64 %count)"), plan, form, fallback)
    writer.write()
    code = Kernel.of_text(module, "shortcut").place(writer.addresses)
    method = _Method(b"shortcut", code.address, _FASTCALL, None)
    held = method, code, plan, form, fallback  # everything whose address the code holds
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    new_function = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    return cast(Callable[..., Any], new_function(ctypes.addressof(method), held, None))


class _Writer:
    def __init__(self, code: Builder, plan: Plan, form: CallForm, fallback: Callable[..., Any]) -> None:
        self.code, self.plan, self.form, self.fallback = code, plan, form, fallback
        self.types = (*plan.inputs, *plan.outputs)
        self.pointers, self.strides, self.numbers = (code.let(f"alloca [{len(self.types)} x i64]") for _ in range(3))
        self.size = code.let("alloca i64")
        self.rank, self.shape = "0", "null"
        self.addresses: dict[str, int] = {}

    def _address(self, address: int) -> str:
        """Each use has a name of its own, so the code is the same for every function with such operands."""
        name = str(len(self.addresses))
        self.addresses[name] = address
        return self.code.address(name)

    def _at(self, thing: object) -> str:
        return self.code.let(f"inttoptr i64 {self._address(id(thing))} to ptr")

    def write(self) -> None:
        code, form, count = self.code, self.form, len(self.form.operands)
        *operands, out = (code.word("%arguments", k, "ptr") for k in range(count + 1))
        *options, more = (code.word("%arguments", count + 1 + k, "ptr") for k in range(len(form.options) + 1))
        for given, wanted in zip(options, form.options, strict=True):
            self._require(f"icmp eq ptr {given}, {self._at(wanted)}")
        self._require_equal(more, form.more)
        for x, kind in zip([*operands, out], [*form.operands, form.out], strict=True):
            self._require_type(x, kind)
        arrays = {k: x for k, x in enumerate(operands) if form.operands[k] is np.ndarray}
        outs = self._unpack(out)
        size = self._measure(next(iter([*arrays.values(), *outs]), None))
        for k, x in enumerate(operands):
            self._place(k, *(self._array(k, x, strided=not outs) if k in arrays else self._number(k, x)))
        for k, y in enumerate(outs, count):
            self._place(k, *self._array(k, y, strided=False))
            flags = code.let(f"and i32 {code.field(y, _FLAGS, 'i32')}, {_WRITEABLE | _WARNS_ON_WRITE}")
            self._require(f"icmp eq i32 {flags}, {_WRITEABLE}")
            for other in (*arrays, *range(count, k)):
                self._require_apart(k, other, size, in_place=other < count)
        new = [] if outs else self._allocate()
        self._run(size)
        code.do(f"ret ptr {self._results(new) if new else self._owned(out)}")
        code.start("fallback")
        arguments = f"ptr {self._at(self.fallback)}", "ptr %arguments", "i64 %count", "ptr null"
        code.do(f"ret ptr {self._python('PyObject_Vectorcall', 'ptr', *arguments)}")

    def _python(self, name: str, result: str, *arguments: str) -> str:
        address = ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value
        return foreign_call(self.code, self._address(address or 0), result, *arguments)

    def _numpy(self, slot: int, *arguments: str) -> str:
        return foreign_call(self.code, self._address(api_table("_ARRAY_API")[slot]), "ptr", *arguments)

    def _owned(self, thing: str) -> str:
        self._python("Py_IncRef", "void", f"ptr {thing}")
        return thing

    def _require(self, test: str) -> None:
        self.code.require(self.code.let(test), "fallback")

    def _require_type(self, thing: str, kind: type) -> None:
        self._require(f"icmp eq ptr {self.code.field(thing, _BODY - 8)}, {self._at(kind)}")

    def _require_equal(self, given: str, wanted: dict[str, Any]) -> None:
        self._require(f"icmp eq i64 {self._python('PyDict_Size', 'i64', f'ptr {given}')}, {len(wanted)}")
        if wanted:
            arguments = f"ptr {given}", f"ptr {self._at(wanted)}", f"i32 {_EQUAL}"
            same = self._python("PyObject_RichCompareBool", "i32", *arguments)
            self._python("PyErr_Clear", "void")  # as when an array is compared
            self._require(f"icmp eq i32 {same}, 1")

    def _unpack(self, out: str) -> list[str]:
        if self.form.out is not tuple:
            return [out] if self.form.out is np.ndarray else []
        self._require(f"icmp eq i64 {self._python('PyTuple_Size', 'i64', f'ptr {out}')}, {len(self.plan.outputs)}")
        outs = [self._python("PyTuple_GetItem", "ptr", f"ptr {out}", f"i64 {k}") for k in range(len(self.plan.outputs))]
        for y in outs:
            self._require_type(y, np.ndarray)
        return outs

    def _measure(self, model: str | None) -> str:
        """Every array must have the shape of the first. Returns its size."""
        code = self.code
        if model:
            self.rank, self.shape = code.field(model, _RANK, "i32"), code.field(model, _SHAPE)
        code.store_product(self.size, self.shape, code.let(f"zext i32 {self.rank} to i64"))
        size = code.word(self.size)
        self._require(f"icmp ult i64 {size}, {LARGE}")
        return size

    def _array(self, k: int, x: str, *, strided: bool) -> tuple[str, str]:
        """The address and stride of an array, which must be contiguous or, where `strided` allows it, have one axis."""
        code, dtype = self.code, self.types[k].dtype
        self._require(f"icmp eq ptr {code.field(x, _DTYPE)}, {self._at(dtype)}")
        self._require(f"icmp eq i32 {code.field(x, _RANK, 'i32')}, {self.rank}")
        with code.each(code.let(f"zext i32 {self.rank} to i64")) as axis:
            self._require(f"icmp eq i64 {code.word(code.field(x, _SHAPE), axis)}, {code.word(self.shape, axis)}")
        code.set_word(self.strides, k, dtype.itemsize)
        contiguous = code.let(f"and i32 {code.field(x, _FLAGS, 'i32')}, {_CONTIGUOUS}")
        with code.when(code.let(f"icmp eq i32 {contiguous}, 0")):
            self._require(f"icmp eq i32 {self.rank}, {1 if strided else -1}")
            code.set_word(self.strides, k, code.word(code.field(x, _STRIDES)))
        return code.field(x, _DATA), code.word(self.strides, k)

    def _number(self, k: int, x: str) -> tuple[str, str]:
        """The address and stride of a Python float.

        Integer arithmetic rounds it to float32, so that the floating-point mode does not matter; it must then lie in
        the normal range.
        """
        code, bits, place = self.code, self.code.field(x, _BODY, "i64"), self.code.offset(self.numbers, "i64", k)
        if self.types[k] is FLOAT64:
            code.do(f"store i64 {bits}, ptr {place}")
            return place, "0"
        dropped, size = FLOAT64.precision - FLOAT32.precision, code.let(f"and i64 {bits}, {FLOAT64.sign_bit - 1}")
        low, high = FLOAT64.encode(FLOAT32.smallest_normal), FLOAT64.encode(FLOAT32.largest)
        self._require(f"icmp ule i64 {code.let(f'sub i64 {size}, {low}')}, {high - low}")
        odd = code.let(f"and i64 {code.let(f'lshr i64 {bits}, {dropped}')}, 1")
        raised = code.let(f"add i64 {code.let(f'add i64 {bits}, {odd}')}, {(1 << dropped - 1) - 1}")
        rounded = code.let(f"bitcast i64 {code.let(f'and i64 {raised}, {-(1 << dropped)}')} to double")
        code.do(f"store float {code.let(f'fptrunc double {rounded} to float')}, ptr {place}")
        return place, "0"

    def _place(self, k: int, address: str, stride: str | int) -> None:
        self.code.set_word(self.pointers, k, address, "ptr")
        self.code.set_word(self.strides, k, stride)

    def _require_apart(self, k: int, other: int, size: str, *, in_place: bool) -> None:
        code, widths = self.code, [self.types[each].dtype.itemsize for each in (k, other)]
        starts = [code.word(self.pointers, each) for each in (k, other)]
        lengths = (code.let(f"mul i64 {size}, {width}") for width in widths)
        ends = [code.let(f"add i64 {start}, {length}") for start, length in zip(starts, lengths, strict=True)]
        before = code.let(f"icmp ule i64 {ends[0]}, {starts[1]}")
        after = code.let(f"icmp ule i64 {ends[1]}, {starts[0]}")
        same = code.let(f"icmp eq i64 {starts[0]}, {starts[1]}") if in_place and widths[0] == widths[1] else "false"
        self._require(f"or i1 {code.let(f'or i1 {before}, {after}')}, {same}")

    def _allocate(self) -> list[str]:
        code, made = self.code, list[str]()
        for k, type in enumerate(self.plan.outputs, len(self.plan.inputs)):
            kind = f"ptr {self._at(np.ndarray)}", f"ptr {self._owned(self._at(type.dtype))}"
            layout = f"i32 {self.rank}", f"ptr {self.shape}", "ptr null", "ptr null", "i32 0", "ptr null"
            array = self._numpy(_NEW_ARRAY, *kind, *layout)
            self._return_if_null(array, made)
            self._place(k, code.field(array, _DATA), type.dtype.itemsize)
            made.append(array)
        return made

    def _return_if_null(self, thing: str, owned: Sequence[str]) -> None:
        """Python has set its MemoryError."""
        with self.code.when(self.code.let(f"icmp eq ptr {thing}, null")):
            for each in owned:
                self._python("Py_DecRef", "void", f"ptr {each}")
            self.code.give("ptr null")

    def _run(self, size: str) -> None:
        code, arguments = self.code, [f"ptr {each}" for each in (self.pointers, self.size, self.strides, "null")]
        long = code.let(f"icmp ugt i64 {size}, {_HOLDS_THE_GIL}")
        with code.either(long) as otherwise:
            state = self._python("PyEval_SaveThread", "ptr")
            foreign_call(code, self._address(self.plan.kernel.address), "void", *arguments)
            self._python("PyEval_RestoreThread", "void", f"ptr {state}")
            otherwise()
            foreign_call(code, self._address(self.plan.kernel.address), "void", *arguments)

    def _results(self, arrays: list[str]) -> str:
        """An array with no axis becomes a scalar."""
        if len(arrays) == 1:
            return self._numpy(_RETURN_ARRAY, f"ptr {arrays[0]}")
        results = self._python("PyTuple_New", "ptr", f"i64 {len(arrays)}")
        self._return_if_null(results, arrays)
        for k, array in enumerate(arrays):
            result = self._numpy(_RETURN_ARRAY, f"ptr {array}")
            self._return_if_null(result, [results, *arrays[k + 1 :]])
            self._python("PyTuple_SetItem", "i32", f"ptr {results}", f"i64 {k}", f"ptr {result}")
        return results
