"""Operands and `out`: their types, promotion, and the checks that come before anything is written."""

import math
import sys
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from nolibm._core.errors import NumberError, OperandError, RequestError
from nolibm._core.formats import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FORMATS,
    OPERAND_TYPES,
    TYPES,
    Array,
    Complex,
    Format,
    Type,
    complex_of,
)
from nolibm._math.functions import FUNCTIONS

# What promotion knows of an operand. Python's own types stand for its numbers, which adopt the others' format.
Kind: TypeAlias = Type | type[int] | type[float] | type[complex]

_EXACT = 1 << FLOAT64.precision  # float64 holds every integer up to here
_OVERLAP_EFFORT = 1000  # candidates that NumPy may try before two arrays are taken to overlap


def as_operand(name: str, x: Any) -> Any:
    """A plain array, unless x is a Python number."""
    if type(x) in (np.ndarray, float, int, complex):
        return x
    try:
        array = np.asarray(x)
        if isinstance(x, list | tuple) and array.dtype == object and all(map(is_number, array.flat)):
            needs_every_digit = name in FUNCTIONS and FUNCTIONS[name].needs_every_digit
            if needs_every_digit and any(is_rounded(n, FLOAT64) for n in array.flat):
                raise too_many_digits(name)
            return array.astype(complex if complex in map(type, array.flat) else float)  # for integers beyond 64 bits
    except (ValueError, OverflowError) as error:
        raise OperandError(f"{name} cannot make an array of this {type(x).__name__}: {error}") from None
    return array


def is_rounded(number: float, fmt: Format) -> bool:
    """Whether it is a Python integer that the format does not hold."""
    return type(number) is int and (number.bit_length() > fmt.emax + 1 or fmt.round(number) != number)


def too_many_digits(name: str) -> OperandError:
    return OperandError(
        f"{name} depends on every digit of this Python integer, which neither float64 nor the call's integer types "
        "hold; pass it as np.int64 or np.uint64 if it fits, or as a float to accept the rounding"
    )


def kind_of(name: str, key: Any) -> Kind:
    """The kind for a dtype, or for the type of a Python number."""
    if key is int or key is float or key is complex:
        return key
    if key.kind == "c" and key.name not in OPERAND_TYPES:
        raise OperandError(f"{name} takes no {key}; nolibm's complex types are complex64 and complex128")
    return OPERAND_TYPES.get(key.name) or type_of(name, key)


def is_complex(kind: Kind) -> bool:
    return kind is complex or isinstance(kind, Complex)


def type_of(name: str, key: Any) -> Type:
    """The type for a dtype, which must be real."""
    if key.name in TYPES:
        return TYPES[key.name]
    what = {"c": f"complex numbers ({key})", "O": "Python objects"}.get(key.kind, "text" if key.kind in "SUT" else key)
    raise OperandError(f"{name} takes real numbers, not {what}; give it {', '.join(FORMATS)} or integers")


def holds(wide: Type, type: Type) -> bool:
    """Whether `wide` has every value of `type`. As in NumPy, float64 is deemed to hold every integer."""
    if isinstance(wide, Complex):
        return holds(wide.part, type.part if isinstance(type, Complex) else type)
    if isinstance(type, Complex):
        return False
    if wide is type or wide is FLOAT64 or type.kind == "bool":
        return True
    if not isinstance(wide, Format):
        return type.is_integer and bool(np.can_cast(type.dtype, wide.dtype))
    if isinstance(type, Format):
        return wide.precision >= type.precision and wide.emax >= type.emax
    return wide.precision >= type.bits


def promote(kinds: Sequence[Kind]) -> Format:
    """The format in which a function of such operands is computed: the narrowest that holds them all."""
    types = [kind for kind in kinds if isinstance(kind, Type)]
    formats = [type for type in types if isinstance(type, Format)]
    if not formats and (float in kinds or (int in kinds and not any(type.is_integer for type in types))):
        return FLOAT64
    return next(fmt for fmt in (*formats, FLOAT16, FLOAT32, FLOAT64) if all(holds(fmt, type) for type in types))


def promote_to_complex(kinds: Sequence[Kind]) -> Complex:
    """The narrowest complex type that holds such operands."""
    return complex_of(
        promote([kind.part if isinstance(kind, Complex) else float if kind is complex else kind for kind in kinds])
    )


def convert_number(value: Any, type: Type) -> Array:
    """A Python number, rounded once to a type."""
    if isinstance(type, Complex):
        return (
            np.array([convert_number(part, type.part) for part in (value.real, value.imag)])
            .view(type.dtype)
            .reshape(())
        )
    if type.bits >= 32 and type.kind == "float" and value.__class__ in (float, int) and -_EXACT <= value <= _EXACT:
        return np.asarray(value, type.dtype)
    if isinstance(value, complex):
        raise OperandError(f"arithmetic on the Python numbers gave {value}, where only real numbers will do")
    if type.is_integer and isinstance(value, float):
        raise OperandError(f"arithmetic on the Python integers gave {value}, which is no {type}; pass floats")
    if isinstance(type, Format):
        if isinstance(value, int) and value.bit_length() > FLOAT64.emax + 1:
            raise RequestError(f"an integer of {value.bit_length()} bits is too large for any format")
        rounded = type.round(value)  # NumPy might go through another format, and so round twice
        if abs(value) < math.inf and not math.isfinite(rounded):
            warn_caller(f"a Python number among the operands overflows {type}", RuntimeWarning)
        value = rounded
    try:
        return np.asarray(value, type.dtype)
    except OverflowError:
        raise NumberError(f"the Python integer {value} does not fit {type}") from None


def warn_if_rounded(name: str, x: Array, fmt: Type) -> None:
    """`dtype=` rounds the operand, not the result, which can cost all accuracy. Say so when a value does change."""
    with np.errstate(all="ignore"):
        for part in np.nditer(x, ["external_loop", "buffered", "zerosize_ok"]):
            values: Any = part
            rounded = values.astype(fmt.dtype)
            rounded = rounded if values.dtype.kind == "c" else rounded.real
            if not np.array_equal(rounded.astype(values.dtype), values, equal_nan=True):
                advice = "round the result instead, or convert the operand yourself"
                warn_caller(f"dtype={fmt} rounds {name}'s {x.dtype} operand first; {advice}")
                return


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the nearest line outside nolibm."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("nolibm."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_loosened(functions: Iterable[str]) -> None:
    """Name the functions that cannot be correctly rounded, where that was asked of many at once."""
    warn_caller(f"nolibm has no correctly rounded {', '.join(sorted(functions))}; they keep their default bound")


def as_mask(where: Any) -> Array:
    mask = np.asarray(where)
    if mask.dtype != bool and (isinstance(where, np.ndarray) or mask.dtype.kind not in "iu") and mask.size:
        raise OperandError(f"where= must hold bools, not {mask.dtype}")
    return mask.astype(bool, copy=False)


def as_outputs(name: str, out: Any, types: Sequence[Type]) -> tuple[Array | None, ...]:
    """One array or None for each result, each able to take that result exactly."""
    if out is None:
        return (None,) * len(types)
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != len(types):
        wanted = "one array" if len(types) == 1 else f"a tuple of {len(types)} arrays, one for each result"
        raise RequestError(f"{name}'s out must be {wanted}, not {len(outs)}")
    for array, result in zip(outs, types, strict=True):
        if array is None:
            continue
        if not isinstance(array, np.ndarray):
            raise OperandError(f"out must be a NumPy array of {result}, not a {type(array).__name__} object")
        check_holds(name, array.dtype, result)
        if not array.flags.writeable:
            raise RequestError("out is read-only; pass a writeable array, or none")
    if len(outs) > 1 and any(a is not None and b is not None and overlap(a, b) for a, b in combinations(outs, 2)):
        raise RequestError(f"the arrays of out overlap, so one result of {name} would overwrite another")
    return outs


def check_holds(name: str, out: np.dtype[Any], result: Type) -> None:
    if not _can_take(out, result):
        choices = ", ".join(t.name for t in OPERAND_TYPES.values() if t.kind == result.kind and holds(t, result))
        raise OperandError(f"out is {out}, which cannot hold {name}'s {result} result; use {choices}")


@lru_cache(maxsize=256)
def _can_take(dtype: np.dtype[Any], result: Type) -> bool:
    if dtype.name in TYPES:
        return holds(TYPES[dtype.name], result)
    return dtype.kind in "fc" and bool(np.can_cast(FLOAT32.dtype if result.is_narrow else result.dtype, dtype))


def overlap(a: Array, b: Array) -> bool:
    return bool(np.may_share_memory(a, b, _OVERLAP_EFFORT))  # type: ignore[arg-type, unused-ignore]


def check_shapes(name: str, inputs: Sequence[Array], outs: Sequence[Array | None]) -> None:
    """Name what is wrong with shapes that NumPy has refused."""
    given = [out.shape for out in outs if out is not None]
    try:
        shape = np.broadcast_shapes(*(x.shape for x in inputs))
    except ValueError:
        shapes = " and ".join(str(x.shape) for x in inputs)
        raise RequestError(f"{name} cannot broadcast operands of shapes {shapes} together") from None
    for wanted in given:
        fits = broadcasts_to(shape, wanted)
        if not fits or wanted != given[0]:
            needed = given[0] if fits else shape
            raise RequestError(f"out has shape {wanted}, but {name}'s result has shape {needed}") from None


def broadcasts_to(shape: Sequence[int], target: Sequence[int]) -> bool:
    return len(shape) <= len(target) and all(n in (1, m) for n, m in zip(shape[::-1], target[::-1], strict=False))


def is_number(x: Any) -> bool:
    return type(x) in (int, float, complex)


def types_in(x: Any) -> list[Type]:
    """The type of an array, or the types of a table's columns."""
    dtypes = [x.dtype] if hasattr(type(x), "dtype") else x.dtypes if hasattr(type(x), "dtypes") else []
    names = (str(getattr(dtype, "numpy_dtype", dtype)).removeprefix("torch.") for dtype in dtypes)
    return [OPERAND_TYPES[name] for name in names if name in OPERAND_TYPES]


def likely_kind(x: Any) -> Kind:
    """A guess at any operand's kind, which is enough to trace a fused function and so to count its results."""
    return type(x) if is_number(x) else BOOL if type(x) is bool else [*types_in(x), FLOAT64][0]
