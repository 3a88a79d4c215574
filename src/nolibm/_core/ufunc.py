"""Real NumPy ufuncs around compiled loops, through NumPy's C API without a C compiler."""

import ctypes
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_void_p, py_object
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

# Slots of NumPy's ufunc API table, which its ABI fixes.
_REGISTER_LOOP_FOR_TYPE = 2
_REPLACE_LOOP = 30
_FROM_FUNC_AND_DATA_AND_SIGNATURE = 31
_CALLING_LOOPS = {"d": 5, "f": 6, "g": 7, "ff": 14, "dd": 15}  # by the arguments of the C function that they call
_NO_IDENTITY = -1
_FIRST_USER_TYPE = 256


class _Head(ctypes.Structure):
    """The start of NumPy's PyUFuncObject, which its ABI fixes too. A ufunc releases its `obj` when it is freed."""

    _fields_ = (
        ("python", ctypes.c_byte * object.__basicsize__),
        ("counts_and_identity", c_int * 4),
        ("functions_and_data", c_void_p * 2),
        ("ntypes_and_reserved", c_int * 2),
        ("name_types_doc_and_ptr", c_void_p * 4),
        ("obj", c_void_p),
    )


def make_ufunc(
    name: str,
    loop: int,
    dtypes: Sequence[np.dtype[Any]],
    inputs: int,
    owner: object,
    context: int | None = None,
    signature: bytes | None = None,
) -> np.ufunc:
    """A ufunc with one loop, for these input and then output dtypes. `owner` lives as long as it does.

    A generalised ufunc has the `signature` of its core axes.
    """
    numbers = [dtype.num for dtype in dtypes]
    user_types = {number for number in numbers if number >= _FIRST_USER_TYPE}  # those of ml_dtypes
    loops, data = (c_void_p * 1)(loop), (c_void_p * 1)(context)
    types = bytes(0 if user_types else number for number in numbers)
    label = name.encode("ascii", "replace")
    parameters = c_void_p, c_void_p, c_char_p, *[c_int] * 4, c_char_p, c_char_p, c_int, c_char_p
    create = _api(_FROM_FUNC_AND_DATA_AND_SIGNATURE, py_object, *parameters)
    loop_count = 0 if user_types else 1  # a loop for those is registered below
    ufunc = create(loops, data, types, loop_count, inputs, len(dtypes) - inputs, _NO_IDENTITY, label, b"", 0, signature)
    borrowed = owner, loops, data, types, label  # NumPy keeps bare pointers into these
    ctypes.pythonapi.Py_IncRef(py_object(borrowed))
    _Head.from_address(id(ufunc)).obj = id(borrowed)
    register = _api(_REGISTER_LOOP_FOR_TYPE, c_int, py_object, c_int, c_void_p, c_void_p, c_void_p)
    for number in user_types:
        register(ufunc, number, loop, (c_int * len(numbers))(*numbers), None)
    return cast(np.ufunc, ufunc)


def from_c_function(function: Any, dtype: np.dtype[Any], inputs: int = 1) -> np.ufunc:
    """A ufunc that calls a ctypes function of one or two floats on each element."""
    loop, address = api_table()[_CALLING_LOOPS[dtype.char * inputs]], ctypes.cast(function, c_void_p).value
    return make_ufunc(function.__name__, loop, [dtype] * (inputs + 1), inputs, function, address)


class Loop(NamedTuple):
    """One of a ufunc's inner loops. `types` is as in `ufunc.types`, such as "dd->d"."""

    ufunc: np.ufunc
    types: str

    @property
    def dtypes(self) -> list[np.dtype[Any]]:
        return [np.dtype(letter) for letter in self.types.replace("->", "")]

    def address(self) -> int:
        table = ctypes.cast(_Head.from_address(id(self.ufunc)).functions_and_data[0], ctypes.POINTER(ctypes.c_size_t))
        return int(table[self.ufunc.types.index(self.types)])

    def replace(self, address: int) -> int | None:
        """Make the ufunc run another loop for these types. Returns its former one, if it had any."""
        before, signature = c_void_p(), (c_int * self.ufunc.nargs)(*[dtype.num for dtype in self.dtypes])
        replace = _api(_REPLACE_LOOP, c_int, py_object, c_void_p, c_void_p, c_void_p)
        failed = replace(self.ufunc, address, signature, ctypes.byref(before))
        return None if failed else before.value


@cache
def _api(slot: int, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)(api_table()[slot])


@cache
def api_table(name: str = "_UFUNC_API") -> Any:
    """The addresses in one of NumPy's two API tables."""
    open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    capsule = getattr(cast(Any, np)._core._multiarray_umath, name)
    return ctypes.cast(open_capsule(capsule, None), ctypes.POINTER(c_void_p))
