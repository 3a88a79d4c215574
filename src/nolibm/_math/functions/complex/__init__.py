"""The records of the complex functions. Each is a graph over pairs of reals.

The folder's `recipes.py` has their rows and its `truth.py` their true values, both under the function's name.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from nolibm._core.formats import Complex, Type
from nolibm._core.ir import Value, where
from nolibm._math.functions.record import LN2, LN10

MOST_FACTORS = 4  # of a whole power that is a product; each further one would add sqrt(5) ULP to the bound


class ComplexFunction(NamedTuple):
    name: str
    derivative: Callable[..., Any]
    """This takes what the derivative of a real function does. For a real result it gives d/dx + i d/dy."""
    doc: str = ""
    """A function has this and an example unless a real one has the same name."""
    example: tuple[Any, ...] = ()
    arity: int = 1
    real: Literal["argument", "result"] | None = None
    """This says which side is real, if one is."""
    bound: float | None = None
    """A function of two arguments has a bound of its own, in units in the last place of the result's magnitude."""
    on_reals: Callable[..., Value] | None = None
    """This serves real arguments, where no real function has the same name."""
    has_poles: bool = False
    """This says whether an infinite result of a finite argument is a pole, and no overflow."""
    mkl: str = ""
    """This is its name in MKL, if that has it."""

    def types(self, type: Complex) -> tuple[list[Type], list[Type]]:
        """Returns the types of its operands and of its result."""
        operand, result = (type.part if self.real == side else type for side in ("argument", "result"))
        return [operand] * self.arity, [result]


def _angle_of_real(x: Value) -> Value:
    return where(x != x, x, where(x.signed_bits < 0, x.format.round(math.pi), 0.0, x.type))


def _secant_squared(m: Any, cosine: Any) -> Any:
    """Returns 1 / cosine**2. Far from the axis this is tiny, where 1 - tanh(z)**2 would cancel."""
    secant = 1 / cosine
    return secant * secant


def _arcsine_slope(m: Any, z: Any) -> Any:
    """Returns 1 / sqrt(1 - z**2), from two roots whose cuts are the function's own."""
    return 1 / (m.sqrt(m.complex(1 - z.real, -z.imag)) * m.sqrt(m.complex(1 + z.real, z.imag)))


def _turned(m: Any, z: Any) -> Any:
    """Returns i z, with the signs of its zeros."""
    return m.complex(-z.imag, z.real)


def _power_slopes(m: Any, z: Any, w: Any, y: Any) -> tuple[Any, Any]:
    """As in PyTorch, a constant power has the slope 0, even where the formula would give NaN."""
    return m.where(w == 0, 0, w * m.pow(z, w - 1)), m.where((z == 0) & (w.real >= 0), 0, y * m.log(z))


_RECORDS = [
    ComplexFunction("exp", lambda m, z, y: y, mkl="Exp"),
    ComplexFunction("exp2", lambda m, z, y: LN2 * y),
    ComplexFunction("expm1", lambda m, z, y: m.exp(z)),
    ComplexFunction("log", lambda m, z, y: 1 / z, has_poles=True, mkl="Ln"),
    ComplexFunction("log2", lambda m, z, y: 1 / LN2 / z, has_poles=True),
    ComplexFunction("log10", lambda m, z, y: 1 / LN10 / z, has_poles=True, mkl="Log10"),
    ComplexFunction("log1p", lambda m, z, y: 1 / (1 + z), has_poles=True),
    ComplexFunction("sqrt", lambda m, z, y: 0.5 / y, mkl="Sqrt"),
    ComplexFunction("sin", lambda m, z, y: m.cos(z), mkl="Sin"),
    ComplexFunction("cos", lambda m, z, y: -m.sin(z), mkl="Cos"),
    ComplexFunction("tan", lambda m, z, y: _secant_squared(m, m.cos(z)), mkl="Tan"),
    ComplexFunction("sinh", lambda m, z, y: m.cosh(z), mkl="Sinh"),
    ComplexFunction("cosh", lambda m, z, y: m.sinh(z), mkl="Cosh"),
    ComplexFunction("tanh", lambda m, z, y: _secant_squared(m, m.cosh(z)), mkl="Tanh"),
    ComplexFunction("asin", lambda m, z, y: _arcsine_slope(m, z), mkl="Asin"),
    ComplexFunction("acos", lambda m, z, y: -_arcsine_slope(m, z), mkl="Acos"),
    ComplexFunction("atan", lambda m, z, y: 1 / ((z + 1j) * (z - 1j)), has_poles=True, mkl="Atan"),
    ComplexFunction("asinh", lambda m, z, y: _arcsine_slope(m, _turned(m, z)), mkl="Asinh"),
    ComplexFunction("acosh", lambda m, z, y: 1 / (m.sqrt(z - 1) * m.sqrt(m.complex(z.real + 1, z.imag))), mkl="Acosh"),
    ComplexFunction("atanh", lambda m, z, y: 1 / ((1 - z) * (1 + z)), has_poles=True, mkl="Atanh"),
    ComplexFunction(
        "absolute",
        lambda m, z, y: m.where(y == 0, 0, z / y),
        "The magnitude of a complex number, with no overflow or underflow on the way.",
        (3 + 4j,),
        real="result",
        on_reals=abs,
        mkl="Abs",
    ),
    ComplexFunction(
        "angle",
        lambda m, z, y: m.where(z == 0, 0, _turned(m, (1 / z).conjugate())),
        "The angle of a complex number, from -pi to pi.",
        (1j,),
        real="result",
        on_reals=_angle_of_real,
        mkl="Arg",
    ),
    ComplexFunction(
        "cis",
        lambda m, x, y: _turned(m, y),
        "cos(x) + i sin(x), for a real x.",
        (0.0,),
        real="argument",
        mkl="CIS",
    ),
    ComplexFunction(
        "multiply",
        lambda m, z, w, y: (w, z),
        "The product, within 2.25 ULP of its magnitude if it is complex.",
        (1 + 2j, 3 - 1j),
        arity=2,
        bound=2.25,  # Brent, Percival and Zimmermann prove sqrt(5)
        on_reals=operator.mul,
        mkl="Mul",
    ),
    ComplexFunction(
        "divide",
        lambda m, z, w, y: (1 / w, -y / w),
        "The quotient, within 1 ULP of its magnitude, with no overflow or underflow on the way.",
        (5 + 5j, 3 - 1j),
        arity=2,
        bound=1.0,
        on_reals=operator.truediv,
        mkl="Div",
    ),
    ComplexFunction("pow", _power_slopes, arity=2, bound=8.0, mkl="Pow"),  # 3 sqrt(5) + 1 for the power -4
]
COMPLEX = {function.name: function for function in _RECORDS}
