"""The scalar types of a graph, and exact rounding to the float formats."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from nolibm._core.errors import RequestError
from nolibm._core.locking import COMPILE_LOCK, cached_property

if TYPE_CHECKING:
    from numbers import Rational

Array: TypeAlias = np.ndarray[Any, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Type:
    """A scalar type, under NumPy's name. There is one instance of each."""

    name: str
    kind: Literal["bool", "int", "uint", "float", "complex"]
    bits: int

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name.upper()

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def is_narrow(self) -> bool:
        """Whether this is a float format that is only stored, and computed in float32."""
        return self.kind == "float" and self.bits < 32

    @property
    def unsigned(self) -> Type:
        return TYPES[f"uint{self.bits}"]

    @property
    def signed(self) -> Type:
        return TYPES[f"int{self.bits}"]

    @property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        if hasattr(np, self.name):
            return np.dtype(self.name)
        with COMPILE_LOCK:
            import ml_dtypes

        scalar: type[np.generic] = getattr(ml_dtypes, self.name)
        return np.dtype(scalar)

    def encode(self, value: float) -> int:
        """The bit pattern of a value that this type holds. Integers wrap."""
        if value != int(value):
            raise RequestError(f"{value!r} is not an integer, so it is no {self} constant")
        return int(value) % (1 << self.bits)

    def decode(self, bits: int) -> float:
        """The value of a bit pattern."""
        return bits - (1 << self.bits) if self.kind == "int" and bits & self.sign_bit else bits


@dataclass(frozen=True, repr=False, eq=False)
class Format(Type):
    """A binary floating-point format.

    One without infinities (float8_e4m3fn) spends its top exponent on numbers, and overflows to NaN.
    """

    precision: int
    has_infinity: bool = True

    @property
    def mantissa_bits(self) -> int:
        return self.precision - 1

    @property
    def bias(self) -> int:
        return (1 << (self.bits - self.precision - 1)) - 1

    @property
    def emin(self) -> int:
        return 1 - self.bias

    @property
    def emax(self) -> int:
        return self.bias if self.has_infinity else self.bias + 1

    @property
    def overflow_bits(self) -> int:
        """The pattern after the largest number: infinity, or NaN where there is none."""
        return self.sign_bit - (1 << self.mantissa_bits if self.has_infinity else 1)

    @property
    def nan_bits(self) -> int:
        return self.overflow_bits | 1 << (self.mantissa_bits - 1)

    @property
    def largest(self) -> float:
        return self.decode(self.overflow_bits - 1)

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1.0, self.emin)

    @property
    def smallest(self) -> float:
        return math.ldexp(1.0, self.emin - self.mantissa_bits)

    def round(self, value: float | Rational | Any) -> float:
        """Round once, to nearest even. Takes anything with `as_integer_ratio`: int, float, Fraction, mpfr."""
        return self.decode(self._nearest_bits(value))

    def encode(self, value: float) -> int:
        return self._exact_bits(value) if value else self._nearest_bits(value)  # a cache takes both zeros for one

    @lru_cache(maxsize=1 << 14)  # noqa: B019 (a format lives for ever anyway)
    def _exact_bits(self, value: float) -> int:
        bits = self._nearest_bits(value)
        if value == value and self.decode(bits) != value:
            raise RequestError(f"{value!r} is not exact in {self}; round it first")
        return bits

    def decode(self, bits: int) -> float:
        magnitude = bits & (self.sign_bit - 1)
        if magnitude >= self.overflow_bits:
            value = math.inf if magnitude == self.overflow_bits and self.has_infinity else math.nan
        else:
            binade = max((magnitude >> self.mantissa_bits) - 1, 0)
            value = math.ldexp(magnitude - (binade << self.mantissa_bits), binade + self.emin - self.mantissa_bits)
        return -value if bits & self.sign_bit else value

    def _nearest_bits(self, value: Any) -> int:
        if value != value:
            return self.nan_bits
        if value == 0:
            return self.sign_bit if math.copysign(1.0, value) < 0 else 0
        sign = self.sign_bit if value < 0 else 0
        if value in (math.inf, -math.inf):
            return sign | self.overflow_bits
        top, bottom = (abs(int(part)) for part in value.as_integer_ratio())
        exponent = top.bit_length() - bottom.bit_length()
        exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
        exponent = max(exponent, self.emin)
        shift = self.mantissa_bits - exponent
        top, bottom = top << max(shift, 0), bottom << max(-shift, 0)
        mantissa, rest = divmod(top, bottom)
        mantissa += 2 * rest + (mantissa & 1) > bottom
        return sign | min(((exponent - self.emin) << self.mantissa_bits) + mantissa, self.overflow_bits)


@dataclass(frozen=True, repr=False, eq=False)
class Complex(Type):
    """The type of an operand that holds two floats side by side. No operation of a graph has it."""

    part: Format

    def encode(self, value: complex) -> int:
        """The bit pattern as it lies in little-endian memory."""
        return self.part.encode(value.real) | self.part.encode(value.imag) << self.part.bits


BOOL = Type("bool", "bool", 1)
INT8, INT16, INT32, INT64 = (Type(f"int{bits}", "int", bits) for bits in (8, 16, 32, 64))
UINT8, UINT16, UINT32, UINT64 = (Type(f"uint{bits}", "uint", bits) for bits in (8, 16, 32, 64))
FLOAT8_E4M3FN = Format("float8_e4m3fn", "float", 8, precision=4, has_infinity=False)
FLOAT8_E5M2 = Format("float8_e5m2", "float", 8, precision=3)
FLOAT16 = Format("float16", "float", 16, precision=11)
BFLOAT16 = Format("bfloat16", "float", 16, precision=8)
FLOAT32 = Format("float32", "float", 32, precision=24)
FLOAT64 = Format("float64", "float", 64, precision=53)
COMPLEX64, COMPLEX128 = Complex("complex64", "complex", 64, FLOAT32), Complex("complex128", "complex", 128, FLOAT64)

FORMATS = {f.name: f for f in (FLOAT8_E4M3FN, FLOAT8_E5M2, FLOAT16, BFLOAT16, FLOAT32, FLOAT64)}
NARROW_FORMATS = tuple(f for f in FORMATS.values() if f.is_narrow)
TYPES: dict[str, Type] = {t.name: t for t in (BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64)}
TYPES.update(FORMATS)
COMPLEX_TYPES = {t.name: t for t in (COMPLEX64, COMPLEX128)}
OPERAND_TYPES: dict[str, Type] = {**TYPES, **COMPLEX_TYPES}

_ALIASES = {
    FLOAT8_E4M3FN: ("e4m3", "e4m3fn", "fp8e4m3"),
    FLOAT8_E5M2: ("e5m2", "fp8e5m2"),
    FLOAT16: ("f16", "fp16", "half"),
    BFLOAT16: ("bf16",),
    FLOAT32: ("f32", "fp32", "single"),
    FLOAT64: ("f64", "fp64", "double"),
}


def complex_of(type: Type) -> Complex:
    """The narrowest complex type that holds a complex type or a float format."""
    return COMPLEX128 if type in (FLOAT64, COMPLEX128) else COMPLEX64


def parts_of(type: Type) -> tuple[Type, ...]:
    """The types of the values by which an operand enters or leaves a graph."""
    return (type.part, type.part) if isinstance(type, Complex) else (type,)


def parse_number_type(spec: object) -> Format | Complex:
    """The format or the complex type that a name, a NumPy dtype or a scalar type stands for."""
    name = np.dtype(spec).name if isinstance(spec, np.dtype | type) else spec
    if isinstance(name, str) and name.strip().lower() in COMPLEX_TYPES:
        return COMPLEX_TYPES[name.strip().lower()]
    return spec if isinstance(spec, Complex) else parse_format(spec)


def parse_format(spec: object) -> Format:
    """The format that a name, a NumPy dtype or a scalar type stands for."""
    if isinstance(spec, Format):
        return spec
    name = np.dtype(spec).name if isinstance(spec, np.dtype | type) else spec
    for fmt, aliases in _ALIASES.items():
        if isinstance(name, str) and name.strip().lower() in (fmt.name, *aliases):
            return fmt
    if str(name) in COMPLEX_TYPES:
        raise RequestError(f"this takes only real formats, not {name}; they are {', '.join(FORMATS)}")
    raise RequestError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
