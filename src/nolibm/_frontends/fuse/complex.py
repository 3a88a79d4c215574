"""The steps that a fused function takes with complex values. They have the bits of NumPy's under the switch."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, COMPLEX128, Complex, Type, complex_of
from nolibm._core.ir import Accuracy, OpSet
from nolibm._frontends.fuse.formula import Applied, step_of
from nolibm._frontends.fuse.parts import SIDES, call_name
from nolibm._frontends.fuse.steps import ufunc_type
from nolibm._frontends.fuse.values import Element, Number, OperandForm, Traced, form_of
from nolibm._frontends.fuse.vocabulary import from_numpy
from nolibm._math.catalog.complex import least_bound
from nolibm._math.functions import ALIASES, COMPLEX, FUNCTIONS
from nolibm._math.functions.complex import MOST_FACTORS
from nolibm._runtime.elementwise import ComplexCatalogFunction, GraphFunction
from nolibm._runtime.operands import is_complex

if TYPE_CHECKING:
    from nolibm._frontends.fuse.trace import Trace

Parts: TypeAlias = Sequence[Any]
_LINEAR = ("add", "subtract", "negative", "positive", "conjugate")
_PART_BY_PART = (*_LINEAR, "rint", "where", "like", "held")


class ComplexSteps:
    """The complex steps of one trace.

    It remembers which values are imaginary, as `1j * x` is, since their exponential needs only a sine and a cosine. The
    real part of such a value is a zero, or else NaN beside an imaginary part that is not finite.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._imaginary: dict[int, Parts] = {}  # by step, parts that are right if finite, and cost less than its own
        self._imaginary_numbers: set[int] = set()  # among the values of the feed

    def involves(self, *operands: Any) -> bool:
        return any(is_complex(self._trace.kind(x)) for x in operands)

    def join(self, real: Element, imag: Element) -> Element:
        return self._trace.add("complex", complex_of(real.kind), [real, imag])

    def part(self, z: Element, side: str) -> Element:
        """One part, with the shape of the whole."""
        assert isinstance(z.kind, Complex)
        return self._trace.add(side, z.kind.part, [z])

    def parts(self, z: Element) -> Parts:
        """Both parts. A value that was made of two gives those, of which one alone may have a lesser shape."""
        node = self._trace.tracer.nodes[z.index]
        if step_of(node):
            return [Element(self._trace, arg, z.form) for arg in node.args]
        return [self.part(z, side) for side in SIDES]

    def convert(self, x: Any, type: Type) -> Element:
        """Any operand in a type, where one of the two is complex."""
        t, kind = self._trace, self._trace.kind(x)
        if type is BOOL:
            return self.ufunc("not_equal", x, 0)  # type: ignore[no-any-return]
        if not isinstance(type, Complex):
            raise OperandError(f"{t.name} needs a real number here, and has a complex one; take its .real or its abs")
        if not is_complex(kind):
            return self.join(t.element(x, type.part), t.element(0.0, type.part))
        if isinstance(x, Element) and kind is type:
            return x
        given = self.parts(x) if isinstance(x, Element) else (x.real, x.imag)
        z = self.join(*(t.element(part, type.part) for part in given))
        if self._is_imaginary(x):
            known = self._imaginary[x.index] if isinstance(x, Element) else given
            self._imaginary[z.index] = [t.element(part, type.part) for part in known]
        return z

    def _is_imaginary(self, x: Any) -> bool:
        if isinstance(x, Traced):
            return x.index in (self._imaginary if isinstance(x, Element) else self._imaginary_numbers)
        return isinstance(x, complex | np.complexfloating) and x.real == 0

    def _keeps_imaginary(self, name: str, operands: Sequence[Any]) -> bool:
        marks = [self._is_imaginary(x) for x in operands]
        if name in ("multiply", "divide"):
            others = [x for x, mark in zip(operands, marks, strict=True) if not mark]
            return len(others) == 1 and not self.involves(*others) and (marks[0] or name == "multiply")
        return name in _LINEAR and all(marks)

    def note(self, python: Callable[..., Any], operands: Sequence[Any], result: Number) -> None:
        """Take note of a step that Python takes on its own numbers."""
        if result.kind is complex and self._keeps_imaginary(_IN_PYTHON.get(python, ""), operands):
            self._imaginary_numbers.add(result.index)

    def part_by_part(self, name: str, operands: Sequence[Element]) -> Element:
        """A step whose result is complex, as are its operands but for a condition or a shape."""
        if name not in _PART_BY_PART:
            raise OperandError(f"{name} takes real numbers, not complex ones; take their .real or their abs")
        shared, own = (operands[:1], operands[1:]) if name in ("where", "like") else ((), operands)
        return self.join(*self._on_each_side(name, shared, [self.parts(z) for z in own]))

    def _on_each_side(self, name: str, shared: Sequence[Element], operands: Sequence[Parts]) -> Parts:
        if name == "conjugate":
            return operands[0][0], -operands[0][1]
        return [self._trace.add(name, side[0].kind, [*shared, *side]) for side in zip(*operands, strict=True)]

    def ufunc(self, name: str, *operands: Any) -> Any:
        """What NumPy's ufunc of this name gives, where some operand is complex."""
        t, own = self._trace, ALIASES.get(name, name)
        if own == "pow":
            return self.power(*operands)
        type = COMPLEX128 if name == "float_power" else ufunc_type([t.kind(x) for x in operands])
        elements = t.as_numpy_does(operands, type)
        if name in _FORMULAS:
            return _FORMULAS[name](t, *elements)
        result = t.call(own, *elements) if own in COMPLEX else self.part_by_part(name, elements)
        if self._keeps_imaginary(name, operands):
            known = [self._imaginary.get(z.index) or self.parts(z) for z in elements]
            if name == "multiply":
                (a, b), (c, d) = known
                self._imaginary[result.index] = a * c - b * d, a * d + b * c
            else:
                is_linear = name in _LINEAR
                self._imaginary[result.index] = self._on_each_side(name, (), known) if is_linear else self.parts(result)
        return result

    def polar(self, size: Any, angle: Any) -> Element:
        """PyTorch's `polar`, which multiplies each part of the direction by the size."""
        real, imag = self.parts(self._trace.call("cis", angle))
        return self.join(size * real, size * imag)

    def power(self, base: Any, exponent: Any, *, as_operator: bool = False) -> Any:
        """On an array, NumPy's `**` takes the square root for the Python float 0.5 and the reciprocal for -1."""
        t, kind = self._trace, self._trace.kind(exponent)
        z, w = t.as_numpy_does((base, exponent), ufunc_type([t.kind(base), kind]))
        if not isinstance(exponent, Traced) and exponent == 2:
            return z * z
        if not (as_operator and kind in (int, float) and form_of([base]) is OperandForm.ARRAY):
            return self._power(z, w, exponent)
        special, value = (0.5, t.call("sqrt", z)) if kind is float else (-1, 1 / z)
        if isinstance(exponent, Number):
            return t.select(exponent == special, value, t.call("pow", z, w))
        return value if exponent == special else self._power(z, w, exponent)

    def _power(self, z: Element, w: Element, exponent: Any) -> Element:
        is_small = type(exponent) in (int, float) and exponent in range(-MOST_FACTORS, MOST_FACTORS + 1)
        function = ComplexCatalogFunction("pow", self._trace.accuracy, stated=False)
        return self.call(function, self._trace.ops, [z, w], int(exponent) if is_small else None)[0]

    def call(
        self, function: ComplexCatalogFunction, ops: OpSet, operands: Sequence[Any], exponent: int | None = None
    ) -> list[Element]:
        t, record = self._trace, function.record
        type = function.type_for([t.kind(x) for x in operands])
        if not isinstance(type, Complex):
            reals = [t.element(x, type) for x in operands]
            return [t.call("atan2", 0.0, *reals) if record.name == "angle" else t.step(record.name, *reals)]
        accuracy = function.accuracy if function.stated else self._nearest_accuracy(function)
        elements = [t.element(x, record.types(type)[0][0]) for x in operands]
        if record.name == "exp" and elements[0].index in self._imaginary and (accuracy.ulp or 0) >= 1:
            record, elements = COMPLEX["cis"], [self._imaginary[elements[0].index][1]]
            accuracy = Accuracy(1.0)  # a looser exp has these bits too
        return self._apply(Applied(call_name(record, exponent), accuracy, ops), elements, record.types(type)[1])

    def _nearest_accuracy(self, function: ComplexCatalogFunction) -> Accuracy:
        """A product or a quotient is not named among the functions that cannot be correctly rounded."""
        t, record = self._trace, function.record
        asked = t.accuracy.ulp or 1.0
        offered = record.bound or (asked if asked >= 1 else max(asked, least_bound(record)))
        if asked < 1 <= offered and record.name in FUNCTIONS:
            t.loosened.add(f"complex {record.name}")
        return Accuracy(offered)

    def call_graph(self, function: GraphFunction, ops: OpSet, operands: Sequence[Any]) -> list[Element]:
        inputs, outputs = function.types_for([self._trace.kind(x) for x in operands])
        elements = [self._trace.element(x, type) for x, type in zip(operands, inputs, strict=True)]
        return self._apply(Applied(function.fixed, None, ops), elements, outputs)

    def _apply(self, applied: Applied, operands: Sequence[Element], types: Sequence[Type]) -> list[Element]:
        given = [part for x in operands for part in (self.parts(x) if isinstance(x.kind, Complex) else [x])]
        positions = iter(range(2 * len(types)))

        def result(type: Type) -> Element:
            if isinstance(type, Complex):
                return self.join(result(type.part), result(type.part))
            return self._trace.add("call", type, given, applied._replace(result=next(positions)))

        return [result(type) for type in types]


def _sign(t: Trace, z: Any) -> Any:
    """z / |z|, with NumPy's values for 0 and for infinities."""
    size, (x, y) = abs(z), t.complex.parts(z)

    def side(own: Any, other: Any) -> Any:
        limit = t.select(abs(own) == math.inf, t.call("copysign", 1, own), 0)
        limit = t.select((abs(own) == math.inf) & (abs(other) == math.inf), math.nan, limit)
        return t.select(size == 0, 0, t.select((abs(x) == math.inf) | (abs(y) == math.inf), limit, own / size))

    return t.complex.join(side(x, y), side(y, x))


def _on_both_sides(name: str, combine: Callable[..., Any]) -> Callable[..., Any]:
    return lambda t, *z: combine(*(from_numpy(t, name, *side) for side in zip(*map(t.complex.parts, z), strict=True)))


_FORMULAS: dict[str, Callable[..., Any]] = {
    "square": lambda t, z: z * z,
    "reciprocal": lambda t, z: 1 / z,
    "float_power": lambda t, z, w: t.call("pow", z, w),
    "sign": _sign,
    **{name: _on_both_sides(name, operator.and_) for name in ("equal", "isfinite")},
    **{name: _on_both_sides(name, operator.or_) for name in ("not_equal", "isnan", "isinf")},
}
_IN_PYTHON: dict[Callable[..., Any], str] = {operator.add: "add", operator.sub: "subtract", operator.neg: "negative"}
_IN_PYTHON |= {operator.mul: "multiply", operator.truediv: "divide"}
